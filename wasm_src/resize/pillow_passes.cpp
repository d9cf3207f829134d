#include "pillow_passes.h"

#include <cmath>
#include <cstdlib>

namespace pixlift {

void FixedFilter::open(Arena& arena) {
  int32_t longest = 1;
  for (int32_t i = 0; i < axis_.count; ++i) {
    const Span window = rule_.window(axis_, axis_.start + i);
    longest = std::max(longest, window.length() + (even_ ? window.begin % 2 : 0));
  }
  pairs = (longest + 1) / 2;
  windows = arena.take<FixedWindow>(axis_.count);
  weights_ = arena.take<int16_t>(int64_t{4} * pairs * axis_.count);
  double* const exact = arena.take<double>(longest);
  if (arena.full()) return;
  std::fill_n(weights_, 4 * pairs * axis_.count, 0);
  for (int32_t i = 0; i < axis_.count; ++i) {
    const Span window = rule_.window(axis_, axis_.start + i);
    rule_.weights(axis_, axis_.start + i, window, exact);
    split(i, window, exact);
  }
}

PIXLIFT_LOOP void FixedFilter::split(int32_t i, Span window, const double* exact) {
  const double one = 1 << bits_;
  const auto fixed = [&](double weight) {
    const double scaled = weight * one;
    return static_cast<int32_t>(scaled + std::copysign(0.5, scaled)) * (1 << (kWeightBits - bits_));
  };
  const int32_t skip = even_ ? window.begin % 2 : 0, length = window.length();
  double largest = 0;
  for (int32_t k = 0; k < length; ++k) largest = std::max(largest, std::abs(exact[k]));
  int32_t shift = 0;
  for (int32_t weight = fixed(largest); weight >= INT16_MAX; weight >>= 1) ++shift;

  const int32_t unit = 1 << shift;
  int16_t* const tops = weights_ + 4 * pairs * i + skip;
  int32_t below = 0, above = 0, used = 1;
  for (int32_t k = 0; k < length; ++k) {
    const int32_t weight = fixed(exact[k]), top = (weight + unit / 2) >> shift;
    const int32_t remainder = weight - top * unit;
    tops[k] = top;
    tops[2 * pairs + k] = remainder;
    below += std::min(remainder, 0);
    above += std::max(remainder, 0);
    if (weight != 0) used = k + 1;
  }
  constexpr int32_t kHalf = 1 << (kWeightBits - 1);
  const int32_t least = (kHalf + 255 * below) >> shift, rest = kHalf - least * unit;
  const int32_t safe = (1 << kWeightBits) - 1 - (rest + 255 * above);
  windows[i] = {window.begin - skip, skip + used, least, unit, safe, rest};
}

Rows* pillow_passes(Arena& arena, Rows& input, const Resize& resize) {
  const Job& job = resize.job;
  const int32_t channels = input.view.channels;
  if (input.view.item_size != 1 || channels == 2 || channels > 4 || !resize.down.window ||
      !resize.across.window || job.weight_bits < 1 || job.weight_bits > kWeightBits ||
      (job.premultiply && channels != 4)) {
    return nullptr;
  }
  input.expect_every_row();
  // An axis that keeps its length has no pass.
  const bool goes_down = &resize.down != &kUnchanged, goes_across = &resize.across != &kUnchanged;
  Rows* rows = &region(arena, input, goes_down ? Span{0, input.view.height} : outputs_of(job.rows),
                       goes_across ? Span{0, input.view.width} : outputs_of(job.columns));
  if (job.premultiply) rows = &premultiplied(arena, *rows);
  if (goes_down && job.down_first) rows = &pass_down(arena, *rows, resize);
  if (goes_across) rows = &pass_across(arena, *rows, resize);
  if (goes_down && !job.down_first) rows = &pass_down(arena, *rows, resize);
  return job.premultiply ? &unpremultiplied(arena, *rows) : rows;
}

}  // namespace pixlift
