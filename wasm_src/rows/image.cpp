// The ends of every chain: from an Image to its rows, and from rows to an array.
#include "../pixels/repack.h"
#include "rows.h"

namespace pixlift {
namespace {

// So many rows of a transposed array share their cache lines.
constexpr int32_t kTransposedRows = 32;

// Whole fours where there is room, as those are what a transposed copy takes at a time.
int32_t strip_rows(int32_t width, int32_t bytes) {
  const int32_t rows = std::max(bytes / 4 / width, 1);
  return rows < 4 ? rows : rows / 4 * 4;
}

PIXLIFT_LOOP void put_in_order(const Stream& stream, uint8_t* pixels, int32_t count) {
  const v128_t order = stream.blue_first
                           ? wasm_i8x16_const(2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15)
                           : wasm_i8x16_const(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const v128_t alpha = wasm_u32x4_splat(stream.no_alpha ? 0xff000000u : 0);
  const auto ordered = [&](v128_t four) {
    return wasm_v128_or(wasm_i8x16_swizzle(four, order), alpha);
  };
  uint8_t* const end = pixels + 4 * count;
#pragma clang loop unroll_count(4)
  for (; end - pixels >= 16; pixels += 16) wasm_v128_store(pixels, ordered(wasm_v128_load(pixels)));
  for (; pixels != end; pixels += 4) {
    wasm_v128_store32_lane(pixels, ordered(wasm_v128_load32_zero(pixels)), 0);
  }
}

class Streamed final : public MadeRows {
 public:
  Streamed(const View& shape, Stream& stream, int32_t strip_bytes)
      : MadeRows(as_rgba(shape), std::min(strip_rows(shape.width, strip_bytes), shape.height)),
        stream_(stream) {
    view.row_stride = 4 * view.width;  // as they arrive
  }

 private:
  void make(int32_t top, int32_t count, uint8_t* out) override {
    stream_.top = top;
    stream_.count = count;
    stream_.rows = out;
    if (stream_.fetch && !stream_.call(stream_.fetch)) stream_.fetch = nullptr;
    if (stream_.blue_first || stream_.no_alpha) put_in_order(stream_, out, count * view.width);
    if (stream_.over_white) lay_over_white(out, count * view.width);
  }

  Stream& stream_;
};

class Repacked final : public MadeRows {
 public:
  explicit Repacked(const View& array)
      : MadeRows(packed(array, array.height, array.width),
                 is_transposed(array) ? std::min(kTransposedRows, array.height) : 1),
        array_(array) {}

 private:
  void make(int32_t top, int32_t count, uint8_t* out) override {
    repack(part_of(array_, row_of(array_, top), count, columns_),
           part_of(view, out, count, columns_));
  }

  const View array_;
};

bool is_packed(const View& view) {
  const int32_t item = view.item_size;
  const bool has_no_gap = view.pixel_stride == view.channels * item;
  return (has_no_gap || (view.channels == 3 && view.pixel_stride == 4 * item)) &&
         (view.channels == 1 || view.channel_stride == item);
}

}  // namespace

Rows& image_rows(Arena& arena, const Image& image, int32_t strip_bytes) {
  if (image.stream) return arena.make<Streamed>(image.view, *image.stream, strip_bytes);
  if (image.planes) return yuv_rows(arena, image.view, *image.planes);
  return arena.make<Rows>(image.view);
}

Rows& packed_rows(Arena& arena, const Image& image) {
  Rows& rows = image_rows(arena, image);
  return is_packed(rows.view) ? rows : arena.make<Repacked>(rows.view);
}

void write_rows(Arena& arena, Rows& rows, const View& out) {
  const Span columns{0, out.width};
  rows.open(arena, 1, columns);
  for (int32_t y = 0; y < out.height && !arena.full(); ++y) {
    repack(part_of(rows.view, rows.row(y), 1, columns), part_of(out, row_of(out, y), 1, columns));
  }
}

}  // namespace pixlift
