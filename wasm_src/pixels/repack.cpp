// Whatever the layout, four pixels of bytes are brought into one vector, and one swizzle puts them
// in order. That covers dropping and adding alpha, grey, BGR, planes and flipped views.
#include "repack.h"

#include <utility>

namespace pixlift {
namespace {

// Where the bytes of four pixels come from, in the vector that is loaded for them.
struct Order {
  template <typename Index>
  Order(int32_t channels, int32_t to_channels, Index index) {
    for (int32_t pixel = 0, i = 0; pixel < 4; ++pixel) {
      for (int32_t c = 0; c < to_channels; ++c, ++i) {
        if (c < channels) picks[i] = index(pixel, c);
        if (c >= channels) missing[i] = 255;
      }
    }
  }

  uint8_t picks[16] = {}, missing[16] = {};
};

template <typename Load>
PIXLIFT_LOOP void by_fours(const uint8_t* from, int32_t from_step, Load load, const Order& order,
                           int32_t count, uint8_t* to, int32_t to_step) {
  const v128_t picks = wasm_v128_load(order.picks), missing = wasm_v128_load(order.missing);
#pragma clang loop unroll_count(4)
  for (int32_t x = 0; x < count; x += 4, from += 4 * from_step, to += 4 * to_step) {
    wasm_v128_store(to, wasm_v128_or(wasm_i8x16_swizzle(load(from), picks), missing));
  }
}

// Copies what it can of the left of each row, and returns how much.
Size copy_rows(const View& from, const View& to) {
  const int32_t channels = std::min(from.channels, to.channels), plane = from.channel_stride;
  const auto run = [&](int32_t start, int32_t covered, auto load, auto index) {
    const Order order(channels, to.channels, index);
    const int32_t count = std::min(covered, covered_by_stores(to));
    for (int32_t y = 0; y < to.height && count > 0; ++y) {
      by_fours(row_of(from, y) + start, from.pixel_stride, load, order, count,
               to.data + y * to.row_stride, to.channels);
    }
    return Size{to.height, count};
  };
  if (const FourPixels four(from.pixel_stride, plane, channels); four.fit()) {
    return run(
        four.start(), four.covered(to.width), [](const uint8_t* at) { return wasm_v128_load(at); },
        [&](int32_t pixel, int32_t c) { return four.index(pixel, c); });
  }
  if (from.pixel_stride != 1 || channels != 3) return {0, 0};
  const auto of_three_planes = [plane](const uint8_t* at) {
    const v128_t two = wasm_v128_load32_lane(at + plane, wasm_v128_load32_zero(at), 1);
    return wasm_v128_load32_lane(at + 2 * plane, two, 2);
  };
  return run(0, to.width / 4 * 4, of_three_planes,
             [](int32_t pixel, int32_t c) { return 4 * c + pixel; });
}

// Row y, from column `left` on.
template <typename T>
PIXLIFT_LOOP void by_value(const View& from, const View& to, int32_t y, int32_t left) {
  const int32_t from_step = from.pixel_stride, to_step = to.pixel_stride, width = to.width;
  for (int32_t c = 0; c < to.channels; ++c) {
    const uint8_t* const values =
        c < from.channels ? row_of(from, y) + c * from.channel_stride : nullptr;
    uint8_t* const targets = to.data + y * to.row_stride + c * to.channel_stride;
#pragma clang loop vectorize(disable)
    for (int32_t x = left; x < width; ++x) {
      const T value = values ? load<T>(values + x * from_step) : ~T{};
      std::memcpy(targets + x * to_step, &value, sizeof(T));
    }
  }
}

void transpose(View& view) {
  std::swap(view.height, view.width);
  std::swap(view.row_stride, view.pixel_stride);
}

void mirror(View& view) {
  view.data += (view.width - 1) * view.pixel_stride;
  view.pixel_stride = -view.pixel_stride;
}

bool has_plain_rows(const View& view) {
  return (view.channels == 1 || view.channel_stride == view.item_size) &&
         view.pixel_stride == view.channels * view.item_size;
}

}  // namespace

void repack(View from, View to) {
  // Seen from any side they are the same copy, so take the side from which `to` is in order.
  if (is_transposed(to)) transpose(from), transpose(to);
  if (to.pixel_stride < 0) mirror(from), mirror(to);

  if (from.channels == to.channels && has_plain_rows(from) && has_plain_rows(to)) {
    for (int32_t y = 0; y < to.height; ++y) {
      std::memcpy(to.data + y * to.row_stride, row_of(from, y), row_extent(to));
    }
    return;
  }
  Size done{0, 0};
  if (to.item_size == 1 && to.channels <= 4 && has_plain_rows(to)) {
    done = is_transposed(from) ? copy_transposed(from, to) : copy_rows(from, to);
  }
  for (int32_t y = 0; y < to.height; ++y) {
    const int32_t left = y < done.height ? done.width : 0;
    if (left < to.width)
      (to.item_size == 1 ? by_value<uint8_t> : by_value<uint32_t>)(from, to, y, left);
  }
}

}  // namespace pixlift
