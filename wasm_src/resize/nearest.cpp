// Resizing that only copies pixels, of any dtype.
#include "steps.h"

namespace pixlift {
namespace {

// kSize is the bytes in a pixel, or 0 where that is not known.
template <int32_t kSize>
PIXLIFT_LOOP void gather(const uint8_t* row, const Tap* taps, int32_t width, int32_t any_size,
                         uint8_t* out) {
  const int32_t size = kSize ? kSize : any_size;
  for (int32_t x = 0; x < width; ++x) std::memcpy(out + x * size, row + taps[x].low, size);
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
    const int32_t size = view.pixel_stride;
    const auto routine = size == 1    ? gather<1>
                         : size == 3  ? gather<3>
                         : size == 4  ? gather<4>
                         : size == 12 ? gather<12>
                                      : gather<0>;
    routine(input_.row(last_input_), across_, view.width, size, out);
  }

  const uint8_t* last_out_ = nullptr;
  int32_t last_input_ = 0;
};

}  // namespace

Rows* nearest(Arena& arena, Rows& input, const Resize& resize) {
  if (&resize.down == &kUnchanged && &resize.across == &kUnchanged) {
    return &region(arena, input, outputs_of(resize.job.rows), outputs_of(resize.job.columns));
  }
  return Nearest::suits(resize) ? &arena.make<Nearest>(input.view, input, resize) : nullptr;
}

}  // namespace pixlift
