// An image's bytes as an array.
#include <type_traits>

#include "../rows/rows.h"
#include "repack.h"

namespace pixlift {
namespace {

template <typename T>
PIXLIFT_LOOP void widen(const uint8_t* bytes, int32_t count, T* out) {
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 8 <= count; i += 4) {
    const v128_t integers = wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(bytes + i));
    wasm_v128_store(out + i, std::is_same_v<T, float> ? load_four<uint8_t>(bytes + i) : integers);
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) out[i] = bytes[i];
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_copy(const Image* image, const View* out, uint8_t* scratch, int32_t size) {
  Arena arena(scratch, size);
  // A strip becomes a few columns of a transposed output, which should fill their cache lines.
  Rows& rows = image_rows(arena, *image, (is_transposed(*out) ? 8 : 1) * kStripBytes);
  const Span columns{0, out->width};
  rows.expect_every_row();
  rows.open(arena, 1, columns);
  for (int32_t y = 0; y < out->height && !arena.full(); y += rows.group) {
    const int32_t count = std::min(rows.group, out->height - y);
    repack(part_of(rows.view, rows.row(y), count, columns),
           part_of(*out, row_of(*out, y), count, columns));
  }
  return arena.needed();
}

int32_t pixlift_is_opaque(const uint8_t* rgba, int32_t count) {
  uint32_t all = ~0u;
#pragma clang loop interleave_count(4)
  for (int32_t i = 0; i < count; ++i) all &= load<uint32_t>(rgba + 4 * i);
  return all >> 24 == 255;
}

int32_t pixlift_widen(const Image* image, int32_t channels, int32_t kind, void* out,
                      uint8_t* scratch, int32_t size) {
  Arena arena(scratch, size);
  Rows& rows = image_rows(arena, *image);
  const Span columns{0, rows.view.width};
  const int32_t count = columns.end * channels;
  rows.expect_every_row();
  rows.open(arena, 1, columns);
  const View kept{arena.take<uint8_t>(count), 'u', 1, 1, columns.end, channels, count, channels, 1};
  for (int32_t y = 0; y < rows.view.height && !arena.full(); ++y) {
    repack(part_of(rows.view, rows.row(y), 1, columns), kept);
    if (kind == 'f') {
      widen(kept.data, count, static_cast<float*>(out) + y * count);
    } else {
      widen(kept.data, count, static_cast<int32_t*>(out) + y * count);
    }
  }
  return arena.needed();
}
