// Pillow's GaussianBlur: three box passes across and three down, with bytes between them.
//
// A vector holds one place of sixteen lines, so every pass runs along vectors. The rows of the
// image are transposed into such lines, and its columns are such lines already.
#include "../pixels/repack.h"
#include "../rows/rows.h"

namespace pixlift {
namespace {

// Columns are fetched a cache line at a time.
constexpr int32_t kColumnVectors = 4;
// A weight has up to 25 bits. Without these it fits in the 16 of a dot product.
constexpr int32_t kLowBits = 10;

struct Box {
  int32_t radius, inner, outer;
};

struct Words {
  v128_t low, high;

  static Words of(v128_t bytes) {
    return {wasm_u16x8_extend_low_u8x16(bytes), wasm_u16x8_extend_high_u8x16(bytes)};
  }
};

// Sixteen sums, which wrap round on their way but end in 32 bits.
struct Sums {
  v128_t fours[4];

  void add(v128_t bytes, uint32_t weight) {
    const auto [low, high] = Words::of(bytes);
    const v128_t values[] = {wasm_u32x4_extend_low_u16x8(low), wasm_u32x4_extend_high_u16x8(low),
                             wasm_u32x4_extend_low_u16x8(high), wasm_u32x4_extend_high_u16x8(high)};
    for (int32_t i = 0; i < 4; ++i) {
      fours[i] = wasm_i32x4_add(fours[i], wasm_i32x4_mul(values[i], wasm_u32x4_splat(weight)));
    }
  }

  v128_t top_bytes() const {
    const auto top = [&](int32_t i) { return wasm_u32x4_shr(fours[i], 24); };
    return narrow_to_bytes(top(0), top(1), top(2), top(3));
  }
};

v128_t pair_of(int32_t first, int32_t second) {
  return zip_low_16(wasm_i16x8_splat(first), wasm_i16x8_splat(second));
}

// `line` has room for `reach` + 2 more on each side. The reach is the radius, or the length if
// less.
PIXLIFT_LOOP void pass(v128_t* line, int32_t length, int32_t reach, const Box box, v128_t* out,
                       int32_t step) {
  std::fill_n(line - reach - 2, reach + 2, line[0]);
  std::fill_n(line + length, reach + 2, line[length - 1]);
  const v128_t half = wasm_i32x4_const_splat(1 << 23);
  const uint32_t inner = box.inner;
  Sums sums{{half, half, half, half}};
  sums.add(line[0], (box.radius + 1u) * inner + box.outer);
  for (int32_t i = 1; i <= reach; ++i) sums.add(line[i], inner);
  sums.add(line[reach + 1], (box.radius - reach) * inner + box.outer);

  // With each step, at either end, one value moves between the outer weight and the inner one, and
  // its neighbour between the outer weight and none.
  const int32_t between = box.inner - box.outer, mask = (1 << kLowBits) - 1;
  const v128_t high_weights = pair_of(between >> kLowBits, box.outer >> kLowBits);
  const v128_t low_weights = pair_of(between & mask, box.outer & mask);
  const auto move = [&](v128_t& four, v128_t pairs) {
    const v128_t high = wasm_i32x4_shl(wasm_i32x4_dot_i16x8(pairs, high_weights), kLowBits);
    four = wasm_i32x4_add(four, wasm_i32x4_add(high, wasm_i32x4_dot_i16x8(pairs, low_weights)));
  };
  Words ahead = Words::of(line[reach + 1]), behind = Words::of(line[-reach - 1]);
  for (int32_t i = 0; i < length; ++i, out += step) {
    *out = sums.top_bytes();
    const Words entering = Words::of(line[i + reach + 2]), leaving = Words::of(line[i - reach]);
    const auto move_eight = [&](int32_t at, v128_t Words::* part) {
      const v128_t near = wasm_i16x8_sub(ahead.*part, leaving.*part);
      const v128_t far = wasm_i16x8_sub(entering.*part, behind.*part);
      move(sums.fours[at], zip_low_16(near, far));
      move(sums.fours[at + 1], zip_high_16(near, far));
    };
    move_eight(0, &Words::low);
    move_eight(2, &Words::high);
    ahead = entering;
    behind = leaving;
  }
}

// Blurs lines of one length, which are interleaved in `values`.
class Lines {
 public:
  Lines(Arena& arena, const Box& box, int32_t length, int32_t count)
      : values(arena.take<v128_t>(int64_t{length} * count + 16)),
        box_(box),
        length_(length),
        count_(count),
        reach_(std::min(box.radius, length)),
        padded_{arena.take<v128_t>(length + 2 * reach_ + 4),
                arena.take<v128_t>(length + 2 * reach_ + 4)} {}

