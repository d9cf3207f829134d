#pragma once

#include <cmath>
#include <span>

#include "stretched.h"

namespace pixlift {

// Which masks may be the greatest in eight columns. The others need not be sampled there.
class Candidates {
 public:
  Candidates(Arena& arena, int32_t pitch, int32_t channels)
      : pitch_(pitch),
        channels_(channels),
        lists_(arena.take<int32_t>(int64_t{pitch} / 8 * (channels + 1))) {}

  // For one row, which is not worth a search.
  void take_all() {
    for (int32_t c = 0; c < channels_; ++c) lists_[c + 1] = c;
    lists_[0] = channels_;
    step_ = 0;
  }

  // For all rows between the same two of the masks. A sample lies between its two ends, give or
  // take rounding, so a mask is out if both of its ends are well below both of another's.
  PIXLIFT_LOOP void search(const Stretched::Row row, int32_t count) {
    const int32_t pitch = pitch_, channels = channels_;
    step_ = channels + 1;
    int32_t* list = lists_;
    for (int32_t x = 0; x < count; x += 8, list += channels + 1) {
      const v128_t floors[] = {floor_at(row, x), floor_at(row, x + 4)};
      int32_t found = 0;
      for (int32_t c = 0, at = x; c < channels; ++c, at += pitch) {
        const auto is_out = [&](int32_t half) {
          const v128_t most = wasm_f32x4_pmax(wasm_v128_load(row.above + at + 4 * half),
                                              wasm_v128_load(row.below + at + 4 * half));
          return wasm_f32x4_lt(most, floors[half]);
        };
        list[found + 1] = c;
        found += wasm_i32x4_bitmask(wasm_v128_and(is_out(0), is_out(1))) != 15;
      }
      list[0] = found;
    }
  }

  // In order, and at least one.
  std::span<const int32_t> at(int32_t x) const {
    const int32_t* const list = lists_ + x / 8 * step_;
    return {list + 1, list + 1 + list[0]};
  }

 private:
  // What the greatest is sure to be above. If any value is not finite, nothing is below this.
  v128_t floor_at(const Stretched::Row& row, int32_t x) const {
    __f32x4 floor = wasm_f32x4_const_splat(-INFINITY), size = wasm_f32x4_const_splat(1e-30f);
    for (int32_t at = x, end = channels_ * pitch_; at < end; at += pitch_) {
      const v128_t above = wasm_v128_load(row.above + at), below = wasm_v128_load(row.below + at);
      floor = wasm_f32x4_pmax(floor, wasm_f32x4_pmin(above, below));
      size += __f32x4(wasm_f32x4_add(wasm_f32x4_abs(above), wasm_f32x4_abs(below)));
    }
    return floor - size * 1e-6f;
  }

  const int32_t pitch_, channels_;
  int32_t* const lists_;  // each is a count, and then so many masks
  int32_t step_ = 0;
};

}  // namespace pixlift
