// Pillow's pass across a uint8 image, with weights of 22 bits.
//
// Four rows are filtered at once, one to a lane, so no sum ever crosses lanes. The dot product
// takes 16-bit factors, so a weight is split into its top 16 bits and a small remainder. The
// remainders can move a sum only within known bounds, and nearly always the whole of that range
// rounds to one byte. They are added in only when it does not, so the result is always Pillow's.
#include <algorithm>
#include <cstdlib>

#include "simd.h"

namespace pixlift {
namespace {

// A window starts on an even column, so it may need one pair of taps more than its half.
int32_t pairs_for(int32_t taps) { return taps / 2 + 1; }

struct Column {
  int32_t first_pair;
  int32_t least, most;  // that the remainders can add, and the half that rounds
};

struct Filter {
  Column* columns;
  int16_t* coarse;  // [column][2 * pairs]: weights, shifted right
  int16_t* fine;    // the remainders
  int32_t pairs, shift, width;
};

PIXLIFT_LOOP void split_weights(const int32_t* first, const int32_t* weights, int32_t taps,
                                Filter& filter) {
  int32_t largest = 0;
  for (int32_t i = 0; i < taps * filter.width; ++i)
    largest = std::max(largest, std::abs(weights[i]));
  while ((largest >> filter.shift) >= INT16_MAX) ++filter.shift;
  const int32_t shift = filter.shift, half = (1 << shift) >> 1;
  for (int32_t x = 0; x < filter.width; ++x, weights += taps) {
    int16_t* const coarse = filter.coarse + 2 * filter.pairs * x;
    int16_t* const fine = filter.fine + 2 * filter.pairs * x;
    const int32_t last = 2 * filter.pairs - 1, skip = first[x] % 2;
    coarse[0] = coarse[last - 1] = coarse[last] = fine[0] = fine[last - 1] = fine[last] = 0;
    int32_t below = 0, above = 0;
    for (int32_t k = 0; k < taps; ++k) {
      const int32_t top = (weights[k] + half) >> shift, rest = weights[k] - top * (1 << shift);
      coarse[skip + k] = top;
      fine[skip + k] = rest;
      below += std::min(rest, 0);
      above += std::max(rest, 0);
    }
    constexpr int32_t kHalf = 1 << (kWeightBits - 1);
    filter.columns[x] = {first[x] / 2, kHalf + 255 * below, kHalf + 255 * above};
  }
}

// Four pixels, one in each 32-bit lane.
template <int32_t kStride>
v128_t load_pixels(const uint8_t* pixels) {
  if (kStride == 1) return wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(pixels));
  const v128_t spread = wasm_i8x16_const(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11);
  return kStride == 4 ? wasm_v128_load(pixels) : wasm_i8x16_swizzle(wasm_v128_load(pixels), spread);
}

// From two columns of four rows, a vector for each channel. Lane r holds row r's left and right
// values, as 16 bits each.
template <int32_t kChannels>
void store_pair(v128_t left, v128_t right, uint8_t* pair) {
  const v128_t low_byte = wasm_i16x8_const_splat(255), low_half = wasm_i32x4_const_splat(0xffff);
  const v128_t rg = wasm_v128_or(wasm_v128_and(left, low_half), wasm_i32x4_shl(right, 16));
  const v128_t ba = wasm_v128_or(wasm_u32x4_shr(left, 16), wasm_v128_andnot(right, low_half));
  const v128_t channels[] = {wasm_v128_and(rg, low_byte), wasm_u16x8_shr(rg, 8),
                             wasm_v128_and(ba, low_byte), wasm_u16x8_shr(ba, 8)};
  for (int32_t c = 0; c < kChannels; ++c) wasm_v128_store(pair + 16 * c, channels[c]);
}

template <int32_t kChannels, int32_t kStride>
PIXLIFT_LOOP void transpose(const uint8_t* const (&rows)[4], int32_t extent, uint8_t* pairs) {
  const auto four_columns = [&](v128_t a, v128_t b, v128_t c, v128_t d) {
    const v128_t ab01 = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5),
                 ab23 = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
    const v128_t cd01 = wasm_i32x4_shuffle(c, d, 0, 4, 1, 5),
                 cd23 = wasm_i32x4_shuffle(c, d, 2, 6, 3, 7);
    store_pair<kChannels>(wasm_i64x2_shuffle(ab01, cd01, 0, 2),
                          wasm_i64x2_shuffle(ab01, cd01, 1, 3), pairs);
    store_pair<kChannels>(wasm_i64x2_shuffle(ab23, cd23, 0, 2),
                          wasm_i64x2_shuffle(ab23, cd23, 1, 3), pairs + 16 * kChannels);
    pairs += 32 * kChannels;
  };
  const auto [a, b, c, d] = rows;
  int32_t i = 0;
  for (; i + 16 <= extent; i += 4 * kStride) {
    four_columns(load_pixels<kStride>(a + i), load_pixels<kStride>(b + i),
                 load_pixels<kStride>(c + i), load_pixels<kStride>(d + i));
  }
  for (; i < extent; i += 4 * kStride) {
    const auto rest = [&](const uint8_t* row) {
      uint8_t padded[16] = {};
      std::memcpy(padded, row + i, extent - i);
      return load_pixels<kStride>(padded);
    };
    four_columns(rest(a), rest(b), rest(c), rest(d));
  }
}

