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

// Three channels, each pixel with the room of four, as RGBA lies.
View without_alpha(View rgba) {
  rgba.channels = 3;
  return rgba;
}

bool is_opaque(const View& row) {
  if (row.item_size == 1) return pixlift_is_opaque(row.data, row.width);
  for (int32_t x = 0; x < row.width; ++x) {
    if (load<float>(row.data + 16 * x + 12) != 255) return false;
  }
  return true;
}

// Packed RGBA over a background. An opaque row is handed on where it lies, so it costs one look.
class LaidOver final : public MadeRows {
 public:
  LaidOver(Rows& input, const float* background)
      : MadeRows(without_alpha(input.view), 1), input_(input), background_(background) {}

  void open(Arena& arena, int32_t depth, Span columns) override {
    MadeRows::open(arena, depth, columns);
    input_.open(arena, depth, columns);
  }

  void expect_every_row() override { input_.expect_every_row(); }

  // The input may hold as many rows as this step does.
  int32_t affordable_depth(int32_t wanted, int64_t budget) const override {
    return MadeRows::affordable_depth(wanted, input_.view.data ? budget : budget / 2);
  }

  const uint8_t* row(int32_t y) override {
    const uint8_t* const stored = input_.row(y);
    if (y >= opaque_.begin && y < opaque_.end) return stored;
    if (!is_opaque(part_of(input_.view, stored, 1, columns_))) return MadeRows::row(y);
    opaque_ = {y == opaque_.end ? opaque_.begin : y, y + 1};
    return stored;
  }

 private:
  void make(int32_t y, int32_t, uint8_t* out) override {
    const View from = part_of(input_.view, input_.row(y), 1, columns_);
    out += columns_.begin * view.pixel_stride;
    view.item_size == 1 ? of_bytes(from, out) : of_floats(from, out);
  }

  PIXLIFT_LOOP void of_bytes(const View& from, uint8_t* out) const {
    const auto under = [&](int32_t c) { return static_cast<int16_t>(background_[c]); };
    const v128_t colour =
        wasm_i16x8_make(under(0), under(1), under(2), 0, under(0), under(1), under(2), 0);
    const int32_t extent = row_extent(from);
    for (int32_t at = 0; at < extent; at += 16) {
      wasm_v128_store(out + at, four_over(load_up_to(from.data + at, extent - at), colour));
    }
  }

  PIXLIFT_LOOP void of_floats(const View& from, uint8_t* out) const {
    for (int32_t at = 0; at < 16 * from.width; at += 16) {
      float pixel[4];
      std::memcpy(pixel, from.data + at, sizeof(pixel));
      const float alpha = pixel[3] / 255;
      for (int32_t c = 0; c < 3; ++c) pixel[c] = pixel[c] * alpha + background_[c] * (1 - alpha);
      std::memcpy(out + at, pixel, sizeof(pixel));
    }
  }

  Rows& input_;
  const float* const background_;
  Span opaque_{};  // the last run of rows that were found to be so
};

View as_grey(View view) {
  view.channels = 1;
  return packed(view, view.height, view.width);
}

class Greyed final : public MadeRows {
 public:
  explicit Greyed(Rows& input) : MadeRows(as_grey(input.view), 1), input_(input) {}

  void expect_every_row() override { input_.expect_every_row(); }

 private:
  void start(Arena& arena) override { input_.open(arena, 1, columns_); }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const View from = part_of(input_.view, input_.row(y), 1, columns_);
    out += columns_.begin * view.pixel_stride;
    view.item_size == 1 ? of_bytes(from, out) : of_floats(from, out);
  }

  PIXLIFT_LOOP static void of_bytes(const View& from, uint8_t* out) {
    const v128_t spread = wasm_i8x16_const(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    const int32_t extent = row_extent(from), stride = from.pixel_stride;
    for (int32_t at = 0; at < extent; at += 4 * stride, out += 4) {
      v128_t pixels = load_up_to(from.data + at, extent - at);
      if (stride == 3) pixels = wasm_i8x16_swizzle(pixels, spread);
      wasm_v128_store(out, four_greys(pixels));
    }
  }

  PIXLIFT_LOOP static void of_floats(const View& from, uint8_t* out) {
    for (int32_t x = 0; x < from.width; ++x, out += 4) {
      float rgb[3];
      std::memcpy(rgb, from.data + x * from.pixel_stride, sizeof(rgb));
      const float grey = rgb[0] * 0.299f + rgb[1] * 0.587f + rgb[2] * 0.114f;
      std::memcpy(out, &grey, sizeof(grey));
    }
  }

  Rows& input_;
};

}  // namespace

Rows& recoloured(Arena& arena, Rows& input, const float* background, bool grey) {
  Rows* rows = &input;
  if (background && input.view.channels == 4) rows = &arena.make<LaidOver>(input, background);
  return grey && input.view.channels > 1 ? arena.make<Greyed>(*rows) : *rows;
}

void lay_over_white(uint8_t* rgba, int32_t count) {
  if (pixlift_is_opaque(rgba, count)) return;
  const auto laid = [](v128_t four) {
    return wasm_v128_or(four_over(four, wasm_i16x8_const_splat(255)),
                        wasm_u32x4_const_splat(0xff000000u));
  };
  uint8_t* const end = rgba + 4 * count;
  for (; end - rgba >= 16; rgba += 16) wasm_v128_store(rgba, laid(wasm_v128_load(rgba)));
  for (; rgba != end; rgba += 4) wasm_v128_store32_lane(rgba, laid(wasm_v128_load32_zero(rgba)), 0);
}

}  // namespace pixlift
