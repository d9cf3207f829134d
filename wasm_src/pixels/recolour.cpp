// A video's samples to sRGB, by the steps of pixlift.core.recolouring.
#include <algorithm>

#include "../simd.h"

namespace pixlift {
namespace {

// One value for each of four pixels, in each of three channels.
struct Channels {
  v128_t first, second, third;

  v128_t dot(const float* weights) const {
    const auto times = [&](int32_t i, v128_t values) {
      return wasm_f32x4_mul(wasm_v128_load32_splat(weights + i), values);
    };
    return wasm_f32x4_add(wasm_f32x4_add(times(0, first), times(1, second)), times(2, third));
  }
};

// Any value is safe, NaN too, which gives the first place.
v128_t places_of(v128_t values) {
  const v128_t last = wasm_f32x4_const_splat(kRecolourPlaces - 1);
  const v128_t clipped = wasm_f32x4_pmin(last, wasm_f32x4_pmax(v128_t{}, values));
  return wasm_i32x4_trunc_sat_f32x4(clipped);
}

v128_t look_up(const float* table, v128_t values) {
  const v128_t at = places_of(values);
  return wasm_f32x4_make(
      table[wasm_i32x4_extract_lane(at, 0)], table[wasm_i32x4_extract_lane(at, 1)],
      table[wasm_i32x4_extract_lane(at, 2)], table[wasm_i32x4_extract_lane(at, 3)]);
}

// Each step runs over a few columns, so that one pixel's lookups need not wait for another's.
constexpr int32_t kGroups = 16, kColumns = 4 * kGroups;

PIXLIFT_LOOP void convert(const Recolouring& how, Channels (&groups)[kGroups]) {
  for (Channels& group : groups) {
    const auto light = [&](int32_t c) {
      const v128_t offset = wasm_v128_load32_splat(how.to_places + 4 * c + 3);
      return look_up(how.light, wasm_f32x4_add(group.dot(how.to_places + 4 * c), offset));
    };
    group = {light(0), light(1), light(2)};
  }
  for (Channels& group : groups) {
    const v128_t gain = look_up(how.gain, wasm_f32x4_sqrt(group.dot(how.luminance)));
    const auto places = [&](int32_t c) {
      const v128_t square = wasm_f32x4_mul(group.dot(how.gamut + 3 * c), gain);
      return places_of(wasm_f32x4_sqrt(wasm_f32x4_pmax(v128_t{}, square)));
    };
    group = {places(0), places(1), places(2)};
  }
}

// Columns past the row's end repeat its last.
template <typename Sample>
v128_t four_samples(const uint8_t* row, int32_t stride, int32_t x, int32_t last, int32_t shift) {
  const auto at = [&](int32_t i) {
    return load<Sample>(row + (std::min(x + i, last) >> shift) * stride);
  };
  return wasm_f32x4_convert_i32x4(wasm_i32x4_make(at(0), at(1), at(2), at(3)));
}

template <typename Sample>
void recolour_row(const View& luma, const View& chroma, int32_t y, int32_t shift_down,
                  int32_t shift_across, const Recolouring& how, uint8_t* out) {
  const uint8_t *const ys = row_of(luma, y), *const us = row_of(chroma, y >> shift_down);
  const uint8_t* const vs = us + chroma.channel_stride;
  const int32_t last = luma.width - 1;
  for (int32_t start = 0; start <= last; start += kColumns) {
    Channels groups[kGroups];
    for (int32_t g = 0, x = start; g < kGroups; ++g, x += 4) {
      groups[g] = {four_samples<Sample>(ys, luma.pixel_stride, x, last, 0),
                   four_samples<Sample>(us, chroma.pixel_stride, x, last, shift_across),
                   four_samples<Sample>(vs, chroma.pixel_stride, x, last, shift_across)};
    }
    convert(how, groups);
    int32_t places[kGroups][3][4];
    std::memcpy(places, groups, sizeof places);
    for (int32_t i = 0; i < std::min(kColumns, luma.width - start); ++i) {
      for (int32_t c = 0; c < 3; ++c) *out++ = how.bytes[places[i / 4][c][i % 4]];
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_recolour(const View* luma, const View* chroma, int32_t shift_down,
                      int32_t shift_across, const Recolouring* how, uint8_t* out) {
  const auto row = luma->item_size == 1 ? recolour_row<uint8_t> : recolour_row<uint16_t>;
  for (int32_t y = 0; y < luma->height; ++y) {
    row(*luma, *chroma, y, shift_down, shift_across, *how, out + 3 * y * luma->width);
  }
}
