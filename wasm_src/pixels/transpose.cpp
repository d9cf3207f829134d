// Copying bytes whose rows and columns have changed places, four pixels by four.
#include <algorithm>

#include "repack.h"

namespace pixlift {
namespace {

// Each column is read in runs long enough to be prefetched, and the rows written stay cached.
constexpr int32_t kTileHeight = 256;

struct Swizzles {
  v128_t spread;   // four pixels down a column of `from`, one to each 32-bit lane
  v128_t missing;  // the channels that `from` lacks
  v128_t pack;     // the lanes, as four pixels along a row of `to`
};

// Goes down four columns. The stores are whole vectors, and spill into the next four.
PIXLIFT_LOOP void copy_columns(const uint8_t* from, int32_t across, int32_t down, int32_t blocks,
                               const Swizzles& swizzles, uint8_t* to, int32_t stride) {
  const auto [spread, missing, pack] = swizzles;
  for (int32_t i = 0; i < blocks; ++i, from += 4 * down, to += 4 * stride) {
    const auto column = [&](int32_t x) {
      return wasm_v128_or(wasm_i8x16_swizzle(wasm_v128_load(from + x * across), spread), missing);
    };
    const v128_t a = column(0), b = column(1), c = column(2), d = column(3);
    const v128_t ab[] = {zip_low_32(a, b), zip_high_32(a, b)};
    const v128_t cd[] = {zip_low_32(c, d), zip_high_32(c, d)};
    for (int32_t k = 0; k < 2; ++k) {
      wasm_v128_store(to + 2 * k * stride,
                      wasm_i8x16_swizzle(wasm_i64x2_shuffle(ab[k], cd[k], 0, 2), pack));
      wasm_v128_store(to + (2 * k + 1) * stride,
                      wasm_i8x16_swizzle(wasm_i64x2_shuffle(ab[k], cd[k], 1, 3), pack));
    }
  }
}

}  // namespace

Size copy_transposed(const View& from, const View& to) {
  const int32_t channels = std::min(from.channels, to.channels);
  const FourPixels four(from.row_stride, from.channel_stride, channels);
  if (!four.fit()) return {0, 0};
  uint8_t spread[16] = {}, missing[16] = {}, pack[16] = {};
  for (int32_t i = 0; i < 16; ++i) {
    const int32_t pixel = i / 4, c = i % 4;
    if (c < channels) spread[i] = four.index(pixel, c);
    if (c >= channels) missing[i] = 255;
    if (c < to.channels) pack[pixel * to.channels + c] = i;
  }
  const Swizzles swizzles{wasm_v128_load(spread), wasm_v128_load(missing), wasm_v128_load(pack)};
  const Size done{four.covered(to.height), covered_by_stores(to)};
  for (int32_t top = 0; top < done.height; top += kTileHeight) {
    const int32_t blocks = std::min(kTileHeight, done.height - top) / 4;
    for (int32_t x = 0; x < done.width; x += 4) {
      copy_columns(row_of(from, top) + (x * from.pixel_stride + four.start()), from.pixel_stride,
                   from.row_stride, blocks, swizzles,
                   to.data + top * to.row_stride + x * to.channels, to.row_stride);
    }
  }
  return done;
}

}  // namespace pixlift
