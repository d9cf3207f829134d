// Taps are summed in float32, in order, across and then down.
#include "samplers.h"

namespace pixlift {
namespace {

// The offset in the patch that stands for an index along one axis, or -1 for the fill.
int32_t offset_of(int32_t index, int32_t length, int32_t border, int32_t start, int32_t held) {
  if (index < 0 || index >= length) {
    if (border == kConstant) return -1;
    if (border == kReflect && length > 1) {
      index = length - 1 - std::abs(std::abs(index) % (2 * length - 2) - (length - 1));
    }
  }
  return std::clamp(index - start, 0, held - 1);
}

// The taps of one output, wherever they lie.
template <int32_t kTaps>
class Window {
 public:
  Window(const Patch& patch, int32_t x, int32_t y) : patch_(patch) {
    const View& view = patch.view;
    for (int32_t i = 0; i < kTaps; ++i) {
      rows_[i] = offset_of(y + i, patch.image_height, patch.border, patch.top, view.height);
      columns_[i] = offset_of(x + i, patch.image_width, patch.border, patch.left, view.width);
    }
  }

  static bool is_all_fill(const Patch& patch, int32_t x, int32_t y) {
    const bool is_outside =
        x <= -kTaps || y <= -kTaps || x >= patch.image_width || y >= patch.image_height;
    return is_outside && (patch.border == kConstant || x == Places::kUnseen);
  }

  const uint8_t* tap(int32_t i, int32_t j) const {
    if ((rows_[i] | columns_[j]) < 0) return patch_.fill;
    return row_of(patch_.view, rows_[i]) + columns_[j] * patch_.view.pixel_stride;
  }

