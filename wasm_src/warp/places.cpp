#include "places.h"

#include <cmath>
#include <type_traits>

namespace pixlift {
namespace {

constexpr float kFarthest = 1 << 30, kNear = 1 << 22;

struct FourDoubles {
  v128_t low, high;
};

// One row of the matrix, along a row of outputs. Its two terms are rounded to Real, and their sum
// to double.
template <typename Real>
class Line {
 public:
  Line(const double* row, int32_t y)
      : slope_(sizeof(Real) == 4 ? wasm_f32x4_splat(row[0]) : wasm_f64x2_splat(row[0])),
        start_(wasm_f64x2_splat(Real(row[1]) * Real(y) + Real(row[2]))) {}

  FourDoubles at(v128_t xs) const {
    const auto upper = [](v128_t four) { return wasm_i64x2_shuffle(four, four, 1, 1); };
    if constexpr (sizeof(Real) == 4) {
      const v128_t terms = wasm_f32x4_mul(slope_, wasm_f32x4_convert_i32x4(xs));
      return {wasm_f64x2_add(wasm_f64x2_promote_low_f32x4(terms), start_),
              wasm_f64x2_add(wasm_f64x2_promote_low_f32x4(upper(terms)), start_)};
    }
    const auto two = [&](v128_t pair) {
      return wasm_f64x2_add(wasm_f64x2_mul(slope_, wasm_f64x2_convert_low_i32x4(pair)), start_);
    };
    return {two(xs), two(upper(xs))};
  }

 private:
  const v128_t slope_, start_;
};

v128_t product(FourDoubles a, FourDoubles b) {
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(wasm_f64x2_mul(a.low, b.low)),
                            wasm_f32x4_demote_f64x2_zero(wasm_f64x2_mul(a.high, b.high)), 0, 2);
}

// Of floats that are whole already. Without kAnySize they are under kNear.
template <bool kAnySize>
v128_t as_integers(v128_t whole) {
  return kAnySize ? wasm_i32x4_trunc_sat_f32x4(whole) : round_to_integers(whole);
}

// Returns the first taps of four positions, and stores their weights.
template <int32_t kTaps, bool kAnySize>
v128_t taps_at(__f32x4 positions, float (*weights)[Places::kRun], int32_t at) {
  if (kAnySize) {
    positions = wasm_f32x4_pmin(wasm_f32x4_const_splat(kFarthest),
                                wasm_f32x4_pmax(wasm_f32x4_const_splat(-kFarthest), positions));
  }
  if (kTaps == 1) return as_integers<kAnySize>(wasm_f32x4_nearest(positions));
  const __f32x4 below = wasm_f32x4_floor(positions), t = positions - below;
  const v128_t first = as_integers<kAnySize>(below);
  const auto keep = [&](int32_t tap, __f32x4 four) { wasm_v128_store(weights[tap] + at, four); };
  if (kTaps == 2) {
    keep(0, 1.0f - t);
    keep(1, t);
    return first;
  }
  const auto near = [](__f32x4 d) { return (1.25f * d - 2.25f) * d * d + 1.0f; };
  const __f32x4 d = t + 1.0f, far = ((-0.75f * d + 3.75f) * d - 6.0f) * d + 3.0f;
  const __f32x4 left = near(t), right = near(1.0f - t);
  keep(0, far);
  keep(1, left);
  keep(2, right);
  keep(3, 1.0f - far - left - right);
  return wasm_i32x4_sub(first, wasm_i32x4_const_splat(1));
}

template <int32_t kTaps>
PIXLIFT_LOOP void places_for(const double* inverse, int32_t y, Span columns, Places& places) {
  using Real = std::conditional_t<kTaps == 4, float, double>;
  const Line<Real> across(inverse, y), down(inverse + 3, y), third(inverse + 6, y);
  const bool third_varies = inverse[6] != 0;
  v128_t xs = wasm_i32x4_add(wasm_i32x4_splat(columns.begin), wasm_i32x4_const(0, 1, 2, 3));
  FourDoubles gain{};
  v128_t is_ahead{};
  for (int32_t at = 0; at < columns.length(); at += 4) {
    if (third_varies || at == 0) {
      const auto [low, high] = third.at(xs);
      const v128_t one = wasm_f64x2_const_splat(1), zero = wasm_f64x2_const_splat(0);
      gain = {wasm_f64x2_div(one, low), wasm_f64x2_div(one, high)};
      is_ahead =
          wasm_i32x4_shuffle(wasm_f64x2_gt(low, zero), wasm_f64x2_gt(high, zero), 0, 2, 4, 6);
    }
    const v128_t x = product(across.at(xs), gain), row = product(down.at(xs), gain);
    const v128_t size = wasm_f32x4_add(wasm_f32x4_abs(x), wasm_f32x4_abs(row));
    if (wasm_i32x4_bitmask(wasm_v128_and(
            is_ahead, wasm_f32x4_lt(size, wasm_f32x4_const_splat(kNear)))) == 15) [[likely]] {
      wasm_v128_store(places.x + at, taps_at<kTaps, false>(x, places.across, at));
      wasm_v128_store(places.y + at, taps_at<kTaps, false>(row, places.down, at));
    } else {
      const v128_t is_seen = wasm_v128_and(is_ahead, wasm_f32x4_eq(size, size));
      wasm_v128_store(places.x + at,
                      wasm_v128_bitselect(taps_at<kTaps, true>(x, places.across, at),
                                          wasm_i32x4_const_splat(Places::kUnseen), is_seen));
      wasm_v128_store(places.y + at, taps_at<kTaps, true>(row, places.down, at));
    }
    xs = wasm_i32x4_add(xs, wasm_i32x4_const_splat(4));
  }
}

// Of the pixels from `least` to `most` along an axis, those that stand for them in the image.
Span standing_for(double least, double most, int32_t length, int32_t border) {
  const double last = length - 1;
  if (!(least <= most)) return {0, length};
  if (border == kReflect) {
    const double mirrored_least = 2 * last - most, mirrored_most = -least;
    least = std::min(least, mirrored_least);
    most = std::max(most, mirrored_most);
  }
  return {static_cast<int32_t>(std::clamp(least, 0.0, last)),
          static_cast<int32_t>(std::clamp(most, 0.0, last)) + 1};
}

}  // namespace

