// Whatever the layout, four pixels of bytes are brought into one vector, and one swizzle puts them
// in order. That covers dropping and adding alpha, grey, BGR, and flipped and transposed views.
#include "repack.h"

#include <algorithm>
#include <utility>

namespace pixlift {
namespace {

// A transposed image is copied in tiles so wide, whose cache lines each serve many rows.
constexpr int32_t kTileWidth = 64;

class Repacker {
 public:
  Repacker(const View& from, const View& to)
      : from_(from), to_(to), channels_(std::min(from.channels, to.channels)) {
    const int32_t pixel = from.pixel_stride, reach = (channels_ - 1) * from.channel_stride;
    const int32_t lowest = std::min(reach, 0), bytes = std::abs(reach) + 1;
    const bool to_is_packed = to.pixel_stride == to.channels && to.channel_stride == 1;
    if (to.item_size != 1 || to.channels > 4 || !to_is_packed) return;
    // The stores are whole vectors, and the next one overwrites what each spills.
    wide_ = to.width - 15 / to.channels;
    if (pixel != 0 && 3 * int64_t{std::abs(pixel)} + bytes <= 16) {
      // The sixteen bytes start at the first pixel, and run on along the row.
      way_ = kOneLoad;
      start_ = pixel > 0 ? lowest : lowest + bytes - 16;
      wide_ = std::min(wide_, to.width - (16 - bytes + std::abs(pixel) - 1) / std::abs(pixel));
      set_order(-start_, pixel, from.channel_stride);
    } else if (bytes <= 4) {
      way_ = kWordOfEachPixel;
      start_ = lowest;
      for (int32_t i = 0; i < 4; ++i) words_[i] = std::min(i, to.width - 1) * pixel;
      set_order(-start_, 4, from.channel_stride);
      // A word may run on past its pixel, which is safe anywhere but at the very end of the array.
      last_word_ =
          from.data + std::max((from.height - 1) * from.row_stride, 0) + lowest + bytes - 4;
    } else if (pixel == 1) {
      way_ = kWordOfEachChannel;
      for (int32_t c = 0; c < 4; ++c) words_[c] = std::min(c, channels_ - 1) * from.channel_stride;
      set_order(0, 1, 4);
    }
  }

  void copy(int32_t y, int32_t begin, int32_t end) const {
    const uint8_t* const from = row_of(from_, y);
    uint8_t* const to = const_cast<uint8_t*>(row_of(to_, y));
    const bool is_safe = way_ != kWordOfEachPixel || from + start_ <= last_word_;
    const int32_t stop = way_ == kByValue || !is_safe ? begin : std::min(end - 3, wide_);
    const int32_t x = way_ == kOneLoad ? by_fours<true>(from, to, begin, stop)
                                       : by_fours<false>(from, to, begin, stop);
    if (to_.item_size == 1) return by_value<uint8_t>(from, to, x, end);
    by_value<uint32_t>(from, to, x, end);
  }

 private:
  enum Way { kByValue, kOneLoad, kWordOfEachPixel, kWordOfEachChannel };

  // In the vector that is loaded, a value is at origin + pixel * pixel_step + channel *
  // channel_step.
  void set_order(int32_t origin, int32_t pixel_step, int32_t channel_step) {
    for (int32_t pixel = 0, i = 0; pixel < 4; ++pixel) {
      for (int32_t c = 0; c < to_.channels; ++c, ++i) {
        order_[i] = c < channels_ ? origin + pixel * pixel_step + c * channel_step : 0;
        missing_[i] = c < channels_ ? 0 : 255;
      }
    }
  }

  // Copies the fours that start before `stop`, and returns where the next would.
  template <bool kIsOneLoad>
  PIXLIFT_LOOP int32_t by_fours(const uint8_t* from, uint8_t* to, int32_t x, int32_t stop) const {
    const v128_t order = wasm_v128_load(order_), missing = wasm_v128_load(missing_);
    const int32_t from_step = from_.pixel_stride, to_step = to_.channels, start = start_;
    const auto [a, b, c, d] = words_;
#pragma clang loop unroll_count(4)
    for (; x < stop; x += 4) {
      const uint8_t* const at = from + (start + x * from_step);
      v128_t bytes = kIsOneLoad ? wasm_v128_load(at) : wasm_v128_load32_zero(at + a);
      if (!kIsOneLoad) {
        bytes = wasm_v128_load32_lane(at + b, bytes, 1);
        bytes = wasm_v128_load32_lane(at + c, bytes, 2);
        bytes = wasm_v128_load32_lane(at + d, bytes, 3);
      }
      wasm_v128_store(to + x * to_step, wasm_v128_or(wasm_i8x16_swizzle(bytes, order), missing));
    }
    return x;
  }

  template <typename T>
  PIXLIFT_LOOP void by_value(const uint8_t* from, uint8_t* to, int32_t begin, int32_t end) const {
    const int32_t from_step = from_.pixel_stride, to_step = to_.pixel_stride;
    for (int32_t c = 0; c < to_.channels && begin < end; ++c) {
      const uint8_t* const values = c < channels_ ? from + c * from_.channel_stride : nullptr;
      uint8_t* const targets = to + c * to_.channel_stride;
#pragma clang loop vectorize(disable)
      for (int32_t x = begin; x < end; ++x) {
        const T value = values ? load<T>(values + x * from_step) : ~T{};
        std::memcpy(targets + x * to_step, &value, sizeof(T));
      }
    }
  }

  const View from_, to_;
  const int32_t channels_;
  Way way_ = kByValue;
  int32_t wide_ = 0;   // a four may start at any column before this
  int32_t start_ = 0;  // from a pixel's address to that of its loads
  int32_t words_[4] = {};
  const uint8_t* last_word_ = nullptr;  // the highest address of a row's first word that is safe
  uint8_t order_[16] = {}, missing_[16] = {};
};

void transpose(View& view) {
  std::swap(view.height, view.width);
  std::swap(view.row_stride, view.pixel_stride);
}

void mirror(View& view) {
  view.data += (view.width - 1) * view.pixel_stride;
  view.pixel_stride = -view.pixel_stride;
}

bool has_plain_rows(const View& view) {
  return view.channel_stride == view.item_size &&
         view.pixel_stride == view.channels * view.item_size;
}

}  // namespace

void repack(View from, View to) {
  for (View* const view : {&from, &to}) {
    if (view->channels == 1) view->channel_stride = view->item_size;
  }
  // Seen from any side they are the same copy, so take the side from which `to` is in order.
  if (is_transposed(to)) transpose(from), transpose(to);
  if (to.pixel_stride < 0) mirror(from), mirror(to);

  if (from.channels == to.channels && has_plain_rows(from) && has_plain_rows(to)) {
    for (int32_t y = 0; y < to.height; ++y) {
      std::memcpy(to.data + y * to.row_stride, row_of(from, y), row_extent(to));
    }
    return;
  }
  const Repacker repacker(from, to);
  const int32_t tile = is_transposed(from) ? kTileWidth : to.width;
  for (int32_t x = 0; x < to.width; x += tile) {
    for (int32_t y = 0; y < to.height; ++y) repacker.copy(y, x, std::min(x + tile, to.width));
  }
}

}  // namespace pixlift
