// Masks at the picture's size, or which of them is greatest there.
#include "candidates.h"

namespace pixlift {
namespace {

// The two rows that are kept of every mask stay in the nearest cache.
constexpr int32_t kBandBytes = 24 << 10, kNarrowestBand = 64;

PIXLIFT_LOOP void write_values(const Stretched::Row row, int32_t start, int32_t count,
                               uint8_t* out) {
  for (int32_t x = 0; x < count; x += 4)
    store_up_to(out + 4 * x, row.four(start + x), 4 * (count - x));
}

// The first of the greatest so far, in each lane. As in NumPy, NaN is greater than all.
struct Greatest {
  v128_t best, which;

  void offer(v128_t values, v128_t number) {
    const v128_t wins = wasm_v128_andnot(wasm_f32x4_eq(best, best), wasm_f32x4_le(values, best));
    which = wasm_i32x4_max(which, wasm_v128_and(wins, number));
    best = wasm_v128_bitselect(values, best, wins);
  }
};

// `Number` is int32_t, or uint8_t for at most 256 masks.
template <typename Number>
PIXLIFT_LOOP void write_greatest(const Stretched::Row row, int32_t pitch,
                                 const Candidates candidates, int32_t count, uint8_t* out) {
  for (int32_t x = 0; x < count; x += 8) {
    const std::span<const int32_t> masks = candidates.at(x);
    const v128_t first = wasm_i32x4_splat(masks[0]);
    Greatest left{{}, first}, right{{}, first};
    if (masks.size() > 1) {
      left.best = row.four(masks[0] * pitch + x);
      right.best = row.four(masks[0] * pitch + x + 4);
    }
    for (const int32_t c : masks.subspan(1)) {
      left.offer(row.four(c * pitch + x), wasm_i32x4_splat(c));
      right.offer(row.four(c * pitch + x + 4), wasm_i32x4_splat(c));
    }
    if constexpr (sizeof(Number) == 1) {
      const v128_t bytes = wasm_i8x16_shuffle(left.which, right.which, 0, 4, 8, 12, 16, 20, 24, 28,
                                              0, 0, 0, 0, 0, 0, 0, 0);
      x + 8 <= count ? wasm_v128_store64_lane(out + x, bytes, 0)
                     : store_up_to(out + x, bytes, count - x);
    } else {
      store_up_to(out + 4 * x, left.which, 4 * (count - x));
      store_up_to(out + 4 * x + 16, right.which, 4 * (count - x - 4));
    }
  }
}

bool has_same_ends(const Tap& a, const Tap& b) { return a.low == b.low && a.high == b.high; }

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_stretch(const View* masks, const Tap* rows, const Tap* columns, const View* out,
                        uint8_t* scratch, int32_t size) {
  Arena arena(scratch, size);
  const int32_t channels = masks->channels;
  const int32_t band = std::max(kBandBytes / 8 / channels, kNarrowestBand);
  Stretched stretched(arena, *masks, std::min(band, out->width));
  Candidates candidates(arena, stretched.pitch, channels);
  for (int32_t x = 0; x < out->width && !arena.full(); x += stretched.pitch) {
    const int32_t count = std::min(stretched.pitch, out->width - x);
    stretched.begin_band(columns + x, count);
    for (int32_t y = 0; y < out->height; ++y) {
      const Stretched::Row row = stretched.row(rows[y]);
      uint8_t* const target = out->data + y * out->row_stride + out->item_size * x;
      if (out->kind != 'f') {
        if (y == 0 || !has_same_ends(rows[y], rows[y - 1])) {
          const bool is_shared = y + 1 < out->height && has_same_ends(rows[y], rows[y + 1]);
          is_shared ? candidates.search(row, count) : candidates.take_all();
        }
        const auto write = out->item_size == 1 ? write_greatest<uint8_t> : write_greatest<int32_t>;
        write(row, stretched.pitch, candidates, count, target);
        continue;
      }
      for (int32_t c = 0; c < channels; ++c) {
        write_values(row, c * stretched.pitch, count, target + c * out->channel_stride);
      }
    }
  }
  return arena.needed();
}
