// The rectangle of least area round a region, in integers.
#pragma once

#include <span>

#include "../rows/rows.h"

namespace pixlift {

struct Point {
  int32_t x, y;
};

// The rectangle has a side along (dx, dy). `first` and `last` are the least and the most of
// `x dx + y dy` in it, and `top` and `bottom` those of `y dx - x dy`.
struct Calipers {
  int64_t dx, dy, first, last, top, bottom;
};

// `lines` are how far the corners of the region's pixels reach, on each line from `top` on. `room`
// is for twice as many points, and one more.
Calipers least_calipers(std::span<const Span> lines, int32_t top, Point* room);

}  // namespace pixlift
