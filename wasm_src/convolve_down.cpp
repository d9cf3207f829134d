// Pillow's pass down a uint8 image, with weights of 22 bits.
//
// The dot product takes 16-bit factors, so each sum is kept as two: of the weights' high parts and
// of their low parts. Joined, they are Pillow's 32-bit sum exactly.
#include <algorithm>

#include "simd.h"

namespace pixlift {
namespace {

constexpr int32_t kLowBits = 11;

struct Sum {
  v128_t high = wasm_i32x4_const_splat(0), low = wasm_i32x4_const_splat(0);

  void add(v128_t values, v128_t high_weights, v128_t low_weights) {
    high = wasm_i32x4_add(high, wasm_i32x4_dot_i16x8(values, high_weights));
    low = wasm_i32x4_add(low, wasm_i32x4_dot_i16x8(values, low_weights));
  }

  v128_t joined() const { return wasm_i32x4_add(wasm_i32x4_shl(high, kLowBits), low); }
};

v128_t to_levels(v128_t sums) {
  const v128_t half = wasm_i32x4_const_splat(1 << (kWeightBits - 1));
  return wasm_i32x4_shr(wasm_i32x4_add(sums, half), kWeightBits);
}

// Runs along bytes, whatever the channel count, sixteen at a time.
PIXLIFT_LOOP void down_wide(const View& image, int32_t first, const int16_t* weights, int32_t rows,
                            int32_t extent, uint8_t* out) {
  const int32_t stride = image.row_stride;
  for (int32_t start = 0; start < extent; start += 16) {
    const int32_t x = std::min(start, extent - 16);  // the last vector overlaps the one before
    const uint8_t* const top = row_of(image, first) + x;
    Sum sums[4];
    for (int32_t k = 0; k < rows; k += 2) {
      const v128_t upper = wasm_v128_load(top + k * stride);
      const v128_t lower = wasm_v128_load(top + std::min(k + 1, rows - 1) * stride);
      const v128_t high = wasm_v128_load32_splat(weights + 2 * k);
      const v128_t low = wasm_v128_load32_splat(weights + 2 * k + 2);
      // Neighbouring lanes hold one byte of the upper row and the byte below it.
      const v128_t left =
          wasm_i8x16_shuffle(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      const v128_t right = wasm_i8x16_shuffle(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                              13, 29, 14, 30, 15, 31);
      sums[0].add(wasm_u16x8_extend_low_u8x16(left), high, low);
      sums[1].add(wasm_u16x8_extend_high_u8x16(left), high, low);
      sums[2].add(wasm_u16x8_extend_low_u8x16(right), high, low);
      sums[3].add(wasm_u16x8_extend_high_u8x16(right), high, low);
    }
    const auto of = [&](int32_t i) { return to_levels(sums[i].joined()); };
    wasm_v128_store(out + x, narrow_to_bytes(of(0), of(1), of(2), of(3)));
  }
}

void down_narrow(const View& image, int32_t first, const int32_t* weights, int32_t rows,
                 int32_t extent, uint8_t* out) {
  for (int32_t x = 0; x < extent; ++x) {
    int32_t sum = 1 << (kWeightBits - 1);
    for (int32_t k = 0; k < rows; ++k) sum += row_of(image, first + k)[x] * weights[k];
    out[x] = std::clamp(sum >> kWeightBits, 0, 255);
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_convolve_down(const View* image, const int32_t* first, const int32_t* weights,
                           int32_t taps, int32_t height, int16_t* parts, uint8_t* out) {
  const int32_t extent = row_extent(*image), out_stride = image->width * image->pixel_stride;
  for (int32_t y = 0; y < height; ++y, weights += taps, out += out_stride) {
    int32_t rows = std::min(taps, image->height - first[y]);
    while (rows > 1 && weights[rows - 1] == 0) --rows;
    if (extent < 16) {
      down_narrow(*image, first[y], weights, rows, extent, out);
      continue;
    }
    // For each two taps: their high parts, and then their low parts.
    for (int32_t k = 0; k < rows + rows % 2; ++k) {
      const int32_t weight = k < rows ? weights[k] : 0;
      parts[k / 2 * 4 + k % 2] = weight >> kLowBits;
      parts[k / 2 * 4 + k % 2 + 2] = weight & ((1 << kLowBits) - 1);
    }
    down_wide(*image, first[y], parts, rows, extent, out);
  }
}
