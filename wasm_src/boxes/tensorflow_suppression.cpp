// Non-maximum suppression, with TensorFlow's float32 intersection over union.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "../rows/arena.h"
#include "../simd.h"

namespace pixlift {
namespace {

// Some of the boxes kept so far, as one column for each field, so that a vector holds four boxes.
// Places that are not used yet are zero: a box of no area, which suppresses nothing.
class Kept {
 public:
  Kept(float* columns, int32_t most) : columns_(columns), pitch_(most + 3) {
    std::fill_n(columns, floats_for(most), 0.0f);
  }

  static int64_t floats_for(int32_t most) { return kColumns * (most + int64_t{3}); }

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

// The least box and range of classes that hold some boxes.
struct Bounds {
  float start[2] = {INFINITY, INFINITY}, end[2] = {-INFINITY, -INFINITY};
  int32_t first_label = INT32_MAX, last_label = INT32_MIN;

  void include(const float* box, int32_t label) {
    for (int32_t axis = 0; axis < 2; ++axis) {
      start[axis] = std::min(start[axis], box[axis]);
      end[axis] = std::max(end[axis], box[axis + 2]);
    }
    first_label = std::min(first_label, label);
    last_label = std::max(last_label, label);
  }

  bool meets(const float* box, int32_t label) const {
    return box[0] < end[0] && start[0] < box[2] && box[1] < end[1] && start[1] < box[3] &&
           first_label <= label && label <= last_label;
  }
};

// All the kept boxes, in the leaves of a tree that puts like boxes together, so that a box is
// compared only with those near it. Node n has the children 2n and 2n + 1.
class KeptTree {
 public:
  KeptTree(Arena& arena, const float* boxes, const int32_t* classes, int32_t count, int32_t most)
      : boxes_(boxes),
        classes_(classes),
        leaf_count_(most <= kFewBoxes ? 1 : std::bit_ceil<uint32_t>(count / kLeafBoxes)),
        bounds_(arena.take<Bounds>(2 * leaf_count_)),
        leaves_(arena.take<Kept>(leaf_count_)),
        leaf_of_(arena.take<int32_t>(count)) {
    const int32_t room = std::min(most, count / leaf_count_ + 1);
    float* const columns = arena.take<float>(leaf_count_ * Kept::floats_for(room));
    int32_t* const places = arena.take<int32_t>(count);
    if (arena.full()) return;
    std::fill_n(bounds_, 2 * leaf_count_, Bounds{});
    for (int32_t i = 0; i < leaf_count_; ++i) {
      new (leaves_ + i) Kept(columns + i * Kept::floats_for(room), room);
    }
    std::iota(places, places + count, 0);
    share_out(1, places, places + count);
  }

  // Keeps a box, unless one that was kept before suppresses it.
  bool keep(int32_t place, float threshold) {
    const float* const box = boxes_ + 4 * place;
    const float area = (box[2] - box[0]) * (box[3] - box[1]);
    if (suppress(1, box, area, classes_[place], threshold)) return false;
    leaves_[leaf_of_[place]].add(box, area, classes_[place]);
    for (int32_t node = leaf_count_ + leaf_of_[place]; node; node /= 2) {
      bounds_[node].include(box, classes_[place]);
    }
    return true;
  }

 private:
  static constexpr int32_t kFewBoxes = 1024, kLeafBoxes = 64, kClass = 4;

  // As an integer that is in order even for NaN, with which sorting could run off the end.
  int32_t key(int32_t place, int32_t field) const {
    if (field == kClass) return classes_[place];
    const int32_t bits = std::bit_cast<int32_t>(boxes_[4 * place + field]);
    return bits < 0 ? bits ^ INT32_MAX : bits;
  }

  // The class if it differs, and otherwise the edge that differs most.
  int32_t widest_field(const int32_t* begin, const int32_t* end) const {
    v128_t least = wasm_v128_load(boxes_ + 4 * *begin), most = least;
    for (const int32_t* place = begin; place != end; ++place) {
      if (classes_[*place] != classes_[*begin]) return kClass;
      least = wasm_f32x4_pmin(least, wasm_v128_load(boxes_ + 4 * *place));
      most = wasm_f32x4_pmax(most, wasm_v128_load(boxes_ + 4 * *place));
    }
    float spread[4];
    wasm_v128_store(spread, wasm_f32x4_sub(most, least));
    return std::max_element(spread, spread + 4) - spread;
  }

  void share_out(int32_t node, int32_t* begin, int32_t* end) {
    if (node >= leaf_count_) {
      std::for_each(begin, end, [&](int32_t place) { leaf_of_[place] = node - leaf_count_; });
      return;
    }
    const int32_t field = widest_field(begin, end);
    int32_t* const middle = begin + (end - begin) / 2;
    std::nth_element(begin, middle, end,
                     [&](int32_t a, int32_t b) { return key(a, field) < key(b, field); });
    share_out(2 * node, begin, middle);
    share_out(2 * node + 1, middle, end);
  }

  bool suppress(int32_t node, const float* box, float area, int32_t label, float threshold) const {
    if (!bounds_[node].meets(box, label)) return false;
    if (node >= leaf_count_) {
      return leaves_[node - leaf_count_].suppress(box, area, label, threshold);
    }
    return suppress(2 * node, box, area, label, threshold) ||
           suppress(2 * node + 1, box, area, label, threshold);
  }

  const float* const boxes_;
  const int32_t* const classes_;
  const int32_t leaf_count_;
  Bounds* const bounds_;
  Kept* const leaves_;
  int32_t* const leaf_of_;
};

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_suppress(const float* boxes, const int32_t* classes, int32_t count, float threshold,
                         int32_t most, int32_t* kept, int32_t* found, uint8_t* scratch,
                         int32_t size) {
  Arena arena(scratch, size);
  most = std::min(most, count);
  KeptTree tree(arena, boxes, classes, count, most);
  *found = 0;
  for (int32_t i = 0; i < count && *found < most && !arena.full(); ++i) {
    if (tree.keep(i, threshold)) kept[(*found)++] = i;
  }
  return arena.needed();
}
