// OpenCV's INTER_LINEAR for uint8: weights of 11 bits, and its truncations between the passes.
#include <utility>

#include "simd.h"

namespace pixlift {
namespace {

// Lanes hold four channels of one pixel, and spill as in sampler.cpp.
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
      const v128_t pairs = wasm_i16x8_shuffle(left, right, 0, 8, 1, 9, 2, 10, 3, 11);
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
  int32_t i = 0;
  for (; i + 16 <= count; i += 16) {
    wasm_v128_store(out + i, wasm_u8x16_narrow_i16x8(eight(i), eight(i + 8)));
  }
  if (i < count) {
    const v128_t rest = wasm_u8x16_narrow_i16x8(eight(i), eight(i + 8));
    std::memcpy(out + i, &rest, count - i);
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_linear(const View* image, const FixedTap* rows, int32_t height,
                    const FixedTap* columns, int32_t width, int32_t* sums, uint8_t* out) {
  const int32_t channels = image->channels, values = width * channels;
  const int32_t limit = row_extent(*image) - (channels - 1) / 4 * 4 - 8;
  int32_t wide = width;
  while (wide > 0 && columns[wide - 1].high > limit) --wide;
  const auto across = channels == 3   ? sum_across<3>
                      : channels == 4 ? sum_across<4>
                      : channels == 1 ? sum_across<1>
                                      : sum_across<0>;

  struct Line {
    int32_t row;
    int32_t* sums;
  } top{-1, sums}, bottom{-1, sums + values + 16};
  const auto fill = [&](Line& line, int32_t row) {
    if (line.row != row) across(*image, row_of(*image, row), columns, wide, width, line.sums);
    line.row = row;
  };
  for (const FixedTap* tap = rows; tap != rows + height; ++tap, out += values) {
    if (bottom.row == tap->low) std::swap(top, bottom);
    fill(top, tap->low);
    const bool needs_bottom = tap->weights[1] != 0 && tap->high != tap->low;
    if (needs_bottom) fill(bottom, tap->high);
    sum_down(top.sums, needs_bottom ? bottom.sums : top.sums, *tap, values, out);
  }
}
