// Resizing that only copies pixels, of any dtype.
#include "steps.h"

namespace pixlift {
namespace {

// kSize is the bytes that are copied for each pixel, or 0 for `size`.
template <int32_t kSize>
PIXLIFT_LOOP void gather(const uint8_t* row, std::span<const Tap> taps, int32_t size,
                         uint8_t* out) {
#pragma clang loop unroll_count(4)
  for (const Tap& tap : taps) {
    std::memcpy(out, row + tap.low, kSize ? kSize : size);
    out += size;
  }
}

class Nearest final : public BetweenTaps {
 public:
  using BetweenTaps::BetweenTaps;

 private:
  void start(Arena& arena) override { place_taps(arena, 1); }

  void make(int32_t y, int32_t, uint8_t* out) override {
    // When enlarging, neighbouring rows are the same.
    if (out == last_out_ && down_[y].low == last_input_) return;
    last_out_ = out;
    last_input_ = down_[y].low;
    copy_pixels(last_input_, out);
  }

  const uint8_t* last_out_ = nullptr;
  int32_t last_input_ = 0;
};

}  // namespace

void BetweenTaps::copy_pixels(int32_t y, uint8_t* out) {
  const std::span<const Tap> taps(across_, view.width);
  const uint8_t* const row = input_.row(y);
  const int32_t size = view.pixel_stride;
  // Three bytes are quickest moved as four, of which the next pixel overwrites the last.
  if (size == 3 && taps.back().low + 4 <= row_extent(input_.view))
    return gather<4>(row, taps, 3, out);
  const auto routine = size == 1    ? gather<1>
                       : size == 3  ? gather<3>
                       : size == 4  ? gather<4>
                       : size == 12 ? gather<12>
                                    : gather<0>;
  routine(row, taps, size, out);
}

Rows* nearest(Arena& arena, Rows& input, const Resize& resize) {
  if (&resize.down == &kUnchanged && &resize.across == &kUnchanged) {
    return &region(arena, input, outputs_of(resize.job.rows), outputs_of(resize.job.columns));
  }
  return Nearest::suits(resize) ? &arena.make<Nearest>(input.view, input, resize) : nullptr;
}

}  // namespace pixlift
