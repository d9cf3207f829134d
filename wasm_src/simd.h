// Small pieces that the kernels share.
#pragma once

#include <wasm_simd128.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pixlift.h"

// Engines optimise a wasm function only between calls, so hot loops stay in short-lived functions.
#define PIXLIFT_LOOP __attribute__((noinline))

namespace pixlift {

template <typename T>
T load(const uint8_t* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

inline const uint8_t* row_of(const View& view, int32_t y) {
  return view.data + static_cast<ptrdiff_t>(y) * view.row_stride;
}

// Bytes from the start of a row to the end of its last value, for ascending strides.
inline int32_t row_extent(const View& view) {
  return (view.width - 1) * view.pixel_stride + view.channels * view.item_size;
}

inline bool has_packed_pixels(const View& view) {
  return (view.channels == 1 || view.channel_stride == view.item_size) && view.pixel_stride > 0;
}

// Whether a row's values follow one another with no gaps.
inline bool has_dense_rows(const View& view) {
  return (view.channels == 1 || view.channel_stride == view.item_size) &&
         (view.width == 1 || view.pixel_stride == view.channels * view.item_size);
}

// `from * rest + to * t`, where `rest` is 1 - t.
inline v128_t mix(v128_t from, v128_t rest, v128_t to, v128_t t) {
  return wasm_f32x4_add(wasm_f32x4_mul(from, rest), wasm_f32x4_mul(to, t));
}

// Added to a float from 0 up, this leaves the nearest whole number in the low bits, halves to even.
constexpr float kRounder = 1 << 23;

// The nearest integers to floats within ±2^22. Half as much again as kRounder keeps a negative
// float's sum in the same power of two.
inline v128_t round_to_integers(v128_t floats) {
  const v128_t rounder = wasm_f32x4_const_splat(1.5f * kRounder);
  return wasm_i32x4_sub(wasm_f32x4_add(floats, rounder), rounder);
}

inline v128_t lerp(v128_t from, v128_t to, v128_t t) {
  return wasm_f32x4_add(from, wasm_f32x4_mul(wasm_f32x4_sub(to, from), t));
}

// Hides what the compiler knows of a value. Knowing that one is not negative, it picks the unsigned
// conversion to float, which takes x86 eight instructions where the signed one takes one.
inline v128_t opaque(v128_t value) {
  asm("" : "+r"(value));
  return value;
}

// Four floats, or four bytes as floats. For bytes it reads eight, which one instruction widens.
template <typename T>
v128_t load_four(const uint8_t* address) {
  if (sizeof(T) == 4) return wasm_v128_load(address);
  return wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(opaque(wasm_u16x8_load8x8(address))));
}

// The first `count` bytes of a vector. The rest are 0, and are not read.
inline v128_t load_up_to(const uint8_t* address, int32_t count) {
  if (count >= 16) return wasm_v128_load(address);
  uint8_t bytes[16] = {};
  if (count > 0) std::memcpy(bytes, address, count);
  return wasm_v128_load(bytes);
}

inline void store_up_to(uint8_t* address, v128_t vector, int32_t count) {
  if (count >= 16) return wasm_v128_store(address, vector);
  uint8_t bytes[16];
  wasm_v128_store(bytes, vector);
  if (count > 0) std::memcpy(address, bytes, count);
}

// The lanes of the low or the high halves of two vectors, by turns. Each is one x86 instruction.
inline v128_t zip_low_8(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
inline v128_t zip_high_8(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
inline v128_t zip_low_16(v128_t a, v128_t b) {
  return wasm_i16x8_shuffle(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}
inline v128_t zip_high_16(v128_t a, v128_t b) {
  return wasm_i16x8_shuffle(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}
inline v128_t zip_low_32(v128_t a, v128_t b) { return wasm_i32x4_shuffle(a, b, 0, 4, 1, 5); }
inline v128_t zip_high_32(v128_t a, v128_t b) { return wasm_i32x4_shuffle(a, b, 2, 6, 3, 7); }

// Four vectors of int32 to sixteen bytes, saturating.
inline v128_t narrow_to_bytes(v128_t a, v128_t b, v128_t c, v128_t d) {
  return wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i16x8_narrow_i32x4(c, d));
}

}  // namespace pixlift
