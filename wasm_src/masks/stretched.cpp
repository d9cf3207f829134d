#include "stretched.h"

namespace pixlift {
namespace {

template <typename T>
PIXLIFT_LOOP void read_floats(const uint8_t* from, int32_t stride, int32_t count, float* out) {
  int32_t x = 0;
  for (; stride == sizeof(T) && x + 8 <= count; x += 4) {
    wasm_v128_store(out + x, load_four<T>(from + x * sizeof(T)));
  }
  for (; x < count; ++x) out[x] = load<T>(from + x * stride);
}

v128_t gather(const float* values, __i32x4 at) {
  return wasm_f32x4_make(values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
}

}  // namespace

Stretched::Stretched(Arena& arena, const View& masks, int32_t widest)
    : pitch((widest + 7) / 8 * 8),
      masks_(masks),
      fours_(arena.take<Four>(pitch / 4)),
      inputs_(arena.take<float>(masks.width + 3)),
      lines_{arena.take<float>(int64_t{pitch} * masks.channels),
             arena.take<float>(int64_t{pitch} * masks.channels)} {}

void Stretched::begin_band(const Tap* columns, int32_t count) {
  held_[0] = held_[1] = -1;
  four_count_ = (count + 7) / 8 * 2;
  used_ = {masks_.width, 0};
  for (int32_t i = 0; i < four_count_; ++i) {
    __i32x4 low, high;
    __f32x4 t;
    int32_t first = masks_.width, last = 0;
    for (int32_t lane = 0; lane < 4; ++lane) {
      const Tap& tap = columns[std::min(4 * i + lane, count - 1)];
      const int32_t left = std::clamp(tap.low, 0, masks_.width - 1);
      const int32_t right = std::clamp(tap.high, left, masks_.width - 1);
      low[lane] = left;
      high[lane] = right;
      t[lane] = tap.t;
      first = std::min(first, left);
      last = std::max(last, right);
    }
    used_ = {std::min(used_.begin, first), std::max(used_.end, last + 1)};
    if (last - first < 4) {
      const auto swizzle = [&](__i32x4 ends) { return (ends - first) * 0x04040404 + 0x03020100; };
      fours_[i] = {swizzle(low), swizzle(high), 1.0f - t, t, first};
    } else {
      fours_[i] = {low, high, 1.0f - t, t, -1};
    }
  }
}

PIXLIFT_LOOP void Stretched::stretch_across(int32_t y, float* out) {
  const auto read = masks_.item_size == 1 ? read_floats<uint8_t> : read_floats<float>;
  const uint8_t* const first = row_of(masks_, y) + used_.begin * masks_.pixel_stride;
  const float* const inputs = inputs_;
  const Four *const fours = fours_, *const end = fours + four_count_;
  for (int32_t c = 0; c < masks_.channels; ++c) {
    read(first + c * masks_.channel_stride, masks_.pixel_stride, used_.length(),
         inputs_ + used_.begin);
    float* line = out + c * pitch;
    for (const Four* four = fours; four != end; ++four, line += 4) {
      if (four->first < 0) {
        wasm_v128_store(
            line, mix(gather(inputs, four->low), four->rest, gather(inputs, four->high), four->t));
        continue;
      }
      const v128_t near = wasm_v128_load(inputs + four->first);
      wasm_v128_store(line, mix(wasm_i8x16_swizzle(near, four->low), four->rest,
                                wasm_i8x16_swizzle(near, four->high), four->t));
    }
  }
}

Stretched::Row Stretched::row(Tap down) {
  const int32_t low = std::clamp(down.low, 0, masks_.height - 1);
  const int32_t high = std::clamp(down.high, low, masks_.height - 1);
  const auto line = [&](int32_t y, int32_t other) {
    const int32_t place = held_[0] == y ? 0 : held_[1] == y || held_[0] == other;
    if (held_[place] != y) stretch_across(held_[place] = y, lines_[place]);
    return lines_[place];
  };
  return {line(low, high), line(high, low), wasm_f32x4_splat(1 - down.t), wasm_f32x4_splat(down.t)};
}

}  // namespace pixlift
