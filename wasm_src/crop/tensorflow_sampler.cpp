#include "tensorflow_sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace pixlift {
namespace {

struct Half {
  uint16_t bits;

  explicit operator float() const {
    // Moved into a float's fields, the value is too small by 2^112, subnormals included.
    const uint32_t moved = (bits & 0x7fffu) << 13;
    const float magnitude = (bits & 0x7c00u) == 0x7c00u ? std::bit_cast<float>(moved | 0x7f800000u)
                                                        : std::bit_cast<float>(moved) * 0x1p112f;
    return bits & 0x8000u ? -magnitude : magnitude;
  }
};

// One value at a time: any dtype and any strides.
template <typename T>
PIXLIFT_LOOP void bilinear_narrow(const View& image, const uint8_t* row, const Tap* taps,
                                  int32_t count, float* out) {
  const int32_t channels = image.channels, stride = image.channel_stride;
  for (const Tap* tap = taps; tap != taps + count; ++tap) {
    for (int32_t c = 0; c < channels; ++c) {
      const float left = static_cast<float>(load<T>(row + (tap->low + c * stride)));
      const float right = static_cast<float>(load<T>(row + (tap->high + c * stride)));
      *out++ = left + (right - left) * tap->t;
    }
  }
}

template <typename T>
PIXLIFT_LOOP void nearest_narrow(const View& image, const uint8_t* row, const Tap* taps,
                                 int32_t count, float* out) {
  const int32_t channels = image.channels, stride = image.channel_stride;
  for (const Tap* tap = taps; tap != taps + count; ++tap) {
    for (int32_t c = 0; c < channels; ++c) {
      *out++ = static_cast<float>(load<T>(row + (tap->low + c * stride)));
    }
  }
}

// Lanes hold four channels of one pixel. Lanes past the last channel spill into the place of the
// next pixel, which then overwrites them. kChannels is 0 where the count is not known.
template <typename T, int32_t kChannels>
PIXLIFT_LOOP void bilinear_wide(const View& image, const uint8_t* row, const Tap* taps,
                                int32_t count, float* out) {
  const int32_t channels = kChannels ? kChannels : image.channels;
#pragma clang loop unroll_count(4)
  for (const Tap* tap = taps; tap != taps + count; ++tap, out += channels) {
    const v128_t t = wasm_v128_load32_splat(&tap->t);
    for (int32_t c = 0; c < channels; c += 4) {
      const v128_t left = load_four<T>(row + tap->low + c * sizeof(T));
      const v128_t right = load_four<T>(row + tap->high + c * sizeof(T));
      wasm_v128_store(out + c, lerp(left, right, t));
    }
  }
}

template <typename T, int32_t kChannels>
PIXLIFT_LOOP void nearest_wide(const View& image, const uint8_t* row, const Tap* taps,
                               int32_t count, float* out) {
  const int32_t channels = kChannels ? kChannels : image.channels;
  for (const Tap* tap = taps; tap != taps + count; ++tap, out += channels) {
    for (int32_t c = 0; c < channels; c += 4) {
      wasm_v128_store(out + c, load_four<T>(row + tap->low + c * sizeof(T)));
    }
  }
}

// Doing both at once lets the arithmetic hide the wait for the output's memory.
template <typename T, int32_t kChannels>
PIXLIFT_LOOP void bilinear_fused(const uint8_t* top, const uint8_t* bottom, const Tap* taps,
                                 int32_t count, float t, const float* upper, float* lower,
                                 float* out) {
  const v128_t down = wasm_f32x4_splat(t);
  const auto run = [&](bool sample_top) __attribute__((always_inline)) {
    const auto pixel = [&](const Tap* tap) __attribute__((always_inline)) {
      const int32_t low = tap->low, high = tap->high;
      const v128_t across = wasm_v128_load32_splat(&tap->t);
      const v128_t below = lerp(load_four<T>(bottom + low), load_four<T>(bottom + high), across);
      const v128_t above = sample_top
                               ? lerp(load_four<T>(top + low), load_four<T>(top + high), across)
                               : wasm_v128_load(upper);
      wasm_v128_store(lower, below);
      return lerp(above, below, down);
    };
    const Tap* const last = taps + count - 1;
#pragma clang loop unroll_count(4)
    for (; taps != last; ++taps, upper += kChannels, lower += kChannels, out += kChannels) {
      wasm_v128_store(out, pixel(taps));
    }
    const v128_t values = pixel(last);
    std::memcpy(out, &values, kChannels * sizeof(float));
  };
  top ? run(true) : run(false);
}

// For RGB bytes, with no idle lane: four pixels are three vectors, as they are in the output. One
// load has both of a tap's pixels, and a swizzle pairs each value with its neighbour's.
template <int32_t kStride>
PIXLIFT_LOOP void bilinear_fused_rgb(const uint8_t* top, const uint8_t* bottom, const Tap* taps,
                                     int32_t count, float t, const float* upper, float* lower,
                                     float* out) {
  // Vector k takes its values from the loads for pixels k and k + 1. An index of 128 gives 0.
  const auto picks_for = [](int32_t k) {
    const auto lane = [k](int32_t i) {
      const uint32_t left = ((4 * k + i) / 3 - k) * 8 + (4 * k + i) % 3;
      return 0x80008000 | left | (left + kStride) << 16;
    };
    return opaque(wasm_u32x4_make(lane(0), lane(1), lane(2), lane(3)));
  };
  const v128_t picks[] = {picks_for(0), picks_for(1), picks_for(2)}, down = wasm_f32x4_splat(t);
  const v128_t left_only = opaque(wasm_i32x4_const_splat(0xffff));
  const v128_t right_less_left = opaque(wasm_u32x4_const_splat(0x0001ffff));
  const auto run = [&](bool sample_top) __attribute__((always_inline)) {
    for (; count >= 4; count -= 4, taps += 4, upper += 12, lower += 12, out += 12) {
      const auto t_of = [&](int32_t i) { return wasm_v128_load32_splat(&taps[i].t); };
      const v128_t across[] = {wasm_i32x4_shuffle(t_of(0), t_of(1), 0, 1, 2, 7),
                               wasm_i64x2_shuffle(t_of(1), t_of(2), 0, 3),
                               wasm_i32x4_shuffle(t_of(2), t_of(3), 0, 5, 6, 7)};
      const int32_t lows[] = {taps[0].low, taps[1].low, taps[2].low, taps[3].low};
      const auto sample = [&](const uint8_t* row,
                              v128_t(&values)[3]) __attribute__((always_inline)) {
        v128_t loads[4];
        for (int32_t i = 0; i < 4; ++i) loads[i] = wasm_v128_load64_splat(row + lows[i]);
        for (int32_t k = 0; k < 3; ++k) {
          const v128_t pairs =
              wasm_i8x16_swizzle(wasm_i64x2_shuffle(loads[k], loads[k + 1], 0, 3), picks[k]);
          const v128_t left = wasm_f32x4_convert_i32x4(wasm_v128_and(pairs, left_only));
          const v128_t rise =
              wasm_f32x4_convert_i32x4(wasm_i32x4_dot_i16x8(pairs, right_less_left));
          values[k] = wasm_f32x4_add(left, wasm_f32x4_mul(rise, across[k]));
        }
      };
      v128_t above[3], below[3];
      if (sample_top) sample(top, above);
      sample(bottom, below);
      for (int32_t k = 0; k < 3; ++k) {
        if (!sample_top) above[k] = wasm_v128_load(upper + 4 * k);
        wasm_v128_store(lower + 4 * k, below[k]);
        wasm_v128_store(out + 4 * k, lerp(above[k], below[k], down));
      }
    }
  };
  top ? run(true) : run(false);
  if (count > 0) bilinear_fused<uint8_t, 3>(top, bottom, taps, count, t, upper, lower, out);
}

template <typename T>
Sampler::Fused fused_routine(const View& image) {
  if (sizeof(T) == 1 && image.channels == 3) {
    if (image.pixel_stride == 3) return bilinear_fused_rgb<3>;
    if (image.pixel_stride == 4) return bilinear_fused_rgb<4>;
  }
  return image.channels == 3   ? bilinear_fused<T, 3>
         : image.channels == 4 ? bilinear_fused<T, 4>
                               : nullptr;
}

// Runs along values, whatever the channel count.
PIXLIFT_LOOP void blend(const float* top, const float* bottom, float t, int32_t count, float* out) {
  const v128_t ts = wasm_f32x4_splat(t);
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 4 <= count; i += 4) {
    wasm_v128_store(out + i, lerp(wasm_v128_load(top + i), wasm_v128_load(bottom + i), ts));
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) out[i] = top[i] + (bottom[i] - top[i]) * t;
}

