// The steps that resize. Each takes packed rows, and gives the outputs of its axes, counted from 0.
#pragma once

#include "rules.h"

namespace pixlift {

// A job whose numbers have been looked up and checked.
struct Resize {
  const Job& job;
  const Rule &down, &across;
  int64_t budget;  // the bytes that a step may spend on holding its input's rows
};

// Each gives null if it does not have the input's dtype or channels, or the kind of rule.
Rows* nearest(Arena&, Rows& input, const Resize&);
Rows* tensorflow_bilinear(Arena&, Rows& input, const Resize&);
Rows* opencv_bilinear(Arena&, Rows& input, const Resize&);
Rows* pillow_passes(Arena&, Rows& input, const Resize&);
Rows* torchvision_passes(Arena&, Rows& input, const Resize&);
Rows* float_sums(Arena&, Rows& input, const Resize&);
Rows* unrounded_sums(Arena&, Rows& input, const Resize&);

// What becomes of an image's colours on their way into a batch.
struct Colours {
  const float* background;  // or null
  bool grey;
  uint8_t pad[12];  // the pixel outside the image
};

// The rows of a job's result, or null if it is refused. Without `colours`, the image is taken as it
// is, and the job may not overhang it. With a `warp`, the job's input is the result of that.
Rows* resized_rows(Arena&, const Image&, const Job&, const Colours* colours, const Warp* warp);

// A step whose outputs each lie between two rows and two columns of its input.
class BetweenTaps : public MadeRows {
 public:
  BetweenTaps(const View& shape, Rows& input, const Resize& resize)
      : MadeRows(packed(shape, resize.job.rows.count, resize.job.columns.count), 1),
        input_(input),
        resize_(resize) {}

  static bool suits(const Resize& resize) { return resize.down.taps && resize.across.taps; }

 protected:
  // Fills the taps, with byte offsets across, and opens the input.
  void place_taps(Arena& arena, int32_t depth) {
    down_ = arena.take<Tap>(view.height);
    across_ = arena.take<Tap>(view.width);
    if (arena.full()) return input_.open(arena, depth, {0, input_.view.width});
    resize_.down.taps(resize_.job.rows, down_);
    resize_.across.taps(resize_.job.columns, across_);
    const Span columns{across_[0].low, across_[view.width - 1].high + 1};
    for (Tap& tap : std::span(across_, view.width)) {
      tap.low *= input_.view.pixel_stride;
      tap.high *= input_.view.pixel_stride;
    }
    input_.open(arena, depth, columns);
  }

  // The pixel of the input's row y at each tap's low end.
  void copy_pixels(int32_t y, uint8_t* out);

  Rows& input_;
  Tap *down_ = nullptr, *across_ = nullptr;

 private:
  const Resize resize_;
};

}  // namespace pixlift
