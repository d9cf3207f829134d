// Copying pixels from one layout to another.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "../simd.h"

namespace pixlift {

inline bool is_transposed(const View& view) {
  return view.height > 1 && view.width > 1 &&
         std::abs(view.pixel_stride) > std::abs(view.row_stride);
}

// The two have one height, width and item size, and any strides. `to` keeps the first channels,
// and any that `from` lacks has all of its bits set.
void repack(View from, View to);

// Where four pixels of bytes, `step` apart, lie in the one vector that is loaded for them. It
// starts at the first of them, and runs on in their direction.
class FourPixels {
 public:
  FourPixels(int32_t step, int32_t channel_step, int32_t channels)
      : step_(step), channel_step_(channel_step), reach_((channels - 1) * channel_step) {}

  bool fit() const { return step_ != 0 && 3 * int64_t{std::abs(step_)} + std::abs(reach_) < 16; }

  // From the first pixel's address to the vector's.
  int32_t start() const { return step_ > 0 ? std::min(reach_, 0) : std::max(reach_, 0) - 15; }

  int32_t index(int32_t pixel, int32_t c) const {
    return pixel * step_ + c * channel_step_ - start();
  }

  // How many of a line of pixels can be loaded by fours, without reading past the last.
  int32_t covered(int32_t length) const {
    const int32_t more = (14 - std::abs(reach_) + std::abs(step_)) / std::abs(step_);
    return std::max(length - more + 3, 0) / 4 * 4;
  }

 private:
  const int32_t step_, channel_step_, reach_;
};

// How many of a row's pixels can be stored by fours, as whole vectors that spill into the next.
inline int32_t covered_by_stores(const View& to) {
  return FourPixels(to.channels, 1, to.channels).covered(to.width);
}

struct Size {
  int32_t height, width;
};

// Of a transposed `from`, copies what it can of the top left, and returns how much. `to` has up to
// four bytes to a pixel and no gaps in a row. Bytes to the right of what is done may be spoilt.
Size copy_transposed(const View& from, const View& to);

}  // namespace pixlift