 private:
  const Patch& patch_;
  int32_t rows_[kTaps], columns_[kTaps];
};

// The usual sizes are spared a call.
void copy_pixel(const uint8_t* from, int32_t bytes, uint8_t* out) {
  switch (bytes) {
    case 1:
      return (void)std::memcpy(out, from, 1);
    case 3:
      return (void)std::memcpy(out, from, 3);
    case 4:
      return (void)std::memcpy(out, from, 4);
    case 12:
      return (void)std::memcpy(out, from, 12);
    default:
      std::memcpy(out, from, bytes);
  }
}

template <int32_t kTaps, typename Value>
v128_t weighted(const float (*weights)[Places::kRun], int32_t at, Value value) {
  v128_t sum = wasm_f32x4_mul(value(0), wasm_v128_load32_splat(weights[0] + at));
#pragma clang loop unroll(full)
  for (int32_t tap = 1; tap < kTaps; ++tap) {
    sum =
        wasm_f32x4_add(sum, wasm_f32x4_mul(value(tap), wasm_v128_load32_splat(weights[tap] + at)));
  }
  return sum;
}

// `value(i, j)` is up to four channels of a tap. It writes four.
template <typename T, int32_t kTaps, typename Value>
void write_sum(const Places& places, int32_t at, uint8_t* out, Value value) {
  const v128_t sum = weighted<kTaps>(places.down, at, [&](int32_t i) {
    return weighted<kTaps>(places.across, at, [&](int32_t j) { return value(i, j); });
  });
  if (sizeof(T) == 4) return wasm_v128_store(out, sum);
  const v128_t whole = round_to_integers(sum);  // which bicubic can make negative
  wasm_v128_store32_lane(out, narrow_to_bytes(whole, whole, whole, whole), 0);
}

template <typename T>
v128_t load_channels(const uint8_t* address, int32_t count) {
  const auto value = [&](int32_t c) {
    return load<T>(address + std::min(c, count - 1) * sizeof(T));
  };
  if (sizeof(T) == 4) return wasm_f32x4_make(value(0), value(1), value(2), value(3));
  return wasm_f32x4_convert_i32x4(opaque(wasm_i32x4_make(value(0), value(1), value(2), value(3))));
}

template <typename T, int32_t kTaps>
PIXLIFT_LOOP void anywhere(const Patch& patch, const Places& places, Span outputs, uint8_t* out,
                           int32_t stride) {
  const int32_t channels = patch.view.channels;
  for (int32_t at = outputs.begin; at < outputs.end; ++at, out += stride) {
    const int32_t x = places.x[at], y = places.y[at];
    if (Window<kTaps>::is_all_fill(patch, x, y)) {
      copy_pixel(patch.fill, channels * sizeof(T), out);
      continue;
    }
    const Window<kTaps> window(patch, x, y);
    if (kTaps == 1) copy_pixel(window.tap(0, 0), channels * sizeof(T), out);
    for (int32_t c = 0; c < channels && kTaps > 1; c += 4) {
      write_sum<T, kTaps>(places, at, out + c * sizeof(T), [&](int32_t i, int32_t j) {
        return load_channels<T>(window.tap(i, j) + c * sizeof(T), channels - c);
      });
    }
  }
}

// Samples by fours. Where `bytes` can be loaded from the first tap of each row for all four, it
// calls `inside(at, offsets, out)`, with the offsets of their first taps in the patch.
template <typename T, int32_t kTaps, typename Inside>
void by_fours(const Patch& patch, const Places& places, int32_t count, uint8_t* out, int32_t stride,
              int32_t bytes, Inside inside) {
  const View& view = patch.view;
  const int32_t spare = row_extent(view) - bytes;
  const int32_t columns =
      spare < 0 ? 0 : std::min(spare / view.pixel_stride + 1, view.width - kTaps + 1);
  const v128_t left = wasm_i32x4_splat(patch.left), top = wasm_i32x4_splat(patch.top);
  const v128_t width = wasm_i32x4_splat(columns),
               height = wasm_i32x4_splat(view.height - kTaps + 1);
  const v128_t across = wasm_i32x4_splat(view.pixel_stride),
               down = wasm_i32x4_splat(view.row_stride);
  for (int32_t at = 0; at < count; at += 4, out += 4 * stride) {
    const v128_t x = wasm_i32x4_sub(wasm_v128_load(places.x + at), left);
    const v128_t y = wasm_i32x4_sub(wasm_v128_load(places.y + at), top);
    const v128_t is_below = wasm_v128_and(wasm_i32x4_lt(x, width), wasm_i32x4_lt(y, height));
    if (wasm_i32x4_bitmask(wasm_v128_andnot(is_below, wasm_v128_or(x, y))) == 15) {
      inside(at, wasm_i32x4_add(wasm_i32x4_mul(x, across), wasm_i32x4_mul(y, down)), out);
    } else {
      anywhere<T, kTaps>(patch, places, {at, std::min(at + 4, count)}, out, stride);
    }
  }
}

// Moves kBytes for each pixel, which has no more than that.
template <typename T, int32_t kBytes>
PIXLIFT_LOOP void nearest(const Patch& patch, const Places& places, int32_t count, uint8_t* out,
                          int32_t stride) {
  const uint8_t* const data = patch.view.data;
  by_fours<T, 1>(patch, places, count, out, stride, kBytes,
                 [&](int32_t, __i32x4 starts, uint8_t* four) {
                   for (int32_t k = 0; k < 4; ++k)
                     std::memcpy(four + k * stride, data + starts[k], kBytes);
                 });
}

// A lane is an output, so a vector holds one channel of four.
template <int32_t kChannels>
PIXLIFT_LOOP void bilinear_bytes(const Patch& patch, const Places& places, int32_t count,
                                 uint8_t* out, int32_t stride) {
  const uint8_t* const data = patch.view.data;
  const int32_t row_stride = patch.view.row_stride, pixel_bits = 8 * patch.view.pixel_stride;
  by_fours<uint8_t, 2>(
      patch, places, count, out, stride, 8, [&](int32_t at, v128_t offsets, uint8_t* four) {
        const __i32x4 starts = offsets;
        v128_t taps[2][2];  // by row and by column; each has four bytes of each output's tap
        for (int32_t i = 0; i < 2; ++i) {
          const uint8_t* const row = data + i * row_stride;
          const v128_t a =
              wasm_v128_load64_lane(row + starts[1], wasm_v128_load64_zero(row + starts[0]), 1);
          const v128_t b =
              wasm_v128_load64_lane(row + starts[3], wasm_v128_load64_zero(row + starts[2]), 1);
          taps[i][0] = wasm_i32x4_shuffle(a, b, 0, 2, 4, 6);
          taps[i][1] = wasm_i32x4_shuffle(wasm_u64x2_shr(a, pixel_bits),
                                          wasm_u64x2_shr(b, pixel_bits), 0, 2, 4, 6);
        }
        const v128_t left = wasm_v128_load(places.across[0] + at),
                     right = wasm_v128_load(places.across[1] + at);
        const v128_t above = wasm_v128_load(places.down[0] + at),
                     below = wasm_v128_load(places.down[1] + at);
        v128_t pixels{};
#pragma clang loop unroll(full)
        for (int32_t c = 0; c < kChannels; ++c) {
          // Red, green and blue stay where they are in the lane: a power of two changes no
          // rounding.
          const int32_t scale = c < 3 ? 1 << 8 * c : 1;
          const auto value = [&](v128_t tap) {
            return wasm_f32x4_convert_i32x4(
                opaque(c < 3 ? wasm_v128_and(tap, wasm_i32x4_splat(255 * scale))
                             : wasm_u32x4_shr(tap, 24)));
          };
          const v128_t sum = mix(mix(value(taps[0][0]), left, value(taps[0][1]), right), above,
                                 mix(value(taps[1][0]), left, value(taps[1][1]), right), below);
          // The rounder's own bits are in the top byte, and the shift drops them.
          const v128_t whole = wasm_f32x4_add(sum, wasm_f32x4_splat(kRounder * scale));
          pixels = c ? wasm_v128_or(pixels, wasm_i32x4_shl(whole, 8 * c))
                     : wasm_v128_and(whole, wasm_i32x4_const_splat(255));
        }
        wasm_v128_store(four,
                        kChannels == 1 ? narrow_to_bytes(pixels, pixels, pixels, pixels) : pixels);
      });
}

// A lane is a channel, of which there are up to four.
template <typename T, int32_t kTaps>
PIXLIFT_LOOP void by_pixels(const Patch& patch, const Places& places, int32_t count, uint8_t* out,
                            int32_t stride) {
  const uint8_t* const data = patch.view.data;
  const int32_t across = patch.view.pixel_stride, down = patch.view.row_stride;
  // For bytes, one load has a whole row of taps, and each of these widens one of them.
  v128_t widen[kTaps];
  for (int32_t j = 0; j < kTaps; ++j) {
    widen[j] =
        wasm_i32x4_add(wasm_i32x4_const(-256, -255, -254, -253), wasm_i32x4_splat(j * across));
  }
  const int32_t bytes = sizeof(T) == 1 ? 16 : (kTaps - 1) * across + 16;
  by_fours<T, kTaps>(
      patch, places, count, out, stride, bytes, [&](int32_t at, v128_t offsets, uint8_t* four) {
        int32_t starts[4];
        wasm_v128_store(starts, offsets);
        for (int32_t k = 0; k < 4; ++k) {
          write_sum<T, kTaps>(places, at + k, four + k * stride, [&](int32_t i, int32_t j) {
            const uint8_t* const row = data + starts[k] + i * down;
            if (sizeof(T) == 4) return wasm_v128_load(row + j * across);
            return wasm_f32x4_convert_i32x4(
                opaque(wasm_i8x16_swizzle(wasm_v128_load(row), widen[j])));
          });
        }
      });
}

template <typename T, int32_t kTaps>
void many_channels(const Patch& patch, const Places& places, int32_t count, uint8_t* out,
                   int32_t stride) {
  anywhere<T, kTaps>(patch, places, {0, count}, out, stride);
}

template <typename T, int32_t kTaps>
Sampler weighing(int32_t channels) {
  return channels > 4 ? many_channels<T, kTaps> : by_pixels<T, kTaps>;
}

}  // namespace

Sampler sampler_for(const View& image, int32_t taps) {
  const int32_t channels = image.channels;
  if (taps == 1 && image.item_size == 4)
    return channels > 4 ? many_channels<float, 1> : nearest<float, 16>;
  if (taps == 1) return channels > 8 ? many_channels<uint8_t, 1> : nearest<uint8_t, 8>;
  if (image.item_size == 4)
    return taps == 2 ? weighing<float, 2>(channels) : weighing<float, 4>(channels);
  if (taps == 4) return weighing<uint8_t, 4>(channels);
  switch (channels) {
    case 1:
      return bilinear_bytes<1>;
    case 3:
      return bilinear_bytes<3>;
    case 4:
      return bilinear_bytes<4>;
    default:
      return many_channels<uint8_t, 2>;
  }
}

}  // namespace pixlift
