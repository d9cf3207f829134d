// From pixel values to a model's, in a batch of either layout.
#pragma once

#include <algorithm>
#include <bit>

#include "../simd.h"

namespace pixlift {

// The image's channel that becomes the batch's channel c.
inline int32_t channel_of(const View& image, const Normalisation& normalisation, int32_t c) {
  return image.channels == 1 ? 0 : normalisation.reverse ? 2 - c : c;
}

// Bytes to floats, four pixels to three vectors. The product with the scale is defined in float64.
// Here the scale is two floats, of which the first is short enough for its product to be exact.
// That is used only once it has been seen to give every byte the very same result.
class ByFours {
 public:
  // `plane` is the bytes from one channel to the next, or 0 if a pixel's channels are neighbours.
  void start(const Normalisation& normalisation, int32_t plane, const float (&tables)[3][256]) {
    high_ = std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(normalisation.scale)) &
                                 ~255u);
    low_ = normalisation.scale - high_;
    for (int32_t c = 0; c < 3; ++c) {
      is_scaled_only_ &=
          std::bit_cast<uint32_t>(normalisation.mean[c]) == 0 && normalisation.deviation[c] == 1;
      for (int32_t v = 0; v < 256; ++v) {
        const float value =
            (v * high_ + v * low_ - normalisation.mean[c]) / normalisation.deviation[c];
        if (std::bit_cast<uint32_t>(value) != std::bit_cast<uint32_t>(tables[c][v])) return;
      }
    }
    normalisation_ = &normalisation;
    plane_ = plane;
    for (int32_t lane = 0; lane < 12; ++lane) {
      means_[lane] = normalisation.mean[channel_in(lane)];
      deviations_[lane] = normalisation.deviation[channel_in(lane)];
    }
  }

  // Returns how many of the row's pixels it has done.
  int32_t write(const View& view, const uint8_t* pixels, uint8_t* row) {
    if (!normalisation_ || view.item_size != 1) return 0;
    if (view.pixel_stride != stride_) {
      stride_ = view.pixel_stride;
      for (int32_t lane = 0; lane < 12; ++lane) {  // an index of 128 gives 0
        const int32_t pixel = plane_ ? lane % 4 : lane / 3;
        picks_[lane] =
            0x80808000 | (pixel * stride_ + channel_of(view, *normalisation_, channel_in(lane)));
      }
    }
    const int32_t count = std::max(row_extent(view) - 16 + 4 * stride_, 0) / (4 * stride_) * 4;
    is_scaled_only_ ? convert<true>(pixels, count, row) : convert<false>(pixels, count, row);
    return count;
  }

 private:
  int32_t channel_in(int32_t lane) const { return plane_ ? lane / 4 : lane % 3; }

  template <bool kIsScaledOnly>
  PIXLIFT_LOOP void convert(const uint8_t* from, int32_t count, uint8_t* to) const {
    const v128_t high = wasm_f32x4_splat(high_), low = wasm_f32x4_splat(low_);
    v128_t picks[3], means[3], deviations[3];
    for (int32_t k = 0; k < 3; ++k) {
      picks[k] = wasm_v128_load(picks_ + 4 * k);
      means[k] = wasm_v128_load(means_ + 4 * k);
      deviations[k] = wasm_v128_load(deviations_ + 4 * k);
    }
    const int32_t from_step = 4 * stride_, to_step = plane_ ? 16 : 48, apart = plane_ ? plane_ : 16;
    for (const uint8_t* const end = from + count * stride_; from != end;
         from += from_step, to += to_step) {
      const v128_t bytes = wasm_v128_load(from);
      for (int32_t k = 0; k < 3; ++k) {
        const v128_t v = wasm_f32x4_convert_i32x4(wasm_i8x16_swizzle(bytes, picks[k]));
        const v128_t scaled = wasm_f32x4_add(wasm_f32x4_mul(v, high), wasm_f32x4_mul(v, low));
        wasm_v128_store(to + k * apart,
                        kIsScaledOnly
                            ? scaled
                            : wasm_f32x4_div(wasm_f32x4_sub(scaled, means[k]), deviations[k]));
      }
    }
  }

  const Normalisation* normalisation_ = nullptr;  // null if this cannot be used
  bool is_scaled_only_ = true;
  float high_ = 0, low_ = 0;
  int32_t plane_ = 0, stride_ = 0;
  uint32_t picks_[12];
  float means_[12], deviations_[12];
};

