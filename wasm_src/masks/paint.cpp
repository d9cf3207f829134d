// Annotations, laid over a picture in place, four pixels at a time.
#include <cmath>

#include "stretched.h"

namespace pixlift {
namespace {

// NaN is 0.
v128_t clipped(v128_t values, float most) {
  return wasm_f32x4_pmin(wasm_f32x4_pmax(wasm_f32x4_const_splat(0), values),
                         wasm_f32x4_splat(most));
}

// Of four RGBA pixels, from 0 to 1.
v128_t opacities(v128_t pixels) {
  const v128_t alphas = wasm_f32x4_convert_i32x4(opaque(wasm_u32x4_shr(pixels, 24)));
  return wasm_f32x4_mul(alphas, wasm_f32x4_const_splat(1.0f / 255));
}

// In 32,767ths.
v128_t weights_of(v128_t shares) {
  return round_to_integers(wasm_f32x4_mul(shares, wasm_f32x4_const_splat(32767)));
}

v128_t towards(v128_t from, v128_t to, v128_t weights) {
  return wasm_i16x8_add(from, wasm_i16x8_q15mulr_sat(wasm_i16x8_sub(to, from), weights));
}

// Each byte goes its pixel's share of the way to the colour's.
v128_t mixed(v128_t under, v128_t colours, v128_t shares) {
  const v128_t weights = weights_of(shares);
  return wasm_u8x16_narrow_i16x8(
      towards(wasm_u16x8_extend_low_u8x16(under), wasm_u16x8_extend_low_u8x16(colours),
              wasm_i16x8_shuffle(weights, weights, 0, 0, 0, 0, 2, 2, 2, 2)),
      towards(wasm_u16x8_extend_high_u8x16(under), wasm_u16x8_extend_high_u8x16(colours),
              wasm_i16x8_shuffle(weights, weights, 4, 4, 4, 4, 6, 6, 6, 6)));
}

// Lays four colours of these opacities over four pixels, of RGB or of RGBA.
[[gnu::always_inline]] inline void lay_four(uint8_t* pixels, int32_t channels, v128_t colours,
                                            v128_t opacity) {
  if (channels == 3) {
    v128_t rgb = wasm_v128_load32_lane(pixels + 8, wasm_v128_load64_zero(pixels), 2);
    rgb = wasm_i8x16_swizzle(rgb, wasm_i32x4_const(0x020100, 0x050403, 0x080706, 0x0b0a09));
    rgb = wasm_i8x16_swizzle(mixed(rgb, colours, opacity),
                             wasm_i32x4_const(0x04020100, 0x09080605, 0x0e0d0c0a, 0));
    wasm_v128_store64_lane(pixels, rgb, 0);
    wasm_v128_store32_lane(pixels + 8, rgb, 2);
    return;
  }
  const v128_t under = wasm_v128_load(pixels);
  const v128_t total = lerp(opacities(under), wasm_f32x4_const_splat(1), opacity);
  const v128_t rgb = mixed(under, colours, clipped(wasm_f32x4_div(opacity, total), 1));
  const v128_t alphas = round_to_integers(wasm_f32x4_mul(total, wasm_f32x4_const_splat(255)));
  wasm_v128_store(pixels, wasm_v128_bitselect(rgb, wasm_i32x4_shl(alphas, 24),
                                              wasm_i32x4_const_splat(0xffffff)));
}

PIXLIFT_LOOP void lay_few(uint8_t* pixels, int32_t channels, int32_t count, v128_t colours,
                          v128_t opacity) {
  uint8_t four[16] = {};
  std::memcpy(four, pixels, count * channels);
  lay_four(four, channels, colours, opacity);
  std::memcpy(pixels, four, count * channels);
}

// As `lay_four`, where the row may have fewer than four pixels left.
[[gnu::always_inline]] inline void lay(uint8_t* pixels, int32_t channels, int32_t left,
                                       v128_t colours, v128_t opacity) {
  if (!wasm_v128_any_true(opacity)) return;
  if (left < 4) return lay_few(pixels, channels, left, colours, opacity);
  lay_four(pixels, channels, colours, opacity);
}

uint8_t* pixel_of(const View& out, int32_t y, int32_t x) {
  return out.data + y * out.row_stride + x * out.channels;
}

PIXLIFT_LOOP void stamp_colours(const uint8_t* rgba, int32_t count, int32_t channels,
                                uint8_t* out) {
  for (int32_t x = 0; x < count; x += 4) {
    const v128_t colours = load_up_to(rgba + 4 * x, 4 * (count - x));
    lay(out + x * channels, channels, count - x, colours, opacities(colours));
  }
}

// Lays one colour over 16 pixels of RGB, as `mixed` does.
class Tint {
 public:
  explicit Tint(uint32_t colour) {
    const v128_t colours = wasm_u32x4_splat(colour);
    const __i32x4 weights = weights_of(opacities(colours));
    weight_ = wasm_i16x8_splat(weights[0]);
    const __u16x8 rgb = wasm_u16x8_extend_low_u8x16(colours);
    levels_[0] = wasm_i16x8_shuffle(rgb, rgb, 0, 1, 2, 0, 1, 2, 0, 1);
    levels_[1] = wasm_i16x8_shuffle(rgb, rgb, 2, 0, 1, 2, 0, 1, 2, 0);
    levels_[2] = wasm_i16x8_shuffle(rgb, rgb, 1, 2, 0, 1, 2, 0, 1, 2);
  }

