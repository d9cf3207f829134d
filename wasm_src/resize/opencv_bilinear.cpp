// OpenCV's INTER_LINEAR for uint8: weights of 11 bits, and its truncations between the passes.
#include <cmath>
#include <utility>

#include "steps.h"

namespace pixlift {
namespace {

// A Tap, with a weight out of 2048 for each end.
struct FixedTap {
  explicit FixedTap(Tap tap)
      : low(tap.low), high(tap.high), weights{fixed(1 - tap.t), fixed(tap.t)} {}

  static int16_t fixed(float weight) { return std::nearbyint(weight * 2048); }

  bool is_on_low() const { return weights[0] == 2048 && weights[1] == 0; }

  int32_t low, high;
  int16_t weights[2];
};

// Lanes hold four channels of one pixel. Those past the last channel spill into the place of the
// next pixel, which then overwrites them. kChannels is 0 where the count is not known.
template <int32_t kChannels>
PIXLIFT_LOOP void sum_across(const View& image, const uint8_t* row, const FixedTap* taps,
                             int32_t wide, int32_t count, int32_t* out) {
  const int32_t channels = kChannels ? kChannels : image.channels;
  const FixedTap* tap = taps;
#pragma clang loop unroll_count(4)
  for (; tap != taps + wide; ++tap, out += channels) {
    const v128_t weights = wasm_v128_load32_splat(tap->weights);
    for (int32_t c = 0; c < channels; c += 4) {
      const v128_t left = wasm_u16x8_load8x8(row + tap->low + c);
      const v128_t right = wasm_u16x8_load8x8(row + tap->high + c);
      const v128_t pairs = zip_low_16(left, right);
      wasm_v128_store(out + c, wasm_i32x4_shr(wasm_i32x4_dot_i16x8(pairs, weights), 4));
    }
  }
  for (; tap != taps + count; ++tap) {
    for (int32_t c = 0; c < channels; ++c) {
      *out++ = (row[tap->low + c] * tap->weights[0] + row[tap->high + c] * tap->weights[1]) >> 4;
    }
  }
}

// A sum fits the low half of its lane, so a dot product with (weight, 0) multiplies it.
PIXLIFT_LOOP void sum_down(const int32_t* top, const int32_t* bottom, const FixedTap& tap,
                           int32_t count, uint8_t* out) {
  const v128_t above = wasm_i32x4_splat(tap.weights[0]), below = wasm_i32x4_splat(tap.weights[1]);
  const v128_t two = wasm_i16x8_const_splat(2);
  const auto four = [&](int32_t i) {
    const v128_t upper = wasm_i32x4_shr(wasm_i32x4_dot_i16x8(wasm_v128_load(top + i), above), 16);
    const v128_t lower =
        wasm_i32x4_shr(wasm_i32x4_dot_i16x8(wasm_v128_load(bottom + i), below), 16);
    return wasm_i32x4_add(upper, lower);
  };
  const auto eight = [&](int32_t i) {
    return wasm_i16x8_shr(wasm_i16x8_add(wasm_i16x8_narrow_i32x4(four(i), four(i + 4)), two), 2);
  };
  for (int32_t i = 0; i < count; i += 16) {
    wasm_v128_store(out + i, wasm_u8x16_narrow_i16x8(eight(i), eight(i + 8)));
  }
}

class Bilinear final : public BetweenTaps {
 public:
  using BetweenTaps::BetweenTaps;

 private:
  struct Line {
    int32_t row = -1;
    int32_t* sums = nullptr;
  };

  void start(Arena& arena) override {
    const int64_t values = int64_t{view.width} * view.channels;
    for (Line* const line : {&top_, &bottom_}) line->sums = arena.take<int32_t>(values + 16);
    taps_ = arena.take<FixedTap>(view.width);
    place_taps(arena, 1);
    if (arena.full()) return;
    for (int32_t x = 0; x < view.width; ++x) taps_[x] = FixedTap(across_[x]);
    on_pixels_ =
        std::all_of(taps_, taps_ + view.width, [](FixedTap tap) { return tap.is_on_low(); });
    const int32_t limit = row_extent(input_.view) - (view.channels - 1) / 4 * 4 - 8;
    wide_ = view.width;
    while (wide_ > 0 && taps_[wide_ - 1].high > limit) --wide_;
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const FixedTap tap(down_[y]);
    if (on_pixels_ && tap.is_on_low()) return copy_pixels(tap.low, out);
    if (bottom_.row == tap.low) std::swap(top_, bottom_);
    fill(top_, tap.low);
    const bool needs_bottom = tap.weights[1] != 0 && tap.high != tap.low;
    if (needs_bottom) fill(bottom_, tap.high);
    sum_down(top_.sums, (needs_bottom ? bottom_ : top_).sums, tap, view.width * view.channels, out);
  }

  void fill(Line& line, int32_t row) {
    const auto across = view.channels == 3   ? sum_across<3>
                        : view.channels == 4 ? sum_across<4>
                        : view.channels == 1 ? sum_across<1>
                                             : sum_across<0>;
    if (line.row != row) across(input_.view, input_.row(row), taps_, wide_, view.width, line.sums);
    line.row = row;
  }

  FixedTap* taps_ = nullptr;
  bool on_pixels_ = false;  // as when shrinking by an odd whole factor, such as 1920 to 640
  int32_t wide_ = 0;        // a vector load is safe for the taps before this
  Line top_, bottom_;  // the last two rows that were summed: when enlarging, outputs share them
};

}  // namespace

Rows* opencv_bilinear(Arena& arena, Rows& input, const Resize& resize) {
  if (input.view.item_size != 1 || !Bilinear::suits(resize)) return nullptr;
  return &arena.make<Bilinear>(input.view, input, resize);
}

}  // namespace pixlift
