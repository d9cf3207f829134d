// Where a warp's outputs lie in its image, with the arithmetic of OpenCV's own kernels.
#pragma once

#include "../rows/rows.h"

namespace pixlift {

enum Border : int32_t { kConstant, kReplicate, kReflect };

// For a run of outputs along a row: the column and the row of the first tap, and the taps' weights.
struct Places {
  static constexpr int32_t kRun = 128;
  // The column of an output that is beyond a horizon. No other place is near the ends of int32.
  static constexpr int32_t kUnseen = INT32_MIN / 4 * 3;

  int32_t x[kRun], y[kRun];
  float across[4][kRun], down[4][kRun];
};

// Fills whole fours, for at most kRun columns of the row y.
void find_places(const Warp& warp, int32_t y, Span columns, Places& places);

struct Rectangle {
  Span rows, columns;
};

// A part of the image, of at least a pixel, that has every tap of these outputs.
Rectangle covered(const Warp& warp, const Rectangle& outputs, const View& image);

}  // namespace pixlift
