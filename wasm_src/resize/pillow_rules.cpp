// Pillow's samples and weights, in its own float64 steps. torchvision has its filters too.
#include <cmath>
#include <numbers>

#include "rules.h"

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

double scale_of(const Axis& axis) { return 1.0 * axis.old_length / axis.new_length; }

// Pillow adds its step again and again, and the rounding errors add up with it.
void nearest_taps(const Axis& axis, Tap* taps) {
  const double step = scale_of(axis);
  double position = step * 0.5;
  for (int32_t i = -axis.start; i < axis.count; ++i, position += step) {
    if (i >= 0) taps[i] = {clamped(axis, position), clamped(axis, position), 0};
  }
}

// A filter reaches kWidth / 2 either way. Its scale and its centres are rounded to Real.
template <double (*kKernel)(double), int32_t kWidth, typename Real = double>
constexpr Rule filter(const char* name) {
  const auto window = [](const Axis& axis, int32_t i) {
    const double scale = Real(scale_of(axis)), centre = Real((i + 0.5) * scale);
    const double reach = kWidth / 2.0 * std::max(scale, 1.0);
    return Span{std::max(static_cast<int32_t>(centre - reach + 0.5), 0),
                std::min(static_cast<int32_t>(centre + reach + 0.5), axis.old_length)};
  };
  const auto weights = [](const Axis& axis, int32_t i, Span inputs, double* out) {
    const double scale = Real(scale_of(axis)), centre = Real((i + 0.5) * scale);
    const double squeeze = 1 / std::max(scale, 1.0);
    double total = 0;
    for (int32_t k = 0; k < inputs.length(); ++k) {
      total += out[k] = kKernel((inputs.begin + k - centre + 0.5) * squeeze);
    }
    for (int32_t k = 0; k < inputs.length() && total != 0; ++k) out[k] /= total;
  };
  return {name, nullptr, window, weights};
}

constexpr Rule kRules[] = {{"pillow nearest", nearest_taps, nullptr, nullptr},
                           filter<box, 1>("pillow box"),
                           filter<triangle, 2>("pillow bilinear"),
                           filter<hamming, 2>("pillow hamming"),
                           filter<cubic, 4>("pillow bicubic"),
                           filter<lanczos, 6>("pillow lanczos"),
                           filter<triangle, 2, float>("torchvision float bilinear"),
                           filter<cubic, 4, float>("torchvision float bicubic"),
                           filter<lanczos, 6, float>("torchvision float lanczos")};

}  // namespace

std::span<const Rule> pillow_rules() { return kRules; }

}  // namespace pixlift
