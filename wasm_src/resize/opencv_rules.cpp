// OpenCV's samples, in its own steps.
#include <cmath>

#include "rules.h"

namespace pixlift {
namespace {

double step_of(const Axis& axis) { return 1 / (1.0 * axis.new_length / axis.old_length); }

Tap nearest_tap(const Axis& axis, int32_t i) {
  const int32_t index = clamped(axis, i * step_of(axis));
  return {index, index, 0};
}

// Down the image OpenCV keeps t beyond the edges, which changes its rounding.
Tap tap_down(const Axis& axis, int32_t i) {
  const float position = (i + 0.5) * step_of(axis) - 0.5, below = std::floor(position);
  return {clamped(axis, below), clamped(axis, below + 1), position - below};
}

Tap tap_across(const Axis& axis, int32_t i) {
  const Tap tap = tap_down(axis, i);
  return {tap.low, tap.high, tap.high > tap.low ? tap.t : 0};
}

// INTER_AREA when either axis grows: only outputs that straddle two inputs are blended.
Tap growing_area_tap(const Axis& axis, int32_t i) {
  const double below = std::floor(i * step_of(axis));
  const float overhang =
      std::max<float>(i + 1 - (below + 1) * (1.0 * axis.new_length / axis.old_length), 0);
  return {clamped(axis, below), clamped(axis, below + 1), overhang - std::floor(overhang)};
}

template <Tap (*kTap)(const Axis&, int32_t)>
constexpr Rule rule_of(const char* name) {
  return {name,
          [](const Axis& axis, Tap* taps) {
            for (int32_t i = 0; i < axis.count; ++i) taps[i] = kTap(axis, axis.start + i);
          },
          [](const Axis& axis, int32_t i) {
            const Tap tap = kTap(axis, i);
            return Span{tap.low, tap.high + 1};
          },
          [](const Axis& axis, int32_t i, Span window, double* weights) {
            const bool has_two = window.length() == 2;
            const double t = has_two ? kTap(axis, i).t : 0;
            weights[0] = 1 - t;
            if (has_two) weights[1] = t;
          }};
}

// For float32, OpenCV's own builds call on Intel's IPP, whose positions are float64.
double float_position(const Axis& axis, int32_t i) {
  return std::clamp<double>((i + 0.5) * step_of(axis) - 0.5, 0, axis.old_length - 1);
}

Span float_window(const Axis& axis, int32_t i) {
  const int32_t low = float_position(axis, i);
  return {low, std::min(low + 2, axis.old_length)};
}

void float_weights(const Axis& axis, int32_t i, Span window, double* weights) {
  const double t = float_position(axis, i) - window.begin;
  weights[0] = 1 - t;
  if (window.length() == 2) weights[1] = t;
}

// Edges are in units of 1 / new_length, and so exact.
Span area_window(const Axis& axis, int32_t i) {
  const int64_t start = int64_t{i} * axis.old_length, end = start + axis.old_length;
  return {static_cast<int32_t>(start / axis.new_length),
          static_cast<int32_t>((end + axis.new_length - 1) / axis.new_length)};
}

void area_weights(const Axis& axis, int32_t i, Span window, double* weights) {
  const int64_t start = int64_t{i} * axis.old_length, end = start + axis.old_length;
  const auto edge = [&](int64_t input) { return std::clamp(input * axis.new_length, start, end); };
  for (int32_t k = window.begin; k < window.end; ++k) {
    *weights++ = static_cast<double>(edge(k + 1) - edge(k)) / axis.old_length;
  }
}

double cubic_position(const Axis& axis, int32_t i) { return (i + 0.5) * step_of(axis) - 0.5; }

Span cubic_window(const Axis& axis, int32_t i) {
  const double below = std::floor(cubic_position(axis, i));
  return {clamped(axis, below - 1), clamped(axis, below + 2) + 1};
}

// Four taps of Keys' kernel with a = -0.75. One beyond an edge adds its weight to the edge.
void cubic_weights(const Axis& axis, int32_t i, Span window, double* weights) {
  const double position = cubic_position(axis, i);
  std::fill_n(weights, window.length(), 0.0);
  for (int32_t k = -1; k < 3; ++k) {
    const double tap = std::floor(position) + k, x = std::abs(tap - position);
    weights[clamped(axis, tap) - window.begin] +=
        x < 1 ? (1.25 * x - 2.25) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.75;
  }
}

constexpr Rule kRules[] = {rule_of<nearest_tap>("opencv nearest"),
                           rule_of<tap_down>("opencv pairs down"),
                           rule_of<tap_across>("opencv pairs"),
                           rule_of<growing_area_tap>("opencv growing area"),
                           {"opencv float pairs", nullptr, float_window, float_weights},
                           {"opencv area", nullptr, area_window, area_weights},
                           {"opencv cubic", nullptr, cubic_window, cubic_weights}};

}  // namespace

std::span<const Rule> opencv_rules() { return kRules; }

}  // namespace pixlift
