// Masks at another size. Each sample is `a * (1 - t) + b * t`, across and then down.
#pragma once

#include "../rows/rows.h"

namespace pixlift {

// Gives the rows of a band of columns at a time. Of the masks' own rows it keeps two, stretched
// across, which many rows of an enlargement share.
class Stretched {
 public:
  // One output row, whose values are worked out as they are asked for.
  struct Row {
    const float *above, *below;  // for each channel, `pitch` values
    v128_t rest, t;

    v128_t four(int32_t at) const {
      return mix(wasm_v128_load(above + at), rest, wasm_v128_load(below + at), t);
    }
  };

  // A band has at most `widest` columns. Check the arena before anything else is called.
  Stretched(Arena& arena, const View& masks, int32_t widest);

  void begin_band(const Tap* columns, int32_t count);
  Row row(Tap down);

  const int32_t pitch;  // a multiple of eight; the band's last column fills up its last eight

 private:
  // The taps of four outputs. If they lie among the four inputs from `first` on, the ends are
  // swizzles of those. Otherwise `first` is -1, and the ends are columns.
  struct Four {
    v128_t low, high, rest, t;
    int32_t first;
  };

  void stretch_across(int32_t y, float* out);

  const View masks_;
  Four* const fours_;
  float* const inputs_;  // of one row and one channel
  float* lines_[2];
  int32_t held_[2] = {};
  int32_t four_count_ = 0;
  Span used_{};
};

}  // namespace pixlift
