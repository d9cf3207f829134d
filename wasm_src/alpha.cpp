// Between RGBA and premultiplied RGBA, with Pillow's rounding.
#include "simd.h"

namespace pixlift {
namespace {

// Lanes hold the four channels of one pixel.
v128_t load_pixel(const uint8_t* pixel) {
  return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(pixel)));
}

void store_colours(uint8_t* pixel, v128_t channels) {
  const uint8_t alpha = pixel[3];
  wasm_v128_store32_lane(pixel, narrow_to_bytes(channels, channels, channels, channels), 0);
  pixel[3] = alpha;
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_premultiply(uint8_t* rgba, int32_t count) {
  for (uint8_t* pixel = rgba; pixel != rgba + 4 * count; pixel += 4) {
    if (pixel[3] == 255) continue;
    const v128_t product = wasm_i16x8_mul(load_pixel(pixel), wasm_i32x4_splat(pixel[3]));
    const v128_t biased = wasm_i32x4_add(product, wasm_i32x4_const_splat(128));
    store_colours(pixel, wasm_u32x4_shr(wasm_i32x4_add(wasm_u32x4_shr(biased, 8), biased), 8));
  }
}

void pixlift_unpremultiply(uint8_t* rgba, int32_t count) {
  for (uint8_t* pixel = rgba; pixel != rgba + 4 * count; pixel += 4) {
    if (pixel[3] == 255 || pixel[3] == 0) continue;
    // For numbers this small, the float quotient truncates to the integer one.
    const v128_t scaled = wasm_i16x8_mul(load_pixel(pixel), wasm_i32x4_const_splat(255));
    const v128_t quotient =
        wasm_f32x4_div(wasm_f32x4_convert_i32x4(scaled), wasm_f32x4_splat(pixel[3]));
    store_colours(pixel, wasm_i32x4_trunc_sat_f32x4(quotient));
  }
}
