// Undoing PNG's filters. A row holds each byte's difference from a guess that its neighbours make.
#include "../simd.h"

namespace pixlift {
namespace {

enum Filter : uint8_t { kSub = 1, kUp, kAverage, kPaeth };

// A pixel depends on the one before it, so a vector holds one pixel, with a byte in each 16 bits.
template <int kBytes>
v128_t load_pixel(const uint8_t* address) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, address, kBytes);
  return wasm_u16x8_extend_low_u8x16(wasm_u64x2_splat(bytes));
}

template <int kBytes, typename Guess>
PIXLIFT_LOOP void undo(const uint8_t* row, const uint8_t* above, int32_t length, uint8_t* out,
                       Guess guess) {
  v128_t left = wasm_i16x8_const_splat(0), corner = left;
  for (int32_t at = 0; at + kBytes <= length; at += kBytes) {
    const v128_t up = load_pixel<kBytes>(above + at);
    left = wasm_i8x16_add(load_pixel<kBytes>(row + at), guess(left, up, corner));
    corner = up;
    const uint64_t bytes = wasm_u64x2_extract_lane(wasm_u8x16_narrow_i16x8(left, left), 0);
    std::memcpy(out + at, &bytes, kBytes);
  }
}

// Of the three, the first that is nearest to left + up - corner.
v128_t paeth(v128_t left, v128_t up, v128_t corner) {
  const v128_t down = wasm_i16x8_sub(up, corner), across = wasm_i16x8_sub(left, corner);
  const v128_t to_left = wasm_i16x8_abs(down), to_up = wasm_i16x8_abs(across);
  const v128_t to_corner = wasm_i16x8_abs(wasm_i16x8_add(down, across));
  const v128_t other = wasm_v128_bitselect(corner, up, wasm_i16x8_gt(to_up, to_corner));
  return wasm_v128_bitselect(other, left, wasm_i16x8_gt(to_left, wasm_i16x8_min(to_up, to_corner)));
}

template <int kBytes>
void undo_row(uint8_t filter, const uint8_t* row, const uint8_t* above, int32_t length,
              uint8_t* __restrict out) {
  switch (filter) {
    case kSub:
      return undo<kBytes>(row, above, length, out,
                          [](v128_t left, v128_t, v128_t) { return left; });
    case kUp:
      for (int32_t at = 0; at < length; ++at) out[at] = row[at] + above[at];
      return;
    case kAverage:
      return undo<kBytes>(row, above, length, out, [](v128_t left, v128_t up, v128_t) {
        return wasm_u16x8_shr(wasm_i16x8_add(left, up), 1);
      });
    case kPaeth:
      return undo<kBytes>(row, above, length, out, [](v128_t left, v128_t up, v128_t corner) {
        return paeth(left, up, corner);
      });
    default:
      std::memcpy(out, row, length);
  }
}

auto routine_for(int32_t pixel_bytes) {
  switch (pixel_bytes) {
    case 2:
      return undo_row<2>;
    case 3:
      return undo_row<3>;
    case 4:
      return undo_row<4>;
    case 6:
      return undo_row<6>;
    case 8:
      return undo_row<8>;
    default:
      return undo_row<1>;
  }
}

}  // namespace
}  // namespace pixlift

void pixlift_unfilter(const uint8_t* filtered, const uint8_t* above, int32_t count, int32_t length,
                      int32_t pixel_bytes, uint8_t* out) {
  const auto routine = pixlift::routine_for(pixel_bytes);
  for (int32_t y = 0; y < count; ++y, filtered += 1 + length, above = out, out += length) {
    routine(filtered[0], filtered + 1, above, length, out);
  }
}
