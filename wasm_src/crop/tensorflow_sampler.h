// Float32 sampling of an image along a list of columns, with TensorFlow's order of operations.
#pragma once

#include "../rows/rows.h"

namespace pixlift {

// Columns that ascend or descend. A vector load is safe for those in [wide_begin, wide_end).
struct Columns {
  const Tap* taps;
  int32_t count, wide_begin, wide_end;
};

class Sampler {
 public:
  // A row of the image.
  struct Source {
    int32_t y;
    const uint8_t* data;
  };

  using Row = void (*)(const View&, const uint8_t* row, const Tap*, int32_t count, float* out);
  // Samples `bottom` into `lower`, and in the same loop blends it with the row above into `out`.
  // That row is sampled from `top`, or if that is null, is already in `upper`.
  // It writes nothing past the last column of `out`. Where a tap has one pixel, its t is 0.
  using Fused = void (*)(const uint8_t* top, const uint8_t* bottom, const Tap*, int32_t count,
                         float t, const float* upper, float* lower, float* out);

  Sampler(const View& image, bool nearest);

  bool supported() const { return narrow_ != nullptr; }

  // Makes room for lists of up to so many columns.
  void open(Arena& arena, int32_t columns);

  Columns describe(const Tap* taps, int32_t count) const;

  // Starts on another list of columns, which must outlive its rows.
  void select(const Columns& columns);

  // Each writes one output row.
  void bilinear(Source top, Source bottom, float t, float* out);
  void nearest(Source row, float* out);

 private:
  struct Line {
    int32_t y = -1;
    float* values = nullptr;
  };

  void fill(const Line& line, const uint8_t* source, int32_t begin, int32_t end) const;
  void sample_and_blend(Source top, Source bottom, float t, int32_t begin, int32_t end,
                        float* out) const;

  const View image_;
  Row narrow_ = nullptr;
  Row wide_ = nullptr;
  Fused fused_ = nullptr;
  int32_t wide_load_ = 0;  // bytes that `wide_` reads at each tap
  Columns columns_{};
  Line top_, bottom_;  // the last two sampled rows: when enlarging, output rows share them
};

}  // namespace pixlift
