// TensorFlow's bilinear resize, which samples as its crops do, at other positions.
#include <algorithm>

#include "sampler.h"

using namespace pixlift;

int32_t pixlift_lerp(const View* image, const Tap* rows, int32_t height, const Tap* columns,
                     int32_t width, float* out, uint8_t* workspace) {
  static_assert(Sampler::kScratchSize <= kWorkspaceSize);
  Sampler sampler(*image, false, workspace);
  if (!sampler.supported()) return 0;
  const int32_t most = Sampler::kMaxValues / image->channels;
  for (int32_t left = 0; left < width; left += most) {
    sampler.select(sampler.describe(columns + left, std::min(most, width - left)));
    for (int32_t y = 0; y < height; ++y) {
      sampler.bilinear(row_of(*image, rows[y].low), row_of(*image, rows[y].high), rows[y].t,
                       out + (y * width + left) * image->channels);
    }
  }
  return 1;
}
