// Kernels that only move values: by their place, or through a table.
#include "simd.h"

namespace pixlift {
namespace {

// kSize is the bytes in a pixel, or 0 where that is not known.
template <int32_t kSize>
PIXLIFT_LOOP void gather_row(const uint8_t* row, const int32_t* columns, int32_t width,
                             int32_t any_size, uint8_t* out) {
  const int32_t size = kSize ? kSize : any_size;
  for (int32_t x = 0; x < width; ++x) std::memcpy(out + x * size, row + columns[x], size);
}

template <typename T>
PIXLIFT_LOOP void look_up_row(const View& image, const uint8_t* row, const T* tables,
                              const View& out, uint8_t* target) {
  const int32_t from_pixel = image.pixel_stride, to_pixel = out.pixel_stride, width = image.width;
  for (int32_t c = 0; c < 3; ++c, tables += 256) {
    const uint8_t* const from = row + c * image.channel_stride;
    uint8_t* const to = target + c * out.channel_stride;
#pragma clang loop unroll_count(8) vectorize(disable)
    for (int32_t x = 0; x < width; ++x) {
      std::memcpy(to + x * to_pixel, tables + from[x * from_pixel], sizeof(T));
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

void pixlift_gather(const View* image, const int32_t* rows, int32_t height, const int32_t* columns,
                    int32_t width, uint8_t* out) {
  const int32_t size = image->channels * image->item_size, row_bytes = width * size;
  const auto routine = size == 1    ? gather_row<1>
                       : size == 3  ? gather_row<3>
                       : size == 4  ? gather_row<4>
                       : size == 12 ? gather_row<12>
                                    : gather_row<0>;
  for (int32_t y = 0; y < height; ++y, out += row_bytes) {
    if (y > 0 && rows[y] == rows[y - 1]) {
      std::memcpy(out, out - row_bytes, row_bytes);
    } else {
      routine(row_of(*image, rows[y]), columns, width, size, out);
    }
  }
}

void pixlift_look_up(const View* image, const uint8_t* tables, const View* out) {
  for (int32_t y = 0; y < image->height; ++y) {
    uint8_t* const target = out->data + y * out->row_stride;
    if (out->item_size == 1) {
      look_up_row(*image, row_of(*image, y), tables, *out, target);
    } else {
      look_up_row(*image, row_of(*image, y), reinterpret_cast<const float*>(tables), *out, target);
    }
  }
}
