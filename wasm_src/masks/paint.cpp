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

// Each byte goes its pixel's share of the way to the colour's.
v128_t mixed(v128_t under, v128_t colours, v128_t shares) {
  const v128_t weights = round_to_integers(wasm_f32x4_mul(shares, wasm_f32x4_const_splat(32767)));
  const auto two = [](v128_t from, v128_t to, v128_t by) {
    return wasm_i16x8_add(from, wasm_i16x8_q15mulr_sat(wasm_i16x8_sub(to, from), by));
  };
  return wasm_u8x16_narrow_i16x8(
      two(wasm_u16x8_extend_low_u8x16(under), wasm_u16x8_extend_low_u8x16(colours),
          wasm_i16x8_shuffle(weights, weights, 0, 0, 0, 0, 2, 2, 2, 2)),
      two(wasm_u16x8_extend_high_u8x16(under), wasm_u16x8_extend_high_u8x16(colours),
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

PIXLIFT_LOOP void stamp_values(const Stretched::Row row, const Stamp& stamp, int32_t count,
                               int32_t channels, uint8_t* out) {
  const uint32_t* const table = stamp.colours;
  const v128_t gain = wasm_f32x4_splat(stamp.gain);
  const float last = stamp.colour_count - 1;
  // Neighbours mostly have the same colours, so those are looked up only when they change.
  v128_t held = wasm_f32x4_const_splat(-1), colours = {}, opacity = {};
  for (int32_t x = 0; x < count; x += 4) {
    const v128_t places = wasm_f32x4_ceil(clipped(wasm_f32x4_mul(row.four(x), gain), last));
    if (wasm_v128_any_true(wasm_v128_xor(places, held))) {
      const __i32x4 at = round_to_integers(held = places);
      colours = wasm_u32x4_make(table[at[0]], table[at[1]], table[at[2]], table[at[3]]);
      opacity = opacities(colours);
    }
    lay(out + x * channels, channels, count - x, colours, opacity);
  }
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
  if (!stamp.colours) {
    for (int32_t y = stamp.top; y < stamp.bottom && !only_count; ++y) {
      stamp_colours(row_of(stamp.values, y - stamp.top), width, out.channels,
                    pixel_of(out, y, stamp.left));
    }
    return 0;
  }
  Arena arena(scratch, size, only_count);
  Stretched stretched(arena, stamp.values, width);
  Tap* const columns = arena.take<Tap>(width);
  if (arena.full()) return arena.needed();
  for (int32_t x = 0; x < width; ++x) {
    const double place = (stamp.left + x + 0.5 - stamp.x) * stamp.step_across;
    columns[x] = tap_at(place, stamp.values.width, stamp.is_smooth);
  }
  stretched.begin_band(columns, width);
  for (int32_t y = stamp.top; y < stamp.bottom; ++y) {
    const Tap down =
        tap_at((y + 0.5 - stamp.y) * stamp.step_down, stamp.values.height, stamp.is_smooth);
    stamp_values(stretched.row(down), stamp, width, out.channels, pixel_of(out, y, stamp.left));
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
