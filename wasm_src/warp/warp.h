#pragma once

#include "../rows/rows.h"

namespace pixlift {

// The result of a warp of packed rows, or null if its taps are not 1, 2 or 4. `fill` is a pixel.
Rows* warped(Arena& arena, Rows& input, const Warp& warp, int32_t height, int32_t width,
             const uint8_t* fill);

}  // namespace pixlift
