// Copying pixels from one layout to another.
#pragma once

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

}  // namespace pixlift
