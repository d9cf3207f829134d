// Masks at the picture's size, or which of them is greatest there.
#include "stretched.h"

namespace pixlift {
namespace {

// The two rows that are kept of every mask stay in the nearest cache.
constexpr int32_t kBandBytes = 24 << 10, kNarrowestBand = 64;

void store_up_to_four(uint8_t* out, v128_t four, int32_t count) {
  if (count >= 4) return wasm_v128_store(out, four);
  if (count > 0) std::memcpy(out, &four, 4 * count);
}

PIXLIFT_LOOP void write_values(const Stretched::Row row, int32_t start, int32_t count,
                               uint8_t* out) {
  for (int32_t x = 0; x < count; x += 4)
    store_up_to_four(out + 4 * x, row.four(start + x), count - x);
}

// The first of the greatest so far, in each lane.
class Greatest {
 public:
  explicit Greatest(v128_t first) : best_(first), sum_(first) {}

  void offer(v128_t values, v128_t number) {
    which_ = wasm_i32x4_max(which_, wasm_v128_and(wasm_f32x4_gt(values, best_), number));
    best_ = wasm_f32x4_pmax(best_, values);
    sum_ = wasm_f32x4_add(sum_, values);
  }

  // As in NumPy, the first NaN is greater than all. The sum tells if there may have been one.
  v128_t which(const Stretched::Row& row, int32_t x, int32_t pitch, int32_t channels) const {
    v128_t found = which_;
    if (!wasm_v128_any_true(wasm_f32x4_ne(sum_, sum_))) return found;
    for (int32_t c = channels - 1; c >= 0; --c) {
      const v128_t values = row.four(c * pitch + x);
      found = wasm_v128_bitselect(wasm_i32x4_splat(c), found, wasm_f32x4_ne(values, values));
    }
    return found;
  }

 private:
  v128_t best_, sum_, which_{};
};

PIXLIFT_LOOP void write_greatest(const Stretched::Row row, int32_t pitch, int32_t channels,
                                 int32_t count, uint8_t* out) {
  for (int32_t x = 0; x < count; x += 8) {
    Greatest left(row.four(x)), right(row.four(x + 4));
    v128_t number{};
    for (int32_t at = pitch + x; at < channels * pitch; at += pitch) {
      number = wasm_i32x4_add(number, wasm_i32x4_const_splat(1));
      left.offer(row.four(at), number);
      right.offer(row.four(at + 4), number);
    }
    store_up_to_four(out + 4 * x, left.which(row, x, pitch, channels), count - x);
    store_up_to_four(out + 4 * x + 16, right.which(row, x + 4, pitch, channels), count - x - 4);
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_stretch(const View* masks, const Tap* rows, const Tap* columns, const View* out,
                        uint8_t* scratch, int32_t size) {
  Arena arena(scratch, size);
  const int32_t channels = masks->channels;
  const int32_t band = std::max(kBandBytes / 8 / channels, kNarrowestBand);
  Stretched stretched(arena, *masks, std::min(band, out->width));
  for (int32_t x = 0; x < out->width && !arena.full(); x += stretched.pitch) {
    const int32_t count = std::min(stretched.pitch, out->width - x);
    stretched.begin_band(columns + x, count);
    for (int32_t y = 0; y < out->height; ++y) {
      const Stretched::Row row = stretched.row(rows[y]);
      uint8_t* const target = out->data + y * out->row_stride + 4 * x;
      if (out->kind == 'i') {
        write_greatest(row, stretched.pitch, channels, count, target);
        continue;
      }
      for (int32_t c = 0; c < channels; ++c) {
        write_values(row, c * stretched.pitch, count, target + c * out->channel_stride);
      }
    }
  }
  return arena.needed();
}
