// Non-maximum suppression, with TensorFlow's float32 intersection over union.
#include <algorithm>

#include "../simd.h"

namespace pixlift {
namespace {

// The boxes kept so far, as one column for each field, so that a vector holds four boxes. Places
// that are not used yet are zero: a box of no area, which suppresses nothing.
class Kept {
 public:
  Kept(float* kept_boxes, int32_t most) : columns_(kept_boxes), pitch_(most + 4) {
    std::fill_n(kept_boxes, kColumns * pitch_, 0.0f);
  }

  int32_t count() const { return count_; }

  void add(const float* box, float area, int32_t label) {
    for (int32_t i = 0; i < 4; ++i) columns_[i * pitch_ + count_] = box[i];
    columns_[kArea * pitch_ + count_] = area;
    std::memcpy(columns_ + kLabel * pitch_ + count_++, &label, sizeof(label));
  }

  PIXLIFT_LOOP bool suppress(const float* box, float area, int32_t label, float threshold) const {
    const v128_t zero = wasm_f32x4_const_splat(0);
    for (int32_t i = 0; i < count_; i += 4) {
      const auto column = [&](int32_t field) {
        return wasm_v128_load(columns_ + field * pitch_ + i);
      };
      const auto overlap = [&](int32_t axis) {
        const v128_t start = wasm_f32x4_pmax(column(axis), wasm_f32x4_splat(box[axis]));
        const v128_t end = wasm_f32x4_pmin(column(axis + 2), wasm_f32x4_splat(box[axis + 2]));
        return wasm_f32x4_pmax(wasm_f32x4_sub(end, start), zero);
      };
      const v128_t shared = wasm_f32x4_mul(overlap(0), overlap(1));
      const v128_t either =
          wasm_f32x4_sub(wasm_f32x4_add(column(kArea), wasm_f32x4_splat(area)), shared);
      // With an empty box this is 0 or NaN, and neither is above a threshold.
      const v128_t above =
          wasm_f32x4_gt(wasm_f32x4_div(shared, either), wasm_f32x4_splat(threshold));
      if (wasm_v128_any_true(
              wasm_v128_and(above, wasm_i32x4_eq(column(kLabel), wasm_i32x4_splat(label))))) {
        return true;
      }
    }
    return false;
  }

 private:
  static constexpr int32_t kArea = 4, kLabel = 5, kColumns = 6;

  float* const columns_;
  const int32_t pitch_;
  int32_t count_ = 0;
};

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_suppress(const float* boxes, const int32_t* classes, int32_t count, float threshold,
                         int32_t most, float* kept_boxes, int32_t* kept) {
  Kept so_far(kept_boxes, most);
  for (int32_t i = 0; i < count && so_far.count() < most; ++i) {
    const float* const box = boxes + 4 * i;
    const float area = (box[2] - box[0]) * (box[3] - box[1]);
    if (so_far.suppress(box, area, classes[i], threshold)) continue;
    kept[so_far.count()] = i;
    so_far.add(box, area, classes[i]);
  }
  return so_far.count();
}
