// From places to pixels.
#pragma once

#include "places.h"

namespace pixlift {

// What a warp reads: the part of an image that it covers, and what is outside the image.
struct Patch {
  View view;  // packed, of uint8 or float32
  int32_t top, left;
  int32_t image_height, image_width;
  int32_t border;
  const uint8_t* fill;
};

// Writes `count` pixels, `stride` bytes apart, and may spill over the next 64 bytes. Three channels
// of uint8 have a stride of 4, and all others have no gaps.
using Sampler = void (*)(const Patch&, const Places&, int32_t count, uint8_t* out, int32_t stride);

Sampler sampler_for(const View& image, int32_t taps);

}  // namespace pixlift
