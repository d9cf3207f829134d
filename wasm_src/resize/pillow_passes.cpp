#include "pillow_passes.h"

#include <cmath>
#include <cstdlib>

namespace pixlift {

int32_t short_bits(double largest) {
  int32_t bits = 1;
  while (bits < kWeightBits && 0.5 + largest * (2 << bits) < 1 << 15) ++bits;
  return bits;
}

void FixedFilter::open(Arena& arena) {
  int32_t longest = 1;
  for (int32_t i = 0; i < axis_.count; ++i) {
    const Span window = rule_.window(axis_, axis_.start + i);
    longest = std::max(longest, window.length() + (even_ ? window.begin % 2 : 0));
  }
  pairs = (longest + 1) / 2;
  windows = arena.take<FixedWindow>(axis_.count);
  weights_ = arena.take<int16_t>(int64_t{4} * pairs * axis_.count);
  // Short weights wait for the largest of the whole axis. Those that are not wanted share a place.
  if (is_short()) {
    longest = longest_window(rule_,
                             {axis_.rule, axis_.old_length, axis_.new_length, 0, axis_.new_length});
  }
  double* const exact = arena.take<double>(int64_t{longest} * (is_short() ? axis_.count + 1 : 1));
  if (arena.full()) return;
  std::fill_n(weights_, 4 * pairs * axis_.count, 0);
  if (is_short()) return fill_short(exact, longest);
  for (int32_t i = 0; i < axis_.count; ++i) {
    const Span window = rule_.window(axis_, axis_.start + i);
    rule_.weights(axis_, axis_.start + i, window, exact);
    split(i, window, exact);
  }
}

PIXLIFT_LOOP void FixedFilter::fill_short(double* exact, int32_t longest) {
  double largest = 0;
  for (int32_t i = 0; i < axis_.new_length; ++i) {
    const Span window = rule_.window(axis_, i);
    double* const own = exact + longest * std::min<uint32_t>(i - axis_.start, axis_.count);
    rule_.weights(axis_, i, window, own);
    for (int32_t k = 0; k < window.length(); ++k) largest = own[k] > largest ? own[k] : largest;
  }
  shift = short_bits(largest);
  for (int32_t i = 0; i < axis_.count; ++i) {
    const Span window = rule_.window(axis_, axis_.start + i);
    const int32_t skip = even_ ? window.begin % 2 : 0;
    int32_t used = 1;
    for (int32_t k = 0; k < window.length(); ++k) {
      const double scaled = exact[i * longest + k] * (1 << shift);
      const int32_t weight = scaled + std::copysign(0.5, scaled);
      weights_[4 * pairs * i + skip + k] = weight;
      if (weight != 0) used = k + 1;
    }
    windows[i] = {window.begin - skip, skip + used, 1 << (shift - 1), 1, 0, 0};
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
  int32_t cut = 0;
  for (int32_t weight = fixed(largest); weight >= INT16_MAX; weight >>= 1) ++cut;

  const int32_t unit = 1 << cut;
  int16_t* const tops = weights_ + 4 * pairs * i + skip;
  int32_t below = 0, above = 0, used = 1;
  for (int32_t k = 0; k < length; ++k) {
    const int32_t weight = fixed(exact[k]), top = (weight + unit / 2) >> cut;
    const int32_t remainder = weight - top * unit;
    tops[k] = top;
    tops[2 * pairs + k] = remainder;
    below += std::min(remainder, 0);
    above += std::max(remainder, 0);
    if (weight != 0) used = k + 1;
  }
  constexpr int32_t kHalf = 1 << (kWeightBits - 1);
  const int32_t least = (kHalf + 255 * below) >> cut, rest = kHalf - least * unit;
  const int32_t safe = (1 << kWeightBits) - 1 - (rest + 255 * above);
  windows[i] = {window.begin - skip, skip + used, least, unit, safe, rest};
}

namespace {

Rows* passes(Arena& arena, Rows& input, const Resize& resize, int32_t bits) {
  const Job& job = resize.job;
  const int32_t channels = input.view.channels;
  if (input.view.item_size != 1 || channels == 2 || channels > 4 || !resize.down.window ||
      !resize.across.window || (job.premultiply && channels != 4)) {
    return nullptr;
  }
  input.expect_every_row();
  // An axis that keeps its length has no pass.
  const bool goes_down = &resize.down != &kUnchanged, goes_across = &resize.across != &kUnchanged;
  Rows* rows = &region(arena, input, goes_down ? Span{0, input.view.height} : outputs_of(job.rows),
                       goes_across ? Span{0, input.view.width} : outputs_of(job.columns));
  if (job.premultiply) rows = &premultiplied(arena, *rows);
  if (goes_down && job.down_first) rows = &pass_down(arena, *rows, resize, bits);
  if (goes_across) rows = &pass_across(arena, *rows, resize, bits);
  if (goes_down && !job.down_first) rows = &pass_down(arena, *rows, resize, bits);
  return job.premultiply ? &unpremultiplied(arena, *rows) : rows;
}

}  // namespace

Rows* pillow_passes(Arena& arena, Rows& input, const Resize& resize) {
  const int32_t bits = resize.job.weight_bits;
  return bits >= 1 && bits <= kWeightBits ? passes(arena, input, resize, bits) : nullptr;
}

Rows* torchvision_passes(Arena& arena, Rows& input, const Resize& resize) {
  return passes(arena, input, resize, kShortWeights);
}

}  // namespace pixlift
