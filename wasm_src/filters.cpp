// Pillow's weights, in its own float64 steps. pixlift.geometry.filters states the same rules.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "simd.h"

namespace pixlift {
namespace {

double sinc(double x) {
  const double angle = x * std::numbers::pi;
  return x == 0 ? 1 : std::sin(angle) / angle;
}

double box(double x) { return x > -0.5 && x <= 0.5; }

double triangle(double x) { return std::max(1 - std::abs(x), 0.0); }

double hamming(double x) {
  if (x == 0) return 1;
  return std::abs(x) < 1 ? sinc(x) * (0.54f + 0.46f * std::cos(x * std::numbers::pi)) : 0;
}

double cubic(double signed_x) {
  const double x = std::abs(signed_x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

double lanczos(double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; }

void fill_weights(double (*kernel)(double), double scale, int32_t start, int32_t count,
                  const int32_t* first, const int32_t* length, int32_t taps, double* scratch,
                  int32_t* weights) {
  const double squeeze = 1 / std::max(scale, 1.0);
  for (int32_t i = 0; i < count; ++i, weights += taps) {
    const double centre = (start + i + 0.5) * scale;
    double total = 0;
    for (int32_t k = 0; k < length[i]; ++k) {
      total += scratch[k] = kernel((first[i] + k - centre + 0.5) * squeeze);
    }
    for (int32_t k = 0; k < taps; ++k) {
      const double scaled =
          k < length[i] ? scratch[k] / (total == 0 ? 1 : total) * (1 << kWeightBits) : 0;
      weights[k] = static_cast<int32_t>(scaled + std::copysign(0.5, scaled));
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

// A function for each filter, so that no list of numbers has to be kept equal to Python's.
#define PIXLIFT_DEFINE_FILTER(name, kernel)                                           \
  PIXLIFT_FILTER(name) {                                                              \
    fill_weights(kernel, scale, start, count, first, length, taps, scratch, weights); \
  }

PIXLIFT_DEFINE_FILTER(box, box)
PIXLIFT_DEFINE_FILTER(bilinear, triangle)
PIXLIFT_DEFINE_FILTER(hamming, hamming)
PIXLIFT_DEFINE_FILTER(bicubic, cubic)
PIXLIFT_DEFINE_FILTER(lanczos, lanczos)
