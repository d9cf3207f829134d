// TensorFlow's bilinear resize, which samples as its crops do, at other positions.
#include "../crop/tensorflow_sampler.h"
#include "steps.h"

namespace pixlift {
namespace {

class Bilinear final : public BetweenTaps {
 public:
  Bilinear(Rows& input, const Resize& resize)
      : BetweenTaps(as_floats(input.view), input, resize), sampler_(input.view, false) {}

  bool supported() const { return sampler_.supported(); }

 private:
  void start(Arena& arena) override {
    sampler_.open(arena, view.width);
    place_taps(arena, 2);
    if (!arena.full()) sampler_.select(sampler_.describe(across_, view.width));
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const auto [top, bottom, t] = down_[y];
    sampler_.bilinear({top, input_.row(top)}, {bottom, input_.row(bottom)}, t,
                      reinterpret_cast<float*>(out));
  }

  Sampler sampler_;
};

}  // namespace

Rows* tensorflow_bilinear(Arena& arena, Rows& input, const Resize& resize) {
  Bilinear& rows = arena.make<Bilinear>(input, resize);
  return Bilinear::suits(resize) && rows.supported() ? &rows : nullptr;
}

}  // namespace pixlift
