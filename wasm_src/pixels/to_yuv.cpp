// RGB to the planes that a video encoder takes, as in pixlift.backends.numpy.to_yuv.
#include "../simd.h"

namespace pixlift {
namespace {

// Four pixels in 16-bit lanes: R and G of each in `red_green`, and B and 0 in `blue`.
struct Four {
  v128_t red_green, blue;

  Four operator+(const Four& other) const {
    return {wasm_i16x8_add(red_green, other.red_green), wasm_i16x8_add(blue, other.blue)};
  }

  v128_t dot(const int16_t* weights) const {
    return wasm_i32x4_add(wasm_i32x4_dot_i16x8(red_green, wasm_v128_load32_splat(weights)),
                          wasm_i32x4_dot_i16x8(blue, wasm_v128_load16_splat(weights + 2)));
  }
};

Four four_at(const uint8_t* rgb) {
  const v128_t bytes = wasm_v128_load32_lane(rgb + 8, wasm_v128_load64_zero(rgb), 2);
  // Byte 15 is zero.
  return {wasm_i8x16_shuffle(bytes, bytes, 0, 15, 1, 15, 3, 15, 4, 15, 6, 15, 7, 15, 9, 15, 10, 15),
          wasm_i8x16_shuffle(bytes, bytes, 2, 15, 15, 15, 5, 15, 15, 15, 8, 15, 15, 15, 11, 15, 15,
                             15)};
}

// Four sums with `bits` after the point, rounded and moved to `zero`, as four bytes.
int32_t levels(v128_t sums, int32_t bits, int32_t zero) {
  const v128_t bias = wasm_i32x4_splat((2 * zero + 1) << (bits - 1));
  const v128_t wide = wasm_i32x4_shr(wasm_i32x4_add(sums, bias), bits);
  const v128_t bytes =
      wasm_i8x16_shuffle(wide, wide, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  return wasm_i32x4_extract_lane(bytes, 0);
}

// Two rows of `kWidth` pixels, which is 4, or 2 at the end of a row.
template <int32_t kWidth>
void convert(const uint8_t* rgb, int32_t width, const int16_t* weights, uint8_t* y, uint8_t* u,
             uint8_t* v) {
  Four both{};
  for (int32_t row = 0; row < 2; ++row) {
    uint8_t last[12] = {};
    const uint8_t* pixels = rgb + 3 * width * row;
    if (kWidth < 4) pixels = static_cast<uint8_t*>(std::memcpy(last, pixels, 3 * kWidth));
    const Four four = four_at(pixels);
    const int32_t luma = levels(four.dot(weights), 15, 16);
    std::memcpy(y + width * row, &luma, kWidth);
    both = both + four;
  }
  const v128_t us = both.dot(weights + 3), vs = both.dot(weights + 6);
  // U of the two blocks, and then V.
  const v128_t sums = wasm_i32x4_add(wasm_i32x4_shuffle(us, vs, 0, 2, 4, 6),
                                     wasm_i32x4_shuffle(us, vs, 1, 3, 5, 7));
  const int32_t chroma = levels(sums, 17, 128), of_v = chroma >> 16;
  std::memcpy(u, &chroma, kWidth / 2);
  std::memcpy(v, &of_v, kWidth / 2);
}

}  // namespace
}  // namespace pixlift

void pixlift_to_yuv(const uint8_t* rgb, int32_t height, int32_t width, const int16_t* weights,
                    uint8_t* out) {
  int16_t own[9];  // which no store to `out` can change, so they stay in registers
  std::memcpy(own, weights, sizeof own);
  const int32_t area = height * width;
  for (int32_t top = 0; top < height; top += 2) {
    for (int32_t x = 0; x < width; x += 4) {
      const int32_t at = top * width + x;
      uint8_t* const u = out + area + top * width / 4 + x / 2;
      if (x + 4 <= width) {
        pixlift::convert<4>(rgb + 3 * at, width, own, out + at, u, u + area / 4);
      } else {
        pixlift::convert<2>(rgb + 3 * at, width, own, out + at, u, u + area / 4);
      }
    }
  }
}
