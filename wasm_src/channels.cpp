// Between the browser's RGBA bytes and an array's channels and dtype.
#include <type_traits>

#include "simd.h"

namespace pixlift {
namespace {

template <int32_t kChannels>
PIXLIFT_LOOP void keep_channels(const uint8_t* rgba, int32_t count, uint8_t* out) {
  // Output byte i is channel i % kChannels of pixel i / kChannels.
  uint8_t order[16];
  for (int32_t i = 0; i < 16; ++i) order[i] = (i / kChannels * 4 + i % kChannels) & 15;
  const v128_t mask = wasm_v128_load(order);
  // Each store is a whole vector, and the next one overwrites what it spilled.
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 16 <= count; i += 4) {
    wasm_v128_store(out + i * kChannels, wasm_i8x16_swizzle(wasm_v128_load(rgba + i * 4), mask));
  }
  for (; i < count; ++i) std::memcpy(out + i * kChannels, rgba + i * 4, kChannels);
}

template <int32_t kChannels>
PIXLIFT_LOOP void add_alpha(const uint8_t* pixels, int32_t count, uint8_t* rgba) {
  const auto source = [](int32_t pixel, int32_t channel) {
    return pixel * kChannels + channel % kChannels;
  };
  uint8_t order[16];
  for (int32_t i = 0; i < 16; ++i) order[i] = source(i / 4, i % 4);
  const v128_t mask = wasm_v128_load(order);
  const v128_t opaque = wasm_u32x4_const_splat(0xff000000u);
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 16 <= count; i += 4) {
    const v128_t spread = wasm_i8x16_swizzle(wasm_v128_load(pixels + i * kChannels), mask);
    wasm_v128_store(rgba + i * 4, wasm_v128_or(spread, opaque));
  }
  for (; i < count; ++i) {
    for (int32_t c = 0; c < 3; ++c) rgba[i * 4 + c] = pixels[source(i, c)];
    rgba[i * 4 + 3] = 255;
  }
}

template <typename T>
PIXLIFT_LOOP void widen(const uint8_t* bytes, int32_t count, T* out) {
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 8 <= count; i += 4) {
    const v128_t integers = wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(bytes + i));
    wasm_v128_store(out + i, std::is_same_v<T, float> ? load_four<uint8_t>(bytes + i) : integers);
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) out[i] = bytes[i];
}

// Two floats to two levels, which are the low halves of the 64-bit lanes.
v128_t quantize_pair(v128_t floats, v128_t white) {
  const v128_t top = wasm_f64x2_const_splat(255);
  const v128_t scaled =
      wasm_f64x2_div(wasm_f64x2_mul(wasm_f64x2_promote_low_f32x4(floats), top), white);
  // pmax keeps its first argument when the second is NaN.
  const v128_t clipped = wasm_f64x2_pmin(top, wasm_f64x2_pmax(wasm_f64x2_const_splat(0), scaled));
  const v128_t level = wasm_f64x2_floor(wasm_f64x2_add(clipped, wasm_f64x2_const_splat(0.5)));
  // Beside 2^52 a whole number is the mantissa itself, which spares a slow conversion.
  return wasm_f64x2_add(level, wasm_f64x2_const_splat(0x1p52));
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_from_rgba(const uint8_t* rgba, int32_t count, int32_t channels, uint8_t* out) {
  if (channels == 1) return keep_channels<1>(rgba, count, out);
  if (channels == 2) return keep_channels<2>(rgba, count, out);
  if (channels == 3) return keep_channels<3>(rgba, count, out);
  std::memcpy(out, rgba, count * 4);
}

void pixlift_to_rgba(const uint8_t* pixels, int32_t count, int32_t channels, uint8_t* rgba) {
  if (channels == 1) return add_alpha<1>(pixels, count, rgba);
  add_alpha<3>(pixels, count, rgba);
}

void pixlift_widen(const uint8_t* bytes, int32_t count, int32_t kind, void* out) {
  if (kind == 'f') return widen(bytes, count, static_cast<float*>(out));
  widen(bytes, count, static_cast<int32_t*>(out));
}

void pixlift_quantize(const float* values, int32_t count, double white, uint8_t* out) {
  const v128_t whites = wasm_f64x2_splat(white);
  int32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const v128_t low = quantize_pair(wasm_v128_load64_zero(values + i), whites);
    const v128_t high = quantize_pair(wasm_v128_load64_zero(values + i + 2), whites);
    const v128_t levels = wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
    wasm_v128_store32_lane(out + i, narrow_to_bytes(levels, levels, levels, levels), 0);
  }
  for (; i < count; ++i) {
    wasm_v128_store8_lane(out + i, quantize_pair(wasm_v128_load32_zero(values + i), whites), 0);
  }
}
