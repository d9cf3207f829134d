#include "rows.h"

namespace pixlift {

MadeRows::MadeRows(const View& shape, int32_t group_rows) : Rows(shape) {
  group = group_rows;
  const int64_t bytes = int64_t{view.width} * view.pixel_stride + kSpill;
  view.data = nullptr;
  view.row_stride = std::min<int64_t>((bytes + 15) / 16 * 16, INT32_MAX);
}

void MadeRows::open(Arena& arena, int32_t depth, Span columns) {
  // However `depth` neighbouring rows lie, they are in no more groups than this.
  places_ = std::min((depth + group - 2) / group, (view.height - 1) / group) + 1;
  ring_ = arena.take<uint8_t>(int64_t{places_} * group * view.row_stride);
  held_ = arena.take<int32_t>(places_);
  if (!arena.full()) std::fill_n(held_, places_, -1);
  columns_ = columns;
  start(arena);
}

const uint8_t* MadeRows::row(int32_t y) {
  if (y >= last_.begin && y < last_.end) return last_rows_ + (y - last_.begin) * view.row_stride;
  const int32_t number = y / group, place = number % places_, top = number * group;
  uint8_t* const rows = ring_ + place * group * view.row_stride;
  if (held_[place] != number) {
    held_[place] = number;
    make(top, std::min(group, view.height - top), rows);
  }
  last_ = {top, top + group};
  last_rows_ = rows;
  return rows + (y - top) * view.row_stride;
}

int32_t MadeRows::affordable_depth(int32_t wanted, int64_t budget) const {
  return int64_t{wanted} * view.row_stride <= budget ? wanted : 1;
}

}  // namespace pixlift

// An abstract class refers to this, and the module is to import nothing that it can do without.
extern "C" void __cxa_pure_virtual() { __builtin_trap(); }