// Writes pixel values to a batch of T, whose pixels and channels have any strides.
template <typename T>
class Writer {
 public:
  Writer(const Normalisation& normalisation, const View& out)
      : normalisation_(normalisation), out_(out) {
    for (int32_t c = 0; c < 3; ++c) {
      for (int32_t value = 0; value < 256; ++value) tables_[c][value] = convert(value, c);
    }
    const bool is_planar = out.pixel_stride == 4,
               is_packed = out.pixel_stride == 12 && out.channel_stride == 4;
    if constexpr (sizeof(T) == 4) {
      if (out.channels == 3 && (is_planar || is_packed))
        fours_.start(normalisation, is_planar ? out.channel_stride : 0, tables_);
    }
  }

  void pad(uint8_t* row, int32_t begin, int32_t end) const {
    for (int32_t c = 0; c < out_.channels && begin < end; ++c) {
      fill(row + c * out_.channel_stride + begin * out_.pixel_stride, end - begin,
           normalisation_.pads_with_zero ? 0 : convert(normalisation_.pad[c], c));
    }
  }

  // `pixels` lie as those of `view` do, and `row` is where the first goes.
  void write(const View& view, const uint8_t* pixels, uint8_t* row) {
    const int32_t done = fours_.write(view, pixels, row), count = view.width - done;
    for (int32_t c = 0; c < out_.channels && count > 0; ++c) {
      const uint8_t* const from =
          pixels + done * view.pixel_stride + channel_of(view, normalisation_, c) * view.item_size;
      uint8_t* const to = row + done * out_.pixel_stride + c * out_.channel_stride;
      if (view.item_size == 4) {
        write_floats(from, view.pixel_stride, count, c, to);
      } else {
        look_up(from, view.pixel_stride, count, tables_[c], to);
      }
    }
  }

 private:
  T convert(float value, int32_t c) const {
    if (sizeof(T) == 1) return (value > 0 ? std::min(value, 255.0f) : 0) + 0.5f;
    const float scaled =
        static_cast<float>(value * normalisation_.scale) - normalisation_.offset[c];
    return (scaled - normalisation_.mean[c]) / normalisation_.deviation[c] /
           normalisation_.divisor[c];
  }

  PIXLIFT_LOOP void fill(uint8_t* to, int32_t count, T value) const {
    const int32_t stride = out_.pixel_stride;
    if (stride == sizeof(T)) {
      std::fill_n(reinterpret_cast<T*>(to), count, value);
      return;
    }
    for (int32_t x = 0; x < count; ++x) std::memcpy(to + x * stride, &value, sizeof(T));
  }

  PIXLIFT_LOOP void look_up(const uint8_t* from, int32_t from_step, int32_t count, const T* table,
                            uint8_t* to) const {
    const int32_t to_step = out_.pixel_stride;
#pragma clang loop unroll_count(8) vectorize(disable)
    for (int32_t x = 0; x < count; ++x, from += from_step, to += to_step) {
      std::memcpy(to, table + *from, sizeof(T));
    }
  }

  PIXLIFT_LOOP void write_floats(const uint8_t* from, int32_t from_step, int32_t count, int32_t c,
                                 uint8_t* to) const {
    for (int32_t x = 0; x < count; ++x) {
      const T value = convert(load<float>(from + x * from_step), c);
      std::memcpy(to + x * out_.pixel_stride, &value, sizeof(T));
    }
  }

  const Normalisation normalisation_;
  const View out_;
  T tables_[3][256];  // the result for each byte
  ByFours fours_;
};

}  // namespace pixlift
