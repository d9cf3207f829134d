// Pillow's pass across. Eight rows are filtered at once, one to a lane of two vectors, so no sum
// ever crosses lanes, and each weight that is loaded serves them all.
#include "pillow_passes.h"

namespace pixlift {
namespace {

constexpr int32_t kRows = 8;
// The columns are turned on their side in runs that stay in the nearest cache.
constexpr int32_t kRunPairs = 160;

// Two columns of all eight rows are a vector for each half of the rows and each channel. A lane
// holds one row's left and right values, as 16 bits each.
template <int32_t kChannels>
constexpr int32_t kPairBytes = 2 * kChannels * 16;

// Four pixels of a row, as the 16-bit lanes: each channel of the first two, then of the other two.
template <int32_t kChannels, int32_t kStride>
v128_t pairing_order() {
  uint8_t order[16] = {};
  for (int32_t i = 0; i < 4 * kChannels; ++i) {
    order[i] = (i / (2 * kChannels) * 2 + i % 2) * kStride + i / 2 % kChannels;
  }
  return opaque(wasm_v128_load(order));
}

template <int32_t kChannels, int32_t kStride>
PIXLIFT_LOOP void turn_four_rows(const uint8_t* const* rows, Span bytes, int32_t extent,
                                 uint8_t* pairs) {
  const v128_t order = pairing_order<kChannels, kStride>(), zero = opaque(v128_t{});
  const auto four_columns = [&](v128_t a, v128_t b, v128_t c, v128_t d) {
    for (v128_t* const row : {&a, &b, &c, &d}) *row = wasm_i8x16_swizzle(*row, order);
    const v128_t ab[] = {zip_low_16(a, b), zip_high_16(a, b)};
    const v128_t cd[] = {zip_low_16(c, d), zip_high_16(c, d)};
    // Each of these has two of the 16-bit lanes above, for all four rows.
    const v128_t turned[] = {zip_low_32(ab[0], cd[0]), zip_high_32(ab[0], cd[0]),
                             zip_low_32(ab[1], cd[1]), zip_high_32(ab[1], cd[1])};
    for (int32_t i = 0; i < 2 * kChannels; ++i) {
      wasm_v128_store(pairs + i / kChannels * kPairBytes<kChannels> + i % kChannels * 16,
                      i % 2 ? zip_high_8(turned[i / 2], zero) : zip_low_8(turned[i / 2], zero));
    }
    pairs += 2 * kPairBytes<kChannels>;
  };
  const uint8_t *const a = rows[0], *const b = rows[1], *const c = rows[2], *const d = rows[3];
  int32_t i = bytes.begin;
  for (const int32_t wide = std::min(bytes.end, extent - 15); i < wide; i += 4 * kStride) {
    four_columns(wasm_v128_load(a + i), wasm_v128_load(b + i), wasm_v128_load(c + i),
                 wasm_v128_load(d + i));
  }
  for (; i < std::min(bytes.end, extent); i += 4 * kStride) {
    const auto rest = [&](const uint8_t* row) { return load_up_to(row + i, extent - i); };
    four_columns(rest(a), rest(b), rest(c), rest(d));
  }
}

template <int32_t kChannels>
void add_pair(const uint8_t* half_pair, v128_t weights, v128_t (&sums)[kChannels]) {
  for (int32_t c = 0; c < kChannels; ++c) {
    sums[c] =
        wasm_i32x4_add(sums[c], wasm_i32x4_dot_i16x8(wasm_v128_load(half_pair + 16 * c), weights));
  }
}

// kPairs is the filter's count of pairs, or 0 where that is not known. `run` starts at input column
// `origin`.
template <int32_t kChannels, bool kIsShort, int32_t kPairs>
PIXLIFT_LOOP void filter_run(const FixedFilter& filter, Span outputs, const uint8_t* run,
                             int32_t origin, uint8_t* out, int32_t stride) {
  constexpr int32_t kBytes = kPairBytes<kChannels>;
  const int32_t pairs = kPairs ? kPairs : filter.pairs;
  const int32_t shift = kIsShort ? filter.shift : kWeightBits;
  const v128_t mask = fraction_mask();
  const v128_t by_pixel =
      opaque(wasm_i8x16_const(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  const FixedWindow* window = filter.windows + outputs.begin;
  const int16_t* weights = filter.coarse(outputs.begin);
  out += outputs.begin * kChannels;
  for (int32_t x = outputs.begin; x < outputs.end; ++x, ++window, weights += 4 * pairs) {
    const uint8_t* const first = run + (window->first - origin) * (kBytes / 2);
    v128_t upper[kChannels], lower[kChannels];
    for (int32_t c = 0; c < kChannels; ++c) {
      upper[c] = lower[c] = wasm_v128_load32_splat(&window->least);
    }
    const uint8_t* pair = first;
#pragma clang loop unroll_count(kPairs ? kPairs : 2)
    for (int32_t k = 0; k < pairs; ++k, pair += kBytes) {
      const v128_t both = wasm_v128_load32_splat(weights + 2 * k);
      add_pair(pair, both, upper);
      add_pair(pair + kBytes / 2, both, lower);
    }

    const auto finish = [&](v128_t(&sums)[kChannels], const uint8_t* half, uint8_t* rows) {
      if (!kIsShort && !scale_sums(*window, mask, sums)) [[unlikely]] {
        for (v128_t& sum : sums) sum = wasm_i32x4_add(sum, wasm_v128_load32_splat(&window->rest));
#pragma clang loop unroll(disable)
        for (int32_t k = 0; k < pairs; ++k, half += kBytes) {
          add_pair(half, wasm_v128_load32_splat(weights + 2 * (pairs + k)), sums);
        }
      }
      const auto of = [&](int32_t c) {
        return wasm_i32x4_shr(sums[std::min(c, kChannels - 1)], shift);
      };
      const v128_t pixels =
          wasm_i8x16_swizzle(narrow_to_bytes(of(0), of(1), of(2), of(3)), by_pixel);
      // What spills, the next pixel overwrites.
      wasm_v128_store32_lane(rows, pixels, 0);
      wasm_v128_store32_lane(rows + stride, pixels, 1);
      wasm_v128_store32_lane(rows + 2 * stride, pixels, 2);
      wasm_v128_store32_lane(rows + 3 * stride, pixels, 3);
    };
    finish(upper, first, out);
    finish(lower, first + kBytes / 2, out + 4 * stride);
    out += kChannels;
  }
}

template <int32_t kChannels, bool kIsShort>
auto routine_for(int32_t pairs) {
  return pairs == 2   ? filter_run<kChannels, kIsShort, 2>
         : pairs == 3 ? filter_run<kChannels, kIsShort, 3>
         : pairs == 4 ? filter_run<kChannels, kIsShort, 4>
                      : filter_run<kChannels, kIsShort, 0>;
}

template <int32_t kChannels, int32_t kStride>
class Across final : public MadeRows {
 public:
  Across(Rows& input, const Resize& resize, int32_t bits)
      : MadeRows(packed(input.view, input.view.height, resize.job.columns.count), kRows),
        input_(input),
        filter_(resize.across, resize.job.columns, bits, true) {}

 private:
  void start(Arena& arena) override {
    filter_.open(arena);
    // A run shares its end with the next one's start, which is then turned twice.
    run_pairs_ =
        std::min(std::max(kRunPairs, 8 * filter_.pairs), input_.view.width / 2 + filter_.pairs);
    run_ = arena.take<uint8_t>(int64_t{run_pairs_ + 1} * kPairBytes<kChannels>);
    input_.open(arena, kRows, filter_.inputs());
  }

  void make(int32_t top, int32_t count, uint8_t* out) override {
    const uint8_t* rows[kRows];  // spare lanes repeat the last row
    for (int32_t r = 0; r < kRows; ++r) rows[r] = input_.row(top + std::min(r, count - 1));
    const FixedWindow* const windows = filter_.windows;
    const int32_t pairs = filter_.pairs, extent = row_extent(input_.view);
    const auto routine = filter_.is_short() ? routine_for<kChannels, true>(pairs)
                                            : routine_for<kChannels, false>(pairs);
    for (int32_t begin = 0; begin < view.width;) {
      const int32_t origin = windows[begin].first, last_start = origin + 2 * (run_pairs_ - pairs);
      const auto fits = [&](const FixedWindow& window) { return window.first <= last_start; };
      const int32_t end =
          std::partition_point(windows + begin, windows + view.width, fits) - windows;
      const Span bytes{origin * kStride, (windows[end - 1].first + 2 * pairs) * kStride};
      turn_four_rows<kChannels, kStride>(rows, bytes, extent, run_);
      turn_four_rows<kChannels, kStride>(rows + 4, bytes, extent, run_ + kPairBytes<kChannels> / 2);
      routine(filter_, {begin, end}, run_, origin, out, view.row_stride);
      begin = end;
    }
  }

  Rows& input_;
  FixedFilter filter_;
  uint8_t* run_ = nullptr;
  int32_t run_pairs_ = 0;
};

}  // namespace

Rows& pass_across(Arena& arena, Rows& input, const Resize& resize, int32_t bits) {
  if (input.view.channels == 1) return arena.make<Across<1, 1>>(input, resize, bits);
  if (input.view.channels == 4) return arena.make<Across<4, 4>>(input, resize, bits);
  if (input.view.pixel_stride == 4) return arena.make<Across<3, 4>>(input, resize, bits);
  return arena.make<Across<3, 3>>(input, resize, bits);
}

}  // namespace pixlift
