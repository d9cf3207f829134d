// Pillow's passes over a uint8 image, with weights of up to 22 bits.
//
// The dot product takes 16-bit factors, so a weight is split into its top 16 bits and a small
// remainder. The remainders can move a sum only within known bounds, and nearly always the whole of
// that range rounds to one byte. They are added in only when it does not, so the result is always
// Pillow's. torchvision's weights fit 16 bits as they are, so its passes skip all of that.
#pragma once

#include "steps.h"

namespace pixlift {

// Weights of fewer bits are scaled up to these, which changes no result.
constexpr int32_t kWeightBits = 22;
// In place of a count of bits: as many as fit the whole axis's weights into int16.
constexpr int32_t kShortWeights = 0;

// The most bits after the point with which the largest weight fits int16.
int32_t short_bits(double largest);

// One output's weights. Its sum starts at `least`, and takes the coarse weights. Times `unit`, it
// is then no more than the exact sum, with the half that rounds, and a little less.
struct FixedWindow {
  int32_t first;  // the input that the first weight is for
  int32_t length;
  int32_t least, unit;
  int32_t safe;  // with a fraction of no more than this, the level is certain
  int32_t rest;  // what the exact sum has more, beside the fine weights
};

class FixedFilter {
 public:
  // With `even`, each window starts on an even input, and all have the same length.
  FixedFilter(const Rule& rule, const Axis& axis, int32_t bits, bool even)
      : rule_(rule), axis_(axis), bits_(bits), even_(even) {}

  void open(Arena& arena);

  Span inputs() const { return inputs_of_windows(rule_, axis_); }
  const int16_t* coarse(int32_t i) const { return weights_ + 4 * pairs * i; }
  const int16_t* fine(int32_t i) const { return coarse(i) + 2 * pairs; }

  bool is_short() const { return bits_ == kShortWeights; }

  int32_t shift = kWeightBits;  // from a sum to a level
  FixedWindow* windows = nullptr;
  int32_t pairs = 0;  // of weights, that each window has room for. The spare ones are 0

 private:
  void split(int32_t i, Span window, const double* exact);
  void fill_short(double* exact, int32_t longest);

  const Rule& rule_;
  const Axis axis_;
  const int32_t bits_;
  const bool even_;
  int16_t* weights_ = nullptr;
};

// Multiplies the sums of the coarse weights by their unit, and says whether their levels are
// certain.
template <int32_t kCount>
bool scale_sums(const FixedWindow& window, v128_t fraction_mask, v128_t (&sums)[kCount]) {
  const v128_t unit = wasm_v128_load32_splat(&window.unit);
  v128_t greatest = {};
  for (int32_t i = 0; i < kCount; ++i) {
    sums[i] = wasm_i32x4_mul(sums[i], unit);
    const v128_t fraction = wasm_v128_and(sums[i], fraction_mask);
    greatest = i == 0 ? fraction : wasm_i32x4_max(greatest, fraction);
  }
  return !wasm_v128_any_true(wasm_i32x4_gt(greatest, wasm_v128_load32_splat(&window.safe)));
}

inline v128_t fraction_mask() { return opaque(wasm_i32x4_const_splat((1 << kWeightBits) - 1)); }

Rows& pass_across(Arena&, Rows& input, const Resize&, int32_t bits);
Rows& pass_down(Arena&, Rows& input, const Resize&, int32_t bits);

// Between RGBA and premultiplied RGBA.
Rows& premultiplied(Arena&, Rows& input);
Rows& unpremultiplied(Arena&, Rows& input);

}  // namespace pixlift
