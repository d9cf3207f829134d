// Floats as levels of 0..255.
//
// The result is defined in float64, with a division. A product in float32 is several times as
// fast, and gives the same level unless it falls almost on a half. Only then is it done again.
#include <algorithm>
#include <cmath>

#include "../simd.h"

namespace pixlift {
namespace {

// Added to 256, a level has 15 bits after the point. The factor, the value, their product and that
// sum are each rounded, by under two of the last bit in all.
constexpr int32_t kFractionBits = 15, kMargin = 4;
constexpr int32_t kBlock = 1024;

template <typename T>
v128_t load_two(const T* values) {
  return sizeof(T) == 8 ? wasm_v128_load(values)
                        : wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(values));
}

// Two doubles to two levels, which are the low halves of the 64-bit lanes.
v128_t exact_levels(v128_t values, v128_t white) {
  const v128_t top = wasm_f64x2_const_splat(255);
  const v128_t scaled = wasm_f64x2_div(wasm_f64x2_mul(values, top), white);
  // pmax keeps its first argument when the second is NaN.
  const v128_t clipped = wasm_f64x2_pmin(top, wasm_f64x2_pmax(wasm_f64x2_const_splat(0), scaled));
  const v128_t level = wasm_f64x2_floor(wasm_f64x2_add(clipped, wasm_f64x2_const_splat(0.5)));
  // Beside 2^52 a whole number is the mantissa itself, which spares a slow conversion.
  return wasm_f64x2_add(level, wasm_f64x2_const_splat(0x1p52));
}

template <typename T>
PIXLIFT_LOOP void exactly(const T* values, int32_t count, double white, uint8_t* out) {
  const v128_t whites = wasm_f64x2_splat(white);
  int32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const v128_t levels =
        wasm_i32x4_shuffle(exact_levels(load_two(values + i), whites),
                           exact_levels(load_two(values + i + 2), whites), 0, 2, 4, 6);
    wasm_v128_store32_lane(out + i, narrow_to_bytes(levels, levels, levels, levels), 0);
  }
  for (; i < count; ++i) {
    const double value = load<T>(reinterpret_cast<const uint8_t*>(values + i));
    wasm_v128_store8_lane(out + i, exact_levels(wasm_f64x2_splat(value), whites), 0);
  }
}

template <typename T>
v128_t load_floats(const T* values) {
  if (sizeof(T) == 4) return wasm_v128_load(values);
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(wasm_v128_load(values)),
                            wasm_f32x4_demote_f64x2_zero(wasm_v128_load(values + 2)), 0, 2);
}

// Does whole sixteens, and returns how many values that is.
template <typename T>
PIXLIFT_LOOP int32_t quickly(const T* values, int32_t count, double white, uint8_t* out) {
  const v128_t factor = wasm_f32x4_splat(255 / white), zero = opaque(wasm_f32x4_const_splat(0));
  const v128_t top = opaque(wasm_f32x4_const_splat(255));
  const v128_t bias =
      opaque(wasm_f32x4_const_splat(256.5f + 1.0f * kMargin / (1 << kFractionBits)));
  const v128_t fraction = opaque(wasm_i32x4_const_splat((1 << kFractionBits) - 1));
  const v128_t safe = opaque(wasm_i32x4_const_splat(2 * kMargin));
  const v128_t low_byte = opaque(wasm_i16x8_const_splat(255));
  int32_t i = 0;
  for (; i + 16 <= count; i += 16) {
    v128_t levels[4], least = fraction;
    for (int32_t k = 0; k < 4; ++k) {
      const v128_t scaled = wasm_f32x4_mul(load_floats(values + i + 4 * k), factor);
      const v128_t bits = wasm_f32x4_add(wasm_f32x4_pmin(top, wasm_f32x4_pmax(zero, scaled)), bias);
      least = wasm_i32x4_min(least, wasm_v128_and(bits, fraction));
      levels[k] = wasm_u32x4_shr(bits, kFractionBits);  // under the exponent
    }
    if (wasm_v128_any_true(wasm_i32x4_gt(safe, least))) break;
    const auto eight = [&](int32_t k) {
      return wasm_v128_and(wasm_u16x8_narrow_i32x4(levels[k], levels[k + 1]), low_byte);
    };
    wasm_v128_store(out + i, wasm_u8x16_narrow_i16x8(eight(0), eight(2)));
  }
  return i;
}

template <typename T>
void quantize(const T* values, int32_t count, double white, uint8_t* out) {
  const bool suits_floats = white > 0x1p-60 && white < 0x1p60;
  for (int32_t i = 0; i < count;) {
    const int32_t block = std::min(kBlock, count - i);
    const int32_t done = suits_floats ? quickly(values + i, block, white, out + i) : 0;
    const int32_t doubtful = std::min(block - done, 16);
    if (doubtful > 0) exactly(values + i + done, doubtful, white, out + i + done);
    i += done + doubtful;
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_quantize(const void* values, int32_t item_size, int32_t count, double white,
                      uint8_t* out) {
  if (item_size == 4) return quantize(static_cast<const float*>(values), count, white, out);
  quantize(static_cast<const double*>(values), count, white, out);
}
