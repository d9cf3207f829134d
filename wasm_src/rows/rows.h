// How every kernel gets its pixels: a row at a time, from a chain of steps that each make their
// rows only when asked, and keep only the last few. So no step holds a whole image, and rows and
// columns that nobody asks for are never fetched, converted or filtered.
#pragma once

#include "../simd.h"
#include "arena.h"

namespace pixlift {

struct Span {
  int32_t begin, end;

  int32_t length() const { return end - begin; }
};

// This class is an array that is read where it lies.
class Rows {
 public:
  explicit Rows(const View& array) : view(array), group(array.height) {}

  // Comes before any row. The caller needs `columns`, of up to `depth` neighbouring rows at once.
  // The other columns can be read, but hold anything.
  virtual void open(Arena&, int32_t /*depth*/, Span /*columns*/) {}

  // The address of a row's first column.
  virtual const uint8_t* row(int32_t y) { return row_of(view, y); }

  // May come before `open`, to say that no row between those that are asked for will be skipped.
  virtual void expect_every_row() {}

  // `wanted`, or 1 if holding so many rows would take more than `budget` bytes.
  virtual int32_t affordable_depth(int32_t wanted, int64_t /*budget*/) const { return wanted; }

  View view;
  // From each multiple of this on, so many rows are `view.row_stride` apart.
  int32_t group;
};

// Rows that are worked out a group at a time, into a ring.
class MadeRows : public Rows {
 public:
  // Of `shape`, the address and the row stride are not used.
  MadeRows(const View& shape, int32_t group_rows);

  void open(Arena& arena, int32_t depth, Span columns) override;
  const uint8_t* row(int32_t y) override;
  int32_t affordable_depth(int32_t wanted, int64_t budget) const override;

 protected:
  // Takes the step's own memory, fills its tables if the arena is not full, and opens its input.
  virtual void start(Arena&) {}
  // Writes `count` rows. It may write the whole group, and kSpill bytes past each row's end.
  virtual void make(int32_t top, int32_t count, uint8_t* out) = 0;

  static constexpr int32_t kSpill = 64;
  Span columns_{};

 private:
  uint8_t* ring_ = nullptr;
  int32_t* held_ = nullptr;  // for each place in the ring, the number of the group that is there
  int32_t places_ = 0;
  Span last_{};  // the group that was last asked for, which spares the next row two divisions
  const uint8_t* last_rows_ = nullptr;
};

inline View with_size(View view, int32_t height, int32_t width) {
  view.height = height;
  view.width = width;
  return view;
}

// `view`, at another size and with no gaps between its values.
inline View packed(View view, int32_t height, int32_t width) {
  view.channel_stride = view.item_size;
  view.pixel_stride = view.channels * view.item_size;
  return with_size(view, height, width);
}

inline View as_floats(View view) {
  view.kind = 'f';
  view.item_size = 4;
  return view;
}

// `view`, with four bytes to a pixel whatever its channels.
inline View as_rgba(View view) {
  view.kind = 'u';
  view.item_size = view.channel_stride = 1;
  view.pixel_stride = 4;
  return view;
}

// Some columns of `count` rows that lie as `view`'s do, of which the first is at `rows`.
inline View part_of(View view, const uint8_t* rows, int32_t count, Span columns) {
  view.data = const_cast<uint8_t*>(rows) + columns.begin * view.pixel_stride;
  return with_size(view, count, columns.length());
}

Rows& yuv_rows(Arena& arena, const View& luma, const Planes& planes);

// So much of a stream stays in the cache between the copy and the kernel.
constexpr int32_t kStripBytes = 384 << 10;

// Any image's rows. An array keeps its strides.
Rows& image_rows(Arena& arena, const Image& image, int32_t strip_bytes = kStripBytes);

// The same, with pixels in order and no gaps, but for the alpha that RGB leaves in RGBA.
Rows& packed_rows(Arena& arena, const Image& image);

// Packed rows, laid over a `background` of R, G and B if they have alpha, and with `grey` as one
// channel. Rows that have alpha must come with a background.
Rows& recoloured(Arena& arena, Rows& input, const float* background, bool grey);

// Changes `count` pixels of RGBA where they lie. Their alpha is then 255.
void lay_over_white(uint8_t* rgba, int32_t count);

// Opens the last step, and unless the arena is then full, copies its rows to `out`.
void write_rows(Arena& arena, Rows& rows, const View& out);

bool overhangs(const View& image, Span rows, Span columns);

// A rectangle of packed rows. If it overhangs them, `pad` is the pixel outside.
Rows& region(Arena& arena, Rows& input, Span rows, Span columns, const uint8_t* pad = nullptr);

}  // namespace pixlift
