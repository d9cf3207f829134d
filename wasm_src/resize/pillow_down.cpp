// Pillow's pass down. It runs along bytes, whatever the channel count.
#include "pillow_passes.h"

namespace pixlift {
namespace {

// Sixteen bytes at a time, of at least so many. There is an even number of `rows`, and kPairs is
// half of that, or 0 where it is not known.
template <bool kIsShort, int32_t kPairs>
PIXLIFT_LOOP void filter_rows(const uint8_t* const* rows, const FixedWindow window,
                              const int16_t* coarse, const int16_t* fine, Span bytes, int32_t shift,
                              uint8_t* out) {
  const int32_t pairs = kPairs ? kPairs : (window.length + 1) / 2;
  const v128_t mask = fraction_mask(), zero = opaque(v128_t{});
  const v128_t least = wasm_i32x4_splat(window.least);
  for (int32_t start = bytes.begin; start < bytes.end; start += 16) {
    const int32_t x = std::min(start, bytes.end - 16);  // the last vector overlaps the one before
    v128_t sums[] = {least, least, least, least};
    const auto add_pair = [&](int32_t k, const int16_t* weights) {
      const v128_t upper = wasm_v128_load(rows[2 * k] + x);
      const v128_t lower = wasm_v128_load(rows[2 * k + 1] + x);
      const v128_t both = wasm_v128_load32_splat(weights + 2 * k);
      // Neighbouring lanes hold one byte of the upper row and the byte below it.
      const v128_t halves[] = {zip_low_8(upper, lower), zip_high_8(upper, lower)};
      for (int32_t i = 0; i < 4; ++i) {
        const v128_t wide =
            i % 2 ? zip_high_8(halves[i / 2], zero) : zip_low_8(halves[i / 2], zero);
        sums[i] = wasm_i32x4_add(sums[i], wasm_i32x4_dot_i16x8(wide, both));
      }
    };
#pragma clang loop unroll_count(kPairs ? kPairs : 2)
    for (int32_t k = 0; k < pairs; ++k) add_pair(k, coarse);
    if (!kIsShort && !scale_sums(window, mask, sums)) [[unlikely]] {
      for (v128_t& sum : sums) sum = wasm_i32x4_add(sum, wasm_i32x4_splat(window.rest));
#pragma clang loop unroll(disable)
      for (int32_t k = 0; k < pairs; ++k) add_pair(k, fine);
    }
    const auto of = [&](int32_t i) {
      return wasm_i32x4_shr(sums[i], kIsShort ? shift : kWeightBits);
    };
    wasm_v128_store(out + x, narrow_to_bytes(of(0), of(1), of(2), of(3)));
  }
}

template <bool kIsShort>
auto routine_for(int32_t pairs) {
  return pairs == 1   ? filter_rows<kIsShort, 1>
         : pairs == 2 ? filter_rows<kIsShort, 2>
         : pairs == 3 ? filter_rows<kIsShort, 3>
                      : filter_rows<kIsShort, 0>;
}

PIXLIFT_LOOP void add_row(const uint8_t* row, int32_t weight, int32_t count, int32_t* sums) {
  for (int32_t i = 0; i < count; ++i) sums[i] += row[i] * weight;
}

class Down final : public MadeRows {
 public:
  Down(Rows& input, const Resize& resize, int32_t bits)
      : MadeRows(with_size(input.view, resize.job.rows.count, input.view.width), 1),
        input_(input),
        filter_(resize.down, resize.job.rows, bits, false),
        budget_(resize.budget) {}

 private:
  void start(Arena& arena) override {
    filter_.open(arena);
    const int32_t stride = view.pixel_stride, taps = 2 * filter_.pairs;
    bytes_ = {columns_.begin * stride, (columns_.end - 1) * stride + view.channels};
    const int32_t count = bytes_.length();
    const int32_t depth = count < 16 ? 1 : input_.affordable_depth(taps, budget_);
    if (depth == taps) {
      rows_ = arena.take<const uint8_t*>(taps);
    } else {
      sums_ = arena.take<int32_t>(count);
    }
    input_.open(arena, depth, columns_);
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    if (sums_) return make_row_by_row(y, out);
    const FixedWindow& window = filter_.windows[y];
    const int32_t pairs = (window.length + 1) / 2;
    for (int32_t k = 0; k < window.length; ++k) rows_[k] = input_.row(window.first + k);
    rows_[2 * pairs - 1] = rows_[window.length - 1];  // a spare row weighs 0
    const auto routine = filter_.is_short() ? routine_for<true>(pairs) : routine_for<false>(pairs);
    routine(rows_, window, filter_.coarse(y), filter_.fine(y), bytes_, filter_.shift, out);
  }

  // For rows that are shorter than a vector, or too many to hold at once.
  void make_row_by_row(int32_t y, uint8_t* out) {
    const FixedWindow& window = filter_.windows[y];
    const int32_t count = bytes_.length();
    std::fill_n(sums_, count, 1 << (filter_.shift - 1));
    for (int32_t k = 0; k < window.length; ++k) {
      const int32_t weight = filter_.coarse(y)[k] * window.unit + filter_.fine(y)[k];
      add_row(input_.row(window.first + k) + bytes_.begin, weight, count, sums_);
    }
    for (int32_t i = 0; i < count; ++i) {
      out[bytes_.begin + i] = std::clamp(sums_[i] >> filter_.shift, 0, 255);
    }
  }

  Rows& input_;
  FixedFilter filter_;
  const int64_t budget_;
  Span bytes_{};
  const uint8_t** rows_ = nullptr;
  int32_t* sums_ = nullptr;
};

}  // namespace

Rows& pass_down(Arena& arena, Rows& input, const Resize& resize, int32_t bits) {
  return arena.make<Down>(input, resize, bits);
}

}  // namespace pixlift