  // `chosen` has a byte for each pixel, which is all ones or else leaves it as it is.
  [[gnu::always_inline]] void lay_over(uint8_t* pixels, v128_t chosen) const {
    const v128_t thirds[] = {
        wasm_i8x16_shuffle(chosen, chosen, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5),
        wasm_i8x16_shuffle(chosen, chosen, 5, 5, 6, 6, 6, 7, 7, 7, 8, 8, 8, 9, 9, 9, 10, 10),
        wasm_i8x16_shuffle(chosen, chosen, 10, 11, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 14, 15,
                           15, 15)};
    for (int32_t i = 0; i < 3; ++i) {
      const v128_t under = wasm_v128_load(pixels + 16 * i);
      const v128_t low = towards(wasm_u16x8_extend_low_u8x16(under), levels_[2 * i % 3], weight_);
      const v128_t high =
          towards(wasm_u16x8_extend_high_u8x16(under), levels_[(2 * i + 1) % 3], weight_);
      wasm_v128_store(pixels + 16 * i,
                      wasm_v128_bitselect(wasm_u8x16_narrow_i16x8(low, high), under, thirds[i]));
    }
  }

 private:
  v128_t weight_, levels_[3];  // the levels of bytes 0 to 7, 8 to 15, and 16 to 23
};

// Each of `choices` is a pixel's place among the stamp's colours.
PIXLIFT_LOOP void stamp_choices(const uint8_t* choices, const Stamp& stamp, int32_t count,
                                int32_t channels, uint8_t* out) {
  const uint32_t* const table = stamp.colours;
  const int32_t last = stamp.colour_count - 1;
  const auto colour_at = [=](int32_t x) {
    return table[std::min<int32_t>(choices[std::min(x, count - 1)], last)];
  };
  for (int32_t x = 0; x < count;) {
    const uint32_t colour = colour_at(x);
    const v128_t choice = wasm_u8x16_splat(choices[x]);
    const auto run_goes_on = [&] {
      return x + 16 <= count && !wasm_v128_any_true(wasm_v128_load(choices + x) ^ choice);
    };
    if (colour >> 24 == 0) {
      while (run_goes_on()) x += 16;
    } else if (channels == 3 && run_goes_on()) {
      for (const Tint tint(colour); run_goes_on(); x += 16)
        tint.lay_over(out + 3 * x, wasm_i8x16_const_splat(-1));
    }
    for (const int32_t end = std::min(x + 16, count); x < end; x += 4) {
      const v128_t colours =
          wasm_u32x4_make(colour_at(x), colour_at(x + 1), colour_at(x + 2), colour_at(x + 3));
      lay(out + x * channels, channels, count - x, colours, opacities(colours));
    }
  }
}

// A row's values, as bytes that choose colours. `choices` has room for a multiple of eight.
PIXLIFT_LOOP void choose(const Stretched::Row row, float gain, int32_t count, uint8_t* choices) {
  const auto four = [&](int32_t x) {
    return round_to_integers(wasm_f32x4_ceil(clipped(__f32x4(row.four(x)) * gain, 255)));
  };
  for (int32_t x = 0; x < count; x += 8) {
    const v128_t words = wasm_i16x8_narrow_i32x4(four(x), four(x + 4));
    wasm_v128_store64_lane(choices + x, wasm_u8x16_narrow_i16x8(words, words), 0);
  }
}

// Whether it is an object's mask, which has one colour where its values are above 0, and no other.
bool is_instance(const Stamp& stamp) {
  return stamp.colour_count == 2 && stamp.colours[0] >> 24 == 0 && stamp.gain == 1;
}

// On RGB. The row's values end at a multiple of eight.
PIXLIFT_LOOP void stamp_instance(const Stretched::Row row, const Tint tint, int32_t count,
                                 uint8_t* out) {
  const auto eight = [&](int32_t x) {
    const v128_t zero = wasm_f32x4_const_splat(0);
    return wasm_i16x8_narrow_i32x4(wasm_f32x4_gt(row.four(x), zero),
                                   wasm_f32x4_gt(row.four(x + 4), zero));
  };
  int32_t x = 0;
  for (; x + 16 <= count; x += 16) {
    const v128_t chosen = wasm_i8x16_narrow_i16x8(eight(x), eight(x + 8));
    if (wasm_v128_any_true(chosen)) tint.lay_over(out + 3 * x, chosen);
  }
  if (x == count) return;
  const v128_t chosen = wasm_i8x16_narrow_i16x8(eight(x), eight(x + 8 < count ? x + 8 : x));
  if (!wasm_v128_any_true(chosen)) return;
  uint8_t rest[48] = {};
  std::memcpy(rest, out + 3 * x, 3 * (count - x));
  tint.lay_over(rest, chosen);
  std::memcpy(out + 3 * x, rest, 3 * (count - x));
}

// Whether its values are bytes that choose their colours, one for each pixel of its window.
bool holds_choices(const Stamp& stamp) {
  const View& values = stamp.values;
  return values.item_size == 1 && values.pixel_stride == 1 && stamp.gain == 1 &&
         stamp.step_across == 1 && stamp.step_down == 1 && stamp.x == stamp.left &&
         stamp.y == stamp.top && values.width == stamp.right - stamp.left &&
         values.height == stamp.bottom - stamp.top;
}

// `place` is in the values' own pixels, from their edge.
Tap tap_at(double place, int32_t length, bool is_smooth) {
  if (!is_smooth) place = std::floor(place) + 0.5;
  const double centre = std::min<double>(std::max(0.0, place - 0.5), length - 1);
  const int32_t low = centre;
  const float t = centre - low;
  return t > 0 && t < 1 ? Tap{low, low + 1, t} : Tap{low + (t == 1), low + (t == 1), 0.5f};
}

// Returns how much scratch it needs.
int32_t paint_stamp(const Stamp& stamp, const View& out, uint8_t* scratch, int32_t size,
                    bool only_count) {
  const int32_t width = stamp.right - stamp.left;
  if (!stamp.colours || holds_choices(stamp)) {
    for (int32_t y = stamp.top; y < stamp.bottom && !only_count; ++y) {
      const uint8_t* const values = row_of(stamp.values, y - stamp.top);
      uint8_t* const pixels = pixel_of(out, y, stamp.left);
      stamp.colours ? stamp_choices(values, stamp, width, out.channels, pixels)
                    : stamp_colours(values, width, out.channels, pixels);
    }
    return 0;
  }
  Arena arena(scratch, size, only_count);
  Stretched stretched(arena, stamp.values, width);
  Tap* const columns = arena.take<Tap>(width);
  uint8_t* const choices = arena.take<uint8_t>(stretched.pitch);
  if (arena.full()) return arena.needed();
  for (int32_t x = 0; x < width; ++x) {
    const double place = (stamp.left + x + 0.5 - stamp.x) * stamp.step_across;
    columns[x] = tap_at(place, stamp.values.width, stamp.is_smooth);
  }
  stretched.begin_band(columns, width);
  for (int32_t y = stamp.top; y < stamp.bottom; ++y) {
    const Tap down =
        tap_at((y + 0.5 - stamp.y) * stamp.step_down, stamp.values.height, stamp.is_smooth);
    const Stretched::Row row = stretched.row(down);
    uint8_t* const pixels = pixel_of(out, y, stamp.left);
    if (out.channels == 3 && is_instance(stamp)) {
      stamp_instance(row, Tint(stamp.colours[1]), width, pixels);
      continue;
    }
    // Every row of a fill is alike.
    if (y == stamp.top || stamp.values.height > 1) choose(row, stamp.gain, width, choices);
    stamp_choices(choices, stamp, width, out.channels, pixels);
  }
  return arena.needed();
}

// The pixels from one place to another, of those that there are. NaN is 0.
Span pixels_between(double from, double to, int32_t length) {
  const auto inside = [=](double place) { return std::min<double>(std::max(0.0, place), length); };
  return {static_cast<int32_t>(inside(from)), static_cast<int32_t>(inside(std::ceil(to)))};
}

// One row of `pixlift_stroke`'s array.
struct Stroke {
  double x1, y1, x2, y2, radius, colour;
};

PIXLIFT_LOOP void paint_stroke(const Stroke stroke, const View out) {
  const double reach = stroke.radius + 0.5, dx = stroke.x2 - stroke.x1, dy = stroke.y2 - stroke.y1;
  const v128_t colours = wasm_u32x4_splat(static_cast<uint32_t>(stroke.colour));
  const __f32x4 opacity = opacities(colours), lanes = {0.5f, 1.5f, 2.5f, 3.5f};
  const float across = dx, down = dy, inverse = 1 / std::max(dx * dx + dy * dy, 1e-12);
  const Span rows = pixels_between(std::min(stroke.y1, stroke.y2) - reach,
                                   std::max(stroke.y1, stroke.y2) + reach, out.height);
  for (int32_t row = rows.begin; row < rows.end; ++row) {
    const float y = row + 0.5 - stroke.y1;
    // The part of the line that is within reach of this row lies between these two.
    const double one = dy ? dx * std::clamp((y - reach) / dy, 0.0, 1.0) : 0;
    const double other = dy ? dx * std::clamp((y + reach) / dy, 0.0, 1.0) : dx;
    const Span columns = pixels_between(stroke.x1 + std::min(one, other) - reach,
                                        stroke.x1 + std::max(one, other) + reach, out.width);
    for (int32_t column = columns.begin; column < columns.end; column += 4) {
      const __f32x4 x = lanes + static_cast<float>(column - stroke.x1);
      const __f32x4 along = clipped((x * across + y * down) * inverse, 1);
      const __f32x4 off_x = x - along * across, off_y = y - along * down;
      const __f32x4 distance = wasm_f32x4_sqrt(off_x * off_x + off_y * off_y);
      const __f32x4 cover = clipped(static_cast<float>(reach) - distance, 1);
      lay(pixel_of(out, row, column), out.channels, out.width - column, colours, cover * opacity);
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_stamp(const Stamp* stamps, int32_t count, const View* out, uint8_t* scratch,
                      int32_t size) {
  int32_t needed = 0;
  for (const bool only_count : {true, false}) {
    for (int32_t i = 0; i < count; ++i) {
      needed = std::max(needed, paint_stamp(stamps[i], *out, scratch, size, only_count));
    }
    if (needed > size) break;
  }
  return needed;
}

void pixlift_stroke(const double* strokes, int32_t count, const View* out) {
  for (int32_t i = 0; i < count; ++i) {
    paint_stroke(load<Stroke>(reinterpret_cast<const uint8_t*>(strokes + 6 * i)), *out);
  }
}