  void blur(int32_t which) const {
    v128_t *const first = padded_[0] + reach_ + 2, *const second = padded_[1] + reach_ + 2;
    const int32_t length = length_, count = count_;
    for (int32_t i = 0; i < length; ++i) first[i] = values[i * count + which];
    pass(first, length, reach_, box_, second, 1);
    pass(second, length, reach_, box_, first, 1);
    pass(first, length, reach_, box_, values + which, count);
  }

  v128_t* const values;

 private:
  const Box box_;
  const int32_t length_, count_, reach_;
  v128_t* const padded_[2];
};

// Transposes 16×16 bytes, from `get(i)` to `put(i, vector)`.
template <typename Get, typename Put>
void transpose(Get get, Put put) {
  const auto zip_twice = [](v128_t a, v128_t b, v128_t c, v128_t d, auto keep) {
    const v128_t ac_low = zip_low_8(a, c), ac_high = zip_high_8(a, c);
    const v128_t bd_low = zip_low_8(b, d), bd_high = zip_high_8(b, d);
    keep(0, zip_low_8(ac_low, bd_low));
    keep(1, zip_high_8(ac_low, bd_low));
    keep(2, zip_low_8(ac_high, bd_high));
    keep(3, zip_high_8(ac_high, bd_high));
  };
  v128_t half[16];
#pragma clang loop unroll(full)
  for (int32_t i = 0; i < 4; ++i) {
    zip_twice(get(i), get(i + 4), get(i + 8), get(i + 12),
              [&](int32_t j, v128_t v) { half[4 * i + j] = v; });
  }
#pragma clang loop unroll(full)
  for (int32_t i = 0; i < 4; ++i) {
    zip_twice(half[i], half[i + 4], half[i + 8], half[i + 12],
              [&](int32_t j, v128_t v) { put(4 * i + j, v); });
  }
}

// Sixteen rows from `top` on. Past the bottom, the last row stands for the rest.
PIXLIFT_LOOP void blur_rows(const View& image, int32_t top, const Lines& lines, const View& out) {
  const int32_t bytes = image.width * image.channels;
  const uint8_t* from[16];
  uint8_t* to[16];
  for (int32_t i = 0; i < 16; ++i) {
    const int32_t y = std::min(top + i, image.height - 1);
    from[i] = row_of(image, y);
    to[i] = out.data + y * out.row_stride;
  }
  v128_t* const values = lines.values;
  for (int32_t x = 0; x < bytes; x += 16) {
    transpose([&](int32_t i) { return load_up_to(from[i] + x, bytes - x); },
              [&](int32_t i, v128_t column) { values[x + i] = column; });
  }
  for (int32_t c = 0; c < image.channels; ++c) lines.blur(c);
  for (int32_t x = 0; x < bytes; x += 16) {
    transpose([&](int32_t i) { return values[x + i]; },
              [&](int32_t i, v128_t row) { store_up_to(to[i] + x, row, bytes - x); });
  }
}

// The columns of bytes from `left` on, in place.
PIXLIFT_LOOP void blur_columns(const View& image, int32_t left, const Lines& lines) {
  const int32_t bytes = image.width * image.channels - left;
  const int32_t count = std::min((bytes + 15) / 16, kColumnVectors);
  const auto each = [&, image, values = lines.values](auto action) {
    for (int32_t y = 0; y < image.height; ++y) {
      uint8_t* const row = image.data + y * image.row_stride + left;
      for (int32_t i = 0; i < count; ++i)
        action(values[y * kColumnVectors + i], row + 16 * i, bytes - 16 * i);
    }
  };
  each([](v128_t& value, const uint8_t* place, int32_t rest) { value = load_up_to(place, rest); });
  for (int32_t i = 0; i < count; ++i) lines.blur(i);
  each([](v128_t value, uint8_t* place, int32_t rest) { store_up_to(place, value, rest); });
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_blur(const View* image, int32_t radius, int32_t inner, int32_t outer,
                     const View* out, uint8_t* scratch, int32_t size) {
  if (radius < 0 || inner < 0 || inner > 1 << 24 || std::abs(int64_t{outer}) > 1 << 24)
    return kRefused;
  Arena arena(scratch, size);
  const Box box{radius, inner, outer};
  const Lines across(arena, box, out->width, out->channels),
      down(arena, box, out->height, kColumnVectors);
  if (arena.full()) return arena.needed();
  if (!has_dense_rows(*image)) repack(*std::exchange(image, out), *out);
  for (int32_t top = 0; top < out->height; top += 16) blur_rows(*image, top, across, *out);
  for (int32_t left = 0; left < out->width * out->channels; left += 16 * kColumnVectors) {
    blur_columns(*out, left, down);
  }
  return arena.needed();
}
