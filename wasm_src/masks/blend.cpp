// One picture over another, through a mask that is stretched as it is used.
#include "../pixels/repack.h"
#include "stretched.h"

namespace pixlift {
namespace {

// The foreground's share of four pixels, from 0 to 1. NaN is 0.
v128_t shares(const Stretched::Row& row, int32_t x, v128_t gain) {
  const v128_t values = wasm_f32x4_pmax(wasm_f32x4_const_splat(0), row.four(x));
  return wasm_f32x4_pmin(wasm_f32x4_mul(values, gain), wasm_f32x4_const_splat(1));
}

// Gives each byte of a row its pixel's share, in 32767ths. Eight pixels fill a vector for each
// channel, by the swizzles in `spread`.
PIXLIFT_LOOP void weigh_bytes(const Stretched::Row row, float gain, const View& shape,
                              const v128_t* spread, v128_t* weights) {
  const v128_t gains = wasm_f32x4_splat(gain), rounder = wasm_f32x4_const_splat(kRounder);
  const auto four = [&](int32_t x) {
    const v128_t scaled = wasm_f32x4_mul(shares(row, x, gains), wasm_f32x4_const_splat(32767));
    return wasm_i32x4_sub(wasm_f32x4_add(scaled, rounder), rounder);
  };
  const int32_t width = shape.width, channels = shape.channels;
  for (int32_t x = 0; x < width; x += 8) {
    const v128_t eight = wasm_i16x8_narrow_i32x4(four(x), four(x + 4));
    for (int32_t c = 0; c < channels; ++c) *weights++ = wasm_i8x16_swizzle(eight, spread[c]);
  }
}

PIXLIFT_LOOP void mix_bytes(const uint8_t* front, const uint8_t* back, const int16_t* weights,
                            int32_t count, uint8_t* out) {
  const auto eight = [&](int32_t at) {
    const v128_t under = wasm_u16x8_load8x8(back + at);
    const v128_t step = wasm_i16x8_sub(wasm_u16x8_load8x8(front + at), under);
    return wasm_i16x8_add(under, wasm_i16x8_q15mulr_sat(step, wasm_v128_load(weights + at)));
  };
  int32_t at = 0;
  for (; at + 16 <= count; at += 16) {
    wasm_v128_store(out + at, wasm_u8x16_narrow_i16x8(eight(at), eight(at + 8)));
  }
  for (; at < count; ++at)
    out[at] = back[at] + (((front[at] - back[at]) * weights[at] + (1 << 14)) >> 15);
}

PIXLIFT_LOOP void mix_floats(const uint8_t* front, const uint8_t* back, const Stretched::Row row,
                             float gain, const View& shape, uint8_t* out) {
  float four[4];
  for (int32_t x = 0, at = 0; x < shape.width; ++x) {
    if (x % 4 == 0) wasm_v128_store(four, shares(row, x, wasm_f32x4_splat(gain)));
    const float share = four[x % 4];
    for (int32_t c = 0; c < shape.channels; ++c, at += 4) {
      const float value = load<float>(front + at) * share + load<float>(back + at) * (1 - share);
      std::memcpy(out + at, &value, 4);
    }
  }
}

// An array's rows with no gaps, each good until the next.
class DenseRows {
 public:
  DenseRows(Arena& arena, const View& array) : array_(array), copy_(packed(array, 1, array.width)) {
    copy_.data = has_dense_rows(array) ? nullptr : arena.take<uint8_t>(row_extent(copy_));
  }

  const uint8_t* row(int32_t y) const {
    if (!copy_.data) return row_of(array_, y);
    repack(part_of(array_, row_of(array_, y), 1, {0, array_.width}), copy_);
    return copy_.data;
  }

 private:
  const View& array_;
  View copy_;
};

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_blend(const View* front, const View* back, const View* mask, const Tap* rows,
                      const Tap* columns, float gain, uint8_t* out, uint8_t* scratch,
                      int32_t size) {
  Arena arena(scratch, size);
  const int32_t channels = front->channels, row_bytes = front->width * channels * front->item_size;
  Stretched stretched(arena, *mask, front->width);
  const DenseRows over(arena, *front), under(arena, *back);
  int16_t* const spread = arena.take<int16_t>(int64_t{8} * channels);
  int16_t* const weights = arena.take<int16_t>(int64_t{stretched.pitch} * channels);
  if (arena.full()) return arena.needed();
  for (int32_t i = 0; i < 8 * channels; ++i) spread[i] = i / channels * 0x0202 + 0x0100;
  stretched.begin_band(columns, front->width);
  for (int32_t y = 0; y < front->height; ++y, out += row_bytes) {
    const Stretched::Row row = stretched.row(rows[y]);
    if (front->item_size == 4) {
      mix_floats(over.row(y), under.row(y), row, gain, *front, out);
      continue;
    }
    weigh_bytes(row, gain, *front, reinterpret_cast<v128_t*>(spread),
                reinterpret_cast<v128_t*>(weights));
    mix_bytes(over.row(y), under.row(y), weights, row_bytes, out);
  }
  return arena.needed();
}