void find_places(const Warp& warp, int32_t y, Span columns, Places& places) {
  const auto routine = warp.taps == 1   ? places_for<1>
                       : warp.taps == 2 ? places_for<2>
                                        : places_for<4>;
  routine(warp.inverse, y, columns, places);
}

// With no horizon among them, the outputs land between where their corners do. Rounding to float32
// moves each by a small part of the terms that make it, which may be large and cancel.
Rectangle covered(const Warp& warp, const Rectangle& outputs, const View& image) {
  constexpr double kError = 1e-6, kReach = 3, kLeastNormal = 1e-30, kMostFinite = 1e30;
  const Rectangle whole{{0, image.height}, {0, image.width}};
  double parts[3][4], errors[3];
  for (int32_t i = 0; i < 3; ++i) {
    const double* const row = warp.inverse + 3 * i;
    for (int32_t corner = 0; corner < 4; ++corner) {
      const double x = corner % 2 ? outputs.columns.end : outputs.columns.begin;
      const double y = corner / 2 ? outputs.rows.end : outputs.rows.begin;
      parts[i][corner] = row[0] * x + row[1] * y + row[2];
    }
    const double terms = std::abs(row[0]) * outputs.columns.end +
                         std::abs(row[1]) * outputs.rows.end + std::abs(row[2]);
    if (!(terms < kMostFinite)) return whole;
    errors[i] = kError * terms + kLeastNormal;
  }
  const double third = *std::min_element(parts[2], parts[2] + 4) - errors[2];
  if (!(third > 0)) return whole;
  const auto along = [&](int32_t i, int32_t length) {
    double least = INFINITY, most = -INFINITY;
    for (int32_t corner = 0; corner < 4; ++corner) {
      least = std::min(least, parts[i][corner] / parts[2][corner]);
      most = std::max(most, parts[i][corner] / parts[2][corner]);
    }
    const double margin = kReach + (errors[i] + std::max(-least, most) * errors[2]) / third;
    return standing_for(least - margin, most + margin, length, warp.border);
  };
  return {along(1, image.height), along(0, image.width)};
}

}  // namespace pixlift