template <int32_t kChannels>
void accumulate(const uint8_t* pair, const int16_t* weights, int32_t pairs, v128_t (&sums)[4]) {
#pragma clang loop unroll_count(4)
  for (int32_t k = 0; k < pairs; ++k, pair += 16 * kChannels, weights += 2) {
    const v128_t both = wasm_v128_load32_splat(weights);
    for (int32_t c = 0; c < kChannels; ++c) {
      sums[c] = wasm_i32x4_add(sums[c], wasm_i32x4_dot_i16x8(wasm_v128_load(pair + 16 * c), both));
    }
  }
}

template <int32_t kChannels>
PIXLIFT_LOOP void filter_rows(const Filter filter, const uint8_t* pairs,
                              uint8_t* const (&rows)[4]) {
  const auto [a, b, c, d] = rows;
  const v128_t by_pixel = wasm_i8x16_const(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  for (int32_t x = 0; x < filter.width; ++x) {
    const Column& column = filter.columns[x];
    const uint8_t* const window = pairs + column.first_pair * 16 * kChannels;
    v128_t sums[4] = {}, levels[4] = {}, doubt = {};
    accumulate<kChannels>(window, filter.coarse + 2 * filter.pairs * x, filter.pairs, sums);
    for (int32_t i = 0; i < kChannels; ++i) {
      sums[i] = wasm_i32x4_shl(sums[i], filter.shift);
      levels[i] = wasm_i32x4_add(sums[i], wasm_v128_load32_splat(&column.least));
      const v128_t most = wasm_i32x4_add(sums[i], wasm_v128_load32_splat(&column.most));
      doubt = wasm_v128_or(doubt, wasm_v128_xor(levels[i], most));
    }
    if (wasm_v128_any_true(wasm_u32x4_shr(doubt, kWeightBits))) {
      accumulate<kChannels>(window, filter.fine + 2 * filter.pairs * x, filter.pairs, sums);
      const v128_t half = wasm_i32x4_const_splat(1 << (kWeightBits - 1));
      for (int32_t i = 0; i < kChannels; ++i) levels[i] = wasm_i32x4_add(sums[i], half);
    }
    const auto of = [&](int32_t i) {
      return wasm_i32x4_shr(levels[std::min(i, kChannels - 1)], kWeightBits);
    };
    const v128_t pixels = wasm_i8x16_swizzle(narrow_to_bytes(of(0), of(1), of(2), of(3)), by_pixel);
    const int32_t at = x * kChannels;
    if (at + 4 <= filter.width * kChannels) {  // what spills, the next pixel overwrites
      wasm_v128_store32_lane(a + at, pixels, 0);
      wasm_v128_store32_lane(b + at, pixels, 1);
      wasm_v128_store32_lane(c + at, pixels, 2);
      wasm_v128_store32_lane(d + at, pixels, 3);
    } else {
      uint8_t bytes[16];
      wasm_v128_store(bytes, pixels);
      for (int32_t r = 0; r < 4; ++r) std::memcpy(rows[r] + at, bytes + 4 * r, kChannels);
    }
  }
}

template <int32_t kChannels, int32_t kStride>
void across(const View& image, const Filter& filter, uint8_t* pairs, uint8_t* out) {
  for (int32_t top = 0; top < image.height; top += 4) {
    const uint8_t* from[4];
    uint8_t* to[4];
    for (int32_t r = 0; r < 4; ++r) {
      const int32_t y = std::min(top + r, image.height - 1);  // spare lanes repeat the last row
      from[r] = row_of(image, y);
      to[r] = out + y * filter.width * kChannels;
    }
    transpose<kChannels, kStride>(from, row_extent(image), pairs);
    filter_rows<kChannels>(filter, pairs, to);
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_across_scratch_size(int32_t image_width, int32_t taps, int32_t width) {
  const int32_t pairs = pairs_for(taps);
  return sizeof(Filter) + width * (sizeof(Column) + 8 * pairs) + 15 +
         64 * (image_width / 2 + pairs + 2);
}

void pixlift_convolve_across(const View* image, const int32_t* first, const int32_t* weights,
                             int32_t taps, int32_t width, uint8_t* scratch, uint8_t* out) {
  const int32_t pairs = pairs_for(taps), parts = 2 * pairs * width;
  Filter& filter = *reinterpret_cast<Filter*>(scratch);
  Column* const columns = reinterpret_cast<Column*>(&filter + 1);
  int16_t* const coarse = reinterpret_cast<int16_t*>(columns + width);
  if (weights) {
    filter = {columns, coarse, coarse + parts, pairs, 0, width};
    split_weights(first, weights, taps, filter);
  }
  const auto routine = image->channels == 1       ? across<1, 1>
                       : image->channels == 4     ? across<4, 4>
                       : image->pixel_stride == 4 ? across<3, 4>
                                                  : across<3, 3>;
  routine(*image, filter, __builtin_align_up(reinterpret_cast<uint8_t*>(coarse + 2 * parts), 16),
          out);
}
