// Between RGBA and premultiplied RGBA, with Pillow's rounding.
#include "pillow_passes.h"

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

PIXLIFT_LOOP void premultiply(uint8_t* rgba, int32_t count) {
  for (uint8_t* pixel = rgba; pixel != rgba + 4 * count; pixel += 4) {
    if (pixel[3] == 255) continue;
    const v128_t product = wasm_i16x8_mul(load_pixel(pixel), wasm_i32x4_splat(pixel[3]));
    const v128_t biased = wasm_i32x4_add(product, wasm_i32x4_const_splat(128));
    store_colours(pixel, wasm_u32x4_shr(wasm_i32x4_add(wasm_u32x4_shr(biased, 8), biased), 8));
  }
}

PIXLIFT_LOOP void unpremultiply(uint8_t* rgba, int32_t count) {
  for (uint8_t* pixel = rgba; pixel != rgba + 4 * count; pixel += 4) {
    if (pixel[3] == 255 || pixel[3] == 0) continue;
    // For numbers this small, the float quotient truncates to the integer one.
    const v128_t scaled = wasm_i16x8_mul(load_pixel(pixel), wasm_i32x4_const_splat(255));
    const v128_t quotient =
        wasm_f32x4_div(wasm_f32x4_convert_i32x4(scaled), wasm_f32x4_splat(pixel[3]));
    store_colours(pixel, wasm_i32x4_trunc_sat_f32x4(quotient));
  }
}

template <void (*kChange)(uint8_t* rgba, int32_t count)>
class Changed final : public MadeRows {
 public:
  explicit Changed(Rows& input) : MadeRows(input.view, 1), input_(input) {}

 private:
  void start(Arena& arena) override { input_.open(arena, 1, columns_); }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const int32_t at = 4 * columns_.begin;
    std::memcpy(out + at, input_.row(y) + at, 4 * columns_.length());
    kChange(out + at, columns_.length());
  }

  Rows& input_;
};

}  // namespace

Rows& premultiplied(Arena& arena, Rows& input) { return arena.make<Changed<premultiply>>(input); }

Rows& unpremultiplied(Arena& arena, Rows& input) {
  return arena.make<Changed<unpremultiply>>(input);
}

}  // namespace pixlift
