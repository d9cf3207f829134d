// YUV planes as rows of RGBA, by the integers of pixlift.core.yuv.
#include "rows.h"

namespace pixlift {
namespace {

// One row of each plane.
struct Samples {
  const uint8_t *luma, *u, *v, *alpha;
};

// A second row that has the same chroma, by how far it is from the first in luma and in the output.
struct Next {
  int32_t luma, out;
};

// Sixteen pixels at a time, of which the first starts a chroma sample.
template <bool kIsHalved, bool kIsPaired, int32_t kRows>
PIXLIFT_LOOP void convert(const Planes& planes, Samples from, Next next, int32_t count,
                          uint8_t* out) {
  const v128_t zero = opaque(v128_t{}), full = opaque(wasm_i8x16_const_splat(-1));
  const v128_t middle = opaque(wasm_i16x8_const_splat(128));
  const v128_t gain = wasm_i16x8_splat(planes.gain), bias = wasm_i16x8_splat(planes.bias);
  // The middle two bytes of each 32-bit sum, once for each of its two pixels.
  const v128_t twice =
      opaque(wasm_i8x16_const(1, 2, 1, 2, 5, 6, 5, 6, 9, 10, 9, 10, 13, 14, 13, 14));
  v128_t factors[3];
  for (int32_t c = 0; c < 3; ++c) {
    factors[c] = zip_low_16(wasm_i16x8_splat(planes.of_u[c]), wasm_i16x8_splat(planes.of_v[c]));
  }
  // Eight samples, as U and V by turns.
  const auto pairs_at = [&](int32_t i) {
    return kIsPaired
               ? wasm_v128_load(from.u + 2 * i)
               : zip_low_8(wasm_v128_load64_zero(from.u + i), wasm_v128_load64_zero(from.v + i));
  };
  const auto widened = [&](v128_t bytes, int32_t half) {
    return half ? zip_high_8(bytes, zero) : zip_low_8(bytes, zero);
  };

  for (int32_t x = 0; x < count; x += 16, out += 64) {
    v128_t chroma[3][2];
    for (int32_t half = 0; half < 2; ++half) {
      const v128_t pairs = pairs_at(kIsHalved ? x / 2 : x + 8 * half);
      const auto sums = [&](int32_t four, int32_t c) {
        return wasm_i32x4_dot_i16x8(wasm_i16x8_sub(widened(pairs, four), middle), factors[c]);
      };
      for (int32_t c = 0; c < 3; ++c) {
        chroma[c][half] = kIsHalved ? wasm_i8x16_swizzle(sums(half, c), twice)
                                    : wasm_i16x8_narrow_i32x4(wasm_i32x4_shr(sums(0, c), 8),
                                                              wasm_i32x4_shr(sums(1, c), 8));
      }
    }
    for (int32_t r = 0; r < kRows; ++r) {
      const v128_t lumas = wasm_v128_load(from.luma + r * next.luma + x);
      const auto luma = [&](int32_t half) {
        return wasm_i16x8_add(wasm_u16x8_shr(wasm_i16x8_mul(widened(lumas, half), gain), 2), bias);
      };
      const auto bytes = [&](int32_t c) {
        return wasm_u8x16_narrow_i16x8(wasm_i16x8_shr(wasm_i16x8_add(luma(0), chroma[c][0]), 5),
                                       wasm_i16x8_shr(wasm_i16x8_add(luma(1), chroma[c][1]), 5));
      };
      const v128_t alpha = from.alpha ? wasm_v128_load(from.alpha + r * next.luma + x) : full;
      const v128_t rg[] = {zip_low_8(bytes(0), bytes(1)), zip_high_8(bytes(0), bytes(1))};
      const v128_t ba[] = {zip_low_8(bytes(2), alpha), zip_high_8(bytes(2), alpha)};
      for (int32_t half = 0; half < 2; ++half) {
        uint8_t* const to = out + r * next.out + 32 * half;
        wasm_v128_store(to, zip_low_16(rg[half], ba[half]));
        wasm_v128_store(to + 16, zip_high_16(rg[half], ba[half]));
      }
    }
  }
}

template <int32_t kRows>
auto routine_for(const Planes& planes) {
  const bool is_paired = planes.chroma.pixel_stride == 2;
  return planes.shift_across
             ? (is_paired ? convert<true, true, kRows> : convert<true, false, kRows>)
             : (is_paired ? convert<false, true, kRows> : convert<false, false, kRows>);
}

class Yuv final : public MadeRows {
 public:
  Yuv(const View& luma, const Planes& planes)
      : MadeRows(as_rgba(luma), 1), luma_(luma), planes_(planes) {}

  // Then two rows share the work on their chroma.
  void expect_every_row() override {
    if (planes_.shift_down && !planes_.phase_down) group = 2;
  }

 private:
  void make(int32_t y, int32_t rows, uint8_t* out) override {
    const auto routine = rows == 2 ? routine_for<2>(planes_) : routine_for<1>(planes_);
    const Next next{luma_.row_stride, view.row_stride};
    const auto one = [&](int32_t x) {
      for (int32_t r = 0; r < rows; ++r) convert_one(y + r, x, out + r * next.out);
    };
    // Whole sixteens start on a chroma sample. They may take in columns that are not wanted.
    const auto at_or_before = [&](int32_t x) {
      return x - ((x + planes_.phase_across) & planes_.shift_across);
    };
    int32_t x = at_or_before(columns_.begin);
    if (x < 0) one(0), x = 1;
    const int32_t count = std::min(columns_.end - x + 15, view.width - x) / 16 * 16;
    if (count > 0) routine(planes_, samples_at(y, x), next, count, out + 4 * x);
    x += count;
    if (const int32_t last = at_or_before(view.width - 16); x < columns_.end && last >= 0) {
      routine(planes_, samples_at(y, last), next, 16, out + 4 * last);
      x = std::max(x, last + 16);
    }
    for (; x < columns_.end; ++x) one(x);
  }

  Samples samples_at(int32_t y, int32_t x) const {
    const View& chroma = planes_.chroma;
    const uint8_t* const u =
        row_of(chroma, (y + planes_.phase_down) >> planes_.shift_down) +
        ((x + planes_.phase_across) >> planes_.shift_across) * chroma.pixel_stride;
    const int32_t at = y * luma_.row_stride + x;
    return {luma_.data + at, u, u + chroma.channel_stride,
            planes_.alpha ? planes_.alpha + at : nullptr};
  }

  void convert_one(int32_t y, int32_t x, uint8_t* row) const {
    const Samples from = samples_at(y, x);
    const int32_t luma = (*from.luma * planes_.gain >> 2) + planes_.bias;
    for (int32_t c = 0; c < 3; ++c) {
      const int32_t chroma = (*from.u - 128) * planes_.of_u[c] + (*from.v - 128) * planes_.of_v[c];
      row[4 * x + c] = std::clamp((luma + (chroma >> 8)) >> 5, 0, 255);
    }
    row[4 * x + 3] = from.alpha ? *from.alpha : 255;
  }

  const View luma_;
  const Planes& planes_;
};

}  // namespace

Rows& yuv_rows(Arena& arena, const View& luma, const Planes& planes) {
  return arena.make<Yuv>(luma, planes);
}

}  // namespace pixlift
