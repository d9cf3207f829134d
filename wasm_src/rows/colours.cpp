// Laying pixels over a background and making them grey, with Pillow's rounding.
#include "rows.h"

namespace pixlift {
namespace {

// Lanes hold the four channels of two pixels, as 16 bits each.
v128_t two_over(v128_t pixels, v128_t background) {
  const v128_t alpha = wasm_i16x8_shuffle(pixels, pixels, 3, 3, 3, 3, 7, 7, 7, 7);
  const v128_t rest = wasm_i16x8_sub(wasm_i16x8_const_splat(255), alpha);
  const v128_t sum =
      wasm_i16x8_add(wasm_i16x8_mul(pixels, alpha), wasm_i16x8_mul(background, rest));
  const v128_t biased = wasm_i16x8_add(sum, wasm_i16x8_const_splat(128));
  return wasm_u16x8_shr(wasm_i16x8_add(wasm_u16x8_shr(biased, 8), biased), 8);
}

v128_t four_over(v128_t pixels, v128_t background) {
  return wasm_u8x16_narrow_i16x8(two_over(wasm_u16x8_extend_low_u8x16(pixels), background),
                                 two_over(wasm_u16x8_extend_high_u8x16(pixels), background));
}

// Green's weight, 38470, is too large for a dot product, so green stands twice with half of it.
v128_t four_greys(v128_t pixels) {
  const v128_t red_blue = wasm_v128_and(pixels, wasm_i16x8_const_splat(255));
  const v128_t greens = wasm_i8x16_swizzle(
      pixels, wasm_i8x16_const(1, -1, 1, -1, 5, -1, 5, -1, 9, -1, 9, -1, 13, -1, 13, -1));
  const v128_t sums =
      wasm_i32x4_add(wasm_i32x4_dot_i16x8(red_blue, wasm_i32x4_const_splat(19595 | 7471 << 16)),
                     wasm_i32x4_dot_i16x8(greens, wasm_i16x8_const_splat(19235)));
  const v128_t greys = wasm_i32x4_shr(wasm_i32x4_add(sums, wasm_i32x4_const_splat(1 << 15)), 16);
  return narrow_to_bytes(greys, greys, greys, greys);
}

View result_of(View view, bool grey) {
  view.channels = grey ? 1 : 3;
  return view.item_size == 1 && !grey ? as_rgba(view) : packed(view, view.height, view.width);
}

class Recoloured final : public MadeRows {
 public:
  Recoloured(Rows& input, const float* background, bool grey)
      : MadeRows(result_of(input.view, grey), 1), input_(input), background_(background) {}

  void expect_every_row() override { input_.expect_every_row(); }

 private:
  void start(Arena& arena) override { input_.open(arena, 1, columns_); }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const View from = part_of(input_.view, input_.row(y), 1, columns_);
    out += columns_.begin * view.pixel_stride;
    view.item_size == 1 ? of_bytes(from, out) : of_floats(from, out);
  }

  PIXLIFT_LOOP void of_bytes(const View& from, uint8_t* out) const {
    const auto under = [&](int32_t c) {
      return background_ ? static_cast<int16_t>(background_[c]) : 0;
    };
    const v128_t colour =
        wasm_i16x8_make(under(0), under(1), under(2), 0, under(0), under(1), under(2), 0);
    const v128_t spread = wasm_i8x16_const(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    const int32_t extent = row_extent(from), stride = from.pixel_stride;
    const bool is_grey = view.channels == 1, has_background = background_;
    for (int32_t at = 0; at < extent; at += 4 * stride, out += is_grey ? 4 : 16) {
      v128_t pixels = load_up_to(from.data + at, extent - at);
      if (stride == 3) pixels = wasm_i8x16_swizzle(pixels, spread);
      if (has_background) pixels = four_over(pixels, colour);
      wasm_v128_store(out, is_grey ? four_greys(pixels) : pixels);
    }
  }

  PIXLIFT_LOOP void of_floats(const View& from, uint8_t* out) const {
    for (int32_t x = 0; x < from.width; ++x, out += view.pixel_stride) {
      const uint8_t* const pixel = from.data + x * from.pixel_stride;
      float rgb[3];
      std::memcpy(rgb, pixel, sizeof(rgb));
      for (int32_t c = 0; c < 3 && background_; ++c) {
        const float alpha = load<float>(pixel + 12) / 255;
        rgb[c] = rgb[c] * alpha + background_[c] * (1 - alpha);
      }
      if (view.channels == 1) rgb[0] = rgb[0] * 0.299f + rgb[1] * 0.587f + rgb[2] * 0.114f;
      std::memcpy(out, rgb, sizeof(rgb));
    }
  }

  Rows& input_;
  const float* const background_;
};

}  // namespace

Rows& recoloured(Arena& arena, Rows& input, const float* background, bool grey) {
  const int32_t channels = input.view.channels;
  if (channels == 1 || (channels == 3 && !grey)) return input;
  return arena.make<Recoloured>(input, channels == 4 ? background : nullptr, grey);
}

}  // namespace pixlift
