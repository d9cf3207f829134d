// Pillow's two passes over uint8, with weights of 22 bits.
//
// The dot product takes 16-bit factors, so each sum is kept as two: of the weights' high parts and
// of their low parts. Joined, they are Pillow's 32-bit sum exactly.
#include <algorithm>

#include "simd.h"

namespace pixlift {
namespace {

constexpr int32_t kLowBits = 11, kWeightBits = 22;

struct Sum {
  v128_t high = wasm_i32x4_const_splat(0), low = wasm_i32x4_const_splat(0);

  void add(v128_t values, v128_t high_weights, v128_t low_weights) {
    high = wasm_i32x4_add(high, wasm_i32x4_dot_i16x8(values, high_weights));
    low = wasm_i32x4_add(low, wasm_i32x4_dot_i16x8(values, low_weights));
  }

  v128_t joined() const { return wasm_i32x4_add(wasm_i32x4_shl(high, kLowBits), low); }
};

v128_t to_levels(v128_t sums) {
  const v128_t half = wasm_i32x4_const_splat(1 << (kWeightBits - 1));
  return wasm_i32x4_shr(wasm_i32x4_add(sums, half), kWeightBits);
}

// Lane i of the result is the sum of the lanes of argument i.
v128_t sum_lanes(v128_t a, v128_t b, v128_t c, v128_t d) {
  const v128_t ab =
      wasm_i32x4_add(wasm_i32x4_shuffle(a, b, 0, 4, 1, 5), wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
  const v128_t cd =
      wasm_i32x4_add(wasm_i32x4_shuffle(c, d, 0, 4, 1, 5), wasm_i32x4_shuffle(c, d, 2, 6, 3, 7));
  return wasm_i32x4_add(wasm_i64x2_shuffle(ab, cd, 0, 2), wasm_i64x2_shuffle(ab, cd, 1, 3));
}

// One plane of 16-bit values for each channel, so that a dot product takes eight taps at once.
template <int32_t kChannels, int32_t kStride>
PIXLIFT_LOOP void split_row(const uint8_t* row, int32_t width, int16_t* planes, int32_t pitch) {
  const int32_t extent = (width - 1) * kStride + kChannels;
  const auto four_pixels = [&](int32_t x) {
    const v128_t bytes = wasm_v128_load(row + x * kStride);
    const v128_t spread = wasm_i8x16_const(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11);
    return kStride == 4 ? bytes : wasm_i8x16_swizzle(bytes, spread);
  };
  const int32_t reach = kStride == 1 ? 8 : 4 * kStride + 16;
  int32_t x = 0;
  for (; x * kStride + reach <= extent; x += 8) {
    if (kStride == 1) {
      wasm_v128_store(planes + x, wasm_u16x8_load8x8(row + x));
      continue;
    }
    const v128_t a = four_pixels(x), b = four_pixels(x + 4);
    // Each 16-bit lane holds two channels of one pixel: red and green, or blue and alpha.
    const v128_t rg = wasm_i16x8_narrow_i32x4(wasm_i32x4_shr(wasm_i32x4_shl(a, 16), 16),
                                              wasm_i32x4_shr(wasm_i32x4_shl(b, 16), 16));
    const v128_t ba = wasm_i16x8_narrow_i32x4(wasm_i32x4_shr(a, 16), wasm_i32x4_shr(b, 16));
    const v128_t low_byte = wasm_i16x8_const_splat(255);
    wasm_v128_store(planes + x, wasm_v128_and(rg, low_byte));
    wasm_v128_store(planes + pitch + x, wasm_u16x8_shr(rg, 8));
    wasm_v128_store(planes + 2 * pitch + x, wasm_v128_and(ba, low_byte));
    if (kChannels == 4) wasm_v128_store(planes + 3 * pitch + x, wasm_u16x8_shr(ba, 8));
  }
#pragma clang loop vectorize(disable)
  for (; x < width; ++x) {
    for (int32_t c = 0; c < kChannels; ++c) planes[c * pitch + x] = row[x * kStride + c];
  }
}

template <int32_t kChannels>
PIXLIFT_LOOP void filter_row(const int16_t* planes, int32_t pitch, const int32_t* first,
                             const int16_t* weights, int32_t groups, int32_t width, uint8_t* out) {
  for (int32_t x = 0; x < width; ++x, out += kChannels) {
    Sum sums[4];
    const int16_t* values = planes + first[x];
    const int16_t* const end = weights + 16 * groups;
    do {
      const v128_t high = wasm_v128_load(weights), low = wasm_v128_load(weights + 8);
      for (int32_t c = 0; c < kChannels; ++c)
        sums[c].add(wasm_v128_load(values + c * pitch), high, low);
      values += 8;
    } while ((weights += 16) != end);
    const auto of = [&](int32_t c) { return sums[std::min(c, kChannels - 1)].joined(); };
    const v128_t levels = to_levels(sum_lanes(of(0), of(1), of(2), of(3)));
    const uint32_t pixel =
        wasm_u32x4_extract_lane(narrow_to_bytes(levels, levels, levels, levels), 0);
    std::memcpy(out, &pixel, kChannels);
  }
}

template <int32_t kChannels, int32_t kStride>
void across(const View& image, const int32_t* first, const int16_t* weights, int32_t groups,
            int32_t width, int16_t* planes, uint8_t* out) {
  const int32_t pitch = image.width + 8 * groups;
  for (int32_t y = 0; y < image.height; ++y, out += width * kChannels) {
    split_row<kChannels, kStride>(row_of(image, y), image.width, planes, pitch);
    filter_row<kChannels>(planes, pitch, first, weights, groups, width, out);
  }
}

// Runs along bytes, whatever the channel count, sixteen at a time.
PIXLIFT_LOOP void down_wide(const View& image, int32_t first, const int16_t* weights,
                            int32_t groups, int32_t extent, uint8_t* out) {
  // The last rows' windows are shorter, and their spare taps must not be read.
  const int32_t rows = std::min(2 * groups, image.height - first), stride = image.row_stride;
  for (int32_t start = 0; start < extent; start += 16) {
    const int32_t x = std::min(start, extent - 16);  // the last vector overlaps the one before
    const uint8_t* const top = row_of(image, first) + x;
    Sum sums[4];
    for (int32_t k = 0; k < rows; k += 2) {
      const v128_t upper = wasm_v128_load(top + k * stride);
      const v128_t lower = wasm_v128_load(top + std::min(k + 1, rows - 1) * stride);
      const v128_t high = wasm_v128_load32_splat(weights + 2 * k);
      const v128_t low = wasm_v128_load32_splat(weights + 2 * k + 2);
      // Neighbouring lanes hold one byte of the upper row and the byte below it.
      const v128_t left =
          wasm_i8x16_shuffle(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      const v128_t right = wasm_i8x16_shuffle(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                              13, 29, 14, 30, 15, 31);
      sums[0].add(wasm_u16x8_extend_low_u8x16(left), high, low);
      sums[1].add(wasm_u16x8_extend_high_u8x16(left), high, low);
      sums[2].add(wasm_u16x8_extend_low_u8x16(right), high, low);
      sums[3].add(wasm_u16x8_extend_high_u8x16(right), high, low);
    }
    const auto of = [&](int32_t i) { return to_levels(sums[i].joined()); };
    wasm_v128_store(out + x, narrow_to_bytes(of(0), of(1), of(2), of(3)));
  }
}

void down_narrow(const View& image, int32_t first, const int16_t* weights, int32_t groups,
                 int32_t extent, uint8_t* out) {
  const int32_t rows = std::min(2 * groups, image.height - first);
  for (int32_t x = 0; x < extent; ++x) {
    int32_t sum = 1 << (kWeightBits - 1);
    for (int32_t k = 0; k < rows; ++k) {
      const int16_t* const parts = weights + k / 2 * 4 + k % 2;
      sum += row_of(image, first + k)[x] * (parts[0] * (1 << kLowBits) + parts[2]);
    }
    out[x] = std::clamp(sum >> kWeightBits, 0, 255);
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_convolve_across(const View* image, const int32_t* first, const int16_t* weights,
                             int32_t groups, int32_t width, int16_t* planes, uint8_t* out) {
  const auto routine = image->channels == 1       ? across<1, 1>
                       : image->channels == 4     ? across<4, 4>
                       : image->pixel_stride == 4 ? across<3, 4>
                                                  : across<3, 3>;
  routine(*image, first, weights, groups, width, planes, out);
}

void pixlift_convolve_down(const View* image, const int32_t* first, const int16_t* weights,
                           int32_t groups, int32_t height, uint8_t* out) {
  const int32_t extent = row_extent(*image), out_stride = image->width * image->pixel_stride;
  const auto routine = extent >= 16 ? down_wide : down_narrow;
  for (int32_t y = 0; y < height; ++y) {
    routine(*image, first[y], weights + y * groups * 4, groups, extent, out + y * out_stride);
  }
}