template <typename T>
Sampler::Row narrow_routine(bool nearest) {
  return nearest ? nearest_narrow<T> : bilinear_narrow<T>;
}

template <typename T, int32_t kChannels>
Sampler::Row wide_routine(bool nearest) {
  return nearest ? nearest_wide<T, kChannels> : bilinear_wide<T, kChannels>;
}

template <typename T>
Sampler::Row wide_routine(int32_t channels, bool nearest) {
  if (channels == 1) return wide_routine<T, 1>(nearest);
  if (channels == 3) return wide_routine<T, 3>(nearest);
  if (channels == 4) return wide_routine<T, 4>(nearest);
  return wide_routine<T, 0>(nearest);
}

Sampler::Row narrow_routine(const View& image, bool nearest) {
  const auto is = [&](int32_t kind, int32_t size) {
    return image.kind == kind && image.item_size == size;
  };
  if (is('u', 1)) return narrow_routine<uint8_t>(nearest);
  if (is('u', 2)) return narrow_routine<uint16_t>(nearest);
  if (is('i', 1)) return narrow_routine<int8_t>(nearest);
  if (is('i', 2)) return narrow_routine<int16_t>(nearest);
  if (is('i', 4)) return narrow_routine<int32_t>(nearest);
  if (is('i', 8)) return narrow_routine<int64_t>(nearest);
  if (is('f', 2)) return narrow_routine<Half>(nearest);
  if (is('f', 4)) return narrow_routine<float>(nearest);
  if (is('f', 8)) return narrow_routine<double>(nearest);
  return nullptr;
}

}  // namespace

