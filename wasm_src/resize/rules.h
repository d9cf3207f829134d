// Where each library's samples fall along an axis. pixlift.geometry.like states the same rules,
// under the same names.
#pragma once

#include <algorithm>
#include <span>

#include "../rows/rows.h"

namespace pixlift {

// A rule has `taps`, or else the other two. All inputs are inside the axis, and none is before
// that of an earlier output.
struct Rule {
  const char* name;
  // Fills one for each of the axis's outputs, in which `high` is `low` or the next.
  void (*taps)(const Axis&, Tap*);
  // The inputs of output i, which is counted from the start of the whole axis, and their weights.
  Span (*window)(const Axis&, int32_t i);
  void (*weights)(const Axis&, int32_t i, Span window, double* out);
};

std::span<const Rule> pillow_rules();
std::span<const Rule> opencv_rules();
std::span<const Rule> tensorflow_rules();

// Of an axis that keeps its length.
extern const Rule kUnchanged;

// Null if there is none.
const Rule* rule_numbered(int32_t number);

// Whether its rule may be asked about it, when its input starts at `corner` of an image.
bool is_sound(const Axis& axis, int32_t corner);

inline Span outputs_of(const Axis& axis) { return {axis.start, axis.start + axis.count}; }

inline int32_t clamped(const Axis& axis, double index) {
  return static_cast<int32_t>(std::clamp<double>(index, 0, axis.old_length - 1));
}

// The most inputs that any of the axis's outputs takes.
inline int32_t longest_window(const Rule& rule, const Axis& axis) {
  int32_t longest = 1;
  for (int32_t i = axis.start; i < axis.start + axis.count; ++i) {
    const Span window = rule.window(axis, i);
    longest = std::max(longest, window.length());
  }
  return longest;
}

inline Span inputs_of_windows(const Rule& rule, const Axis& axis) {
  return {rule.window(axis, axis.start).begin, rule.window(axis, axis.start + axis.count - 1).end};
}

}  // namespace pixlift
