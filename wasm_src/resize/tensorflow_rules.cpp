// TensorFlow's samples, in its own float32 steps.
#include <cmath>

#include "rules.h"

namespace pixlift {
namespace {

enum Sampling { kHalfPixel, kAlignCorners, kAsymmetric };

float position_of(const Axis& axis, int32_t i, Sampling sampling) {
  const int32_t ends = sampling == kAlignCorners && axis.new_length > 1;
  const float step = static_cast<float>(axis.old_length - ends) / (axis.new_length - ends);
  return (static_cast<float>(axis.start + i) + (sampling == kHalfPixel ? 0.5f : 0)) * step;
}

template <Sampling kSampling>
void nearest_taps(const Axis& axis, Tap* taps) {
  for (int32_t i = 0; i < axis.count; ++i) {
    const int32_t index =
        clamped(axis, position_of(axis, i, kSampling) + (kSampling == kAlignCorners ? 0.5 : 0));
    taps[i] = {index, index, 0};
  }
}

template <Sampling kSampling>
void pairs(const Axis& axis, Tap* taps) {
  for (int32_t i = 0; i < axis.count; ++i) {
    const float position = position_of(axis, i, kSampling) - (kSampling == kHalfPixel ? 0.5f : 0);
    const float below = std::floor(position);
    const int32_t low = clamped(axis, below), high = clamped(axis, std::ceil(position));
    taps[i] = {low, high, high > low ? position - below : 0};  // which is the same sample
  }
}

constexpr Rule kRules[] = {
    {"tensorflow nearest half_pixel", nearest_taps<kHalfPixel>, nullptr, nullptr},
    {"tensorflow nearest align_corners", nearest_taps<kAlignCorners>, nullptr, nullptr},
    {"tensorflow nearest asymmetric", nearest_taps<kAsymmetric>, nullptr, nullptr},
    {"tensorflow pairs half_pixel", pairs<kHalfPixel>, nullptr, nullptr},
    {"tensorflow pairs align_corners", pairs<kAlignCorners>, nullptr, nullptr},
    {"tensorflow pairs asymmetric", pairs<kAsymmetric>, nullptr, nullptr}};

}  // namespace

std::span<const Rule> tensorflow_rules() { return kRules; }

}  // namespace pixlift