Sampler::Sampler(const View& image, bool nearest)
    : image_(image), narrow_(narrow_routine(image, nearest)) {
  if (!supported() || !has_packed_pixels(image)) return;
  const int32_t last_group = (image.channels - 1) / 4 * 4;
  if (image.kind == 'u' && image.item_size == 1) {
    wide_ = wide_routine<uint8_t>(image.channels, nearest);
    fused_ = fused_routine<uint8_t>(image);
    wide_load_ = last_group + 8;
  } else if (image.kind == 'f' && image.item_size == 4) {
    wide_ = wide_routine<float>(image.channels, nearest);
    fused_ = fused_routine<float>(image);
    wide_load_ = last_group * 4 + 16;
  }
}

void Sampler::open(Arena& arena, int32_t columns) {
  for (Line* const line : {&top_, &bottom_}) {  // with room for the last pixel's vector to spill
    line->values = arena.take<float>(int64_t{columns} * image_.channels + 4);
  }
}

Columns Sampler::describe(const Tap* taps, int32_t count) const {
  if (wide_ == nullptr) return {taps, count, 0, 0};
  const int32_t limit = row_extent(image_) - wide_load_;
  int32_t begin = 0;
  while (begin < count && taps[begin].high > limit) ++begin;
  int32_t end = begin;
  while (end < count && taps[end].high <= limit) ++end;
  return {taps, count, begin, end};
}

void Sampler::select(const Columns& columns) {
  columns_ = columns;
  top_.y = bottom_.y = -1;
}

void Sampler::fill(const Line& line, const uint8_t* source, int32_t begin, int32_t end) const {
  const auto run = [&](Row routine, int32_t from, int32_t to) {
    from = std::max(from, begin);
    to = std::min(to, end);
    if (from >= to) return;
    routine(image_, source, columns_.taps + from, to - from, line.values + from * image_.channels);
  };
  run(narrow_, 0, columns_.wide_begin);
  run(wide_, columns_.wide_begin, columns_.wide_end);
  run(narrow_, columns_.wide_end, columns_.count);
}

void Sampler::sample_and_blend(Source top, Source bottom, float t, int32_t begin, int32_t end,
                               float* out) const {
  if (begin == end) return;
  if (top_.y != top.y) fill(top_, top.data, begin, end);
  if (bottom.y != top.y && bottom_.y != bottom.y) fill(bottom_, bottom.data, begin, end);
  const int32_t at = begin * image_.channels;
  const float* const lower = bottom.y == top.y ? top_.values : bottom_.values;
  blend(top_.values + at, lower + at, t, (end - begin) * image_.channels, out + at);
}

void Sampler::bilinear(Source top, Source bottom, float t, float* out) {
  if (bottom_.y == top.y) std::swap(top_, bottom_);
  const int32_t begin = columns_.wide_begin, end = columns_.wide_end;
  if (fused_ && begin < end && bottom.y != top.y && bottom_.y != bottom.y) {
    const bool has_top = top_.y == top.y;
    const int32_t at = begin * image_.channels;
    if (begin > 0) sample_and_blend(top, bottom, t, 0, begin, out);
    fused_(has_top ? nullptr : top.data, bottom.data, columns_.taps + begin, end - begin, t,
           top_.values + at, bottom_.values + at, out + at);
    if (end < columns_.count) sample_and_blend(top, bottom, t, end, columns_.count, out);
    top_.y = has_top ? top.y : -1;
  } else {
    sample_and_blend(top, bottom, t, 0, columns_.count, out);
    top_.y = top.y;
  }
  if (bottom.y != top.y) bottom_.y = bottom.y;
}

void Sampler::nearest(Source row, float* out) {
  if (top_.y != row.y) fill(top_, row.data, 0, columns_.count);
  top_.y = row.y;
  std::memcpy(out, top_.values, columns_.count * image_.channels * sizeof(float));
}

}  // namespace pixlift
