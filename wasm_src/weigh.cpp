// Weighted sums in float32, added up in the order of the taps, as the NumPy kernel adds them.
#include <algorithm>

#include "simd.h"

namespace pixlift {
namespace {

// Runs along a row's items, whatever the channel count.
template <typename T>
PIXLIFT_LOOP void add_row(const uint8_t* row, float weight, int32_t count, float* sums) {
  const v128_t weights = wasm_f32x4_splat(weight);
  int32_t i = 0;
  for (; i + 8 <= count; i += 4) {
    const v128_t product = wasm_f32x4_mul(load_four<T>(row + i * sizeof(T)), weights);
    wasm_v128_store(sums + i, wasm_f32x4_add(wasm_v128_load(sums + i), product));
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) sums[i] += static_cast<float>(load<T>(row + i * sizeof(T))) * weight;
}

// Lanes hold four channels of one pixel.
template <typename T>
PIXLIFT_LOOP void sum_across(const View& image, const float* sums, const int32_t* spans,
                             const float* weights, int32_t taps, int32_t width, T* out) {
  const int32_t channels = image.channels, stride = image.pixel_stride / sizeof(T);
  for (int32_t x = 0; x < width; ++x, spans += 2, weights += taps) {
    for (int32_t c = 0; c < channels; c += 4) {
      v128_t total = wasm_f32x4_const_splat(0);
      for (int32_t k = 0; k < spans[1]; ++k) {
        const v128_t values = wasm_v128_load(sums + (spans[0] + k) * stride + c);
        total = wasm_f32x4_add(total, wasm_f32x4_mul(values, wasm_v128_load32_splat(weights + k)));
      }
      if (sizeof(T) == 1) {
        total = wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(total));
        total = narrow_to_bytes(total, total, total, total);
      }
      T lanes[16 / sizeof(T)];
      wasm_v128_store(lanes, total);
      for (int32_t lane = 0; lane < 4 && c + lane < channels; ++lane) *out++ = lanes[lane];
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_weigh(const View* image, const int32_t* row_spans, const float* row_weights,
                   int32_t row_taps, int32_t height, const int32_t* column_spans,
                   const float* column_weights, int32_t column_taps, int32_t width, float* sums,
                   uint8_t* out) {
  const auto run = [&]<typename T>(T* row_out) {
    const int32_t count = row_extent(*image) / sizeof(T);
    for (int32_t y = 0; y < height; ++y, row_out += width * image->channels) {
      std::fill_n(sums, count + 4, 0.0f);
      for (int32_t k = 0; k < row_spans[2 * y + 1]; ++k) {
        add_row<T>(row_of(*image, row_spans[2 * y] + k), row_weights[y * row_taps + k], count,
                   sums);
      }
      sum_across(*image, sums, column_spans, column_weights, column_taps, width, row_out);
    }
  };
  if (image->item_size == 1) return run(out);
  run(reinterpret_cast<float*>(out));
}
