// Connected regions, from the runs of set pixels in each row.
#include <bit>

#include "calipers.h"

namespace pixlift {
namespace {

struct Run {
  int32_t y, start, stop;
  int32_t parent;       // an earlier run of its region, or itself
  int32_t next;         // the next run of its region, or 0
  int32_t area, label;  // of a first run, its region's
};

struct Region {
  int64_t left, top, right, bottom, area;
  Calipers calipers;
};

// Calls `found(x, edges)` for every 64 pixels in which a run starts or has ended.
// Bit i of `edges` is for pixel x + i.
template <typename Found>
void scan(const uint8_t* row, int32_t width, Found found) {
  const auto bits = [](v128_t bytes) -> uint64_t {
    return wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, wasm_i8x16_const_splat(0)));
  };
  uint64_t before = 0;
  for (int32_t x = 0; x <= width; x += 64) {
    uint64_t clear = 0;
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < 64; i += 16) {
      clear |= bits(load_up_to(row + x + i, width - x - i)) << i;
    }
    const uint64_t set = ~clear;
    if (const uint64_t edges = set ^ (set << 1 | before)) found(x, edges);
    before = set >> 63;
  }
}

PIXLIFT_LOOP int32_t count_runs(const uint8_t* row, int32_t width) {
  int32_t count = 0;
  scan(row, width, [&](int32_t, uint64_t edges) { count += std::popcount(edges); });
  return count / 2;
}

// Appends a row's runs after the first `count`, and returns how many there are then.
PIXLIFT_LOOP int32_t add_runs(const View& mask, int32_t y, Run* runs, int32_t count) {
  int32_t start = -1;
  scan(row_of(mask, y), mask.width, [&](int32_t first, uint64_t edges) {
    for (; edges; edges &= edges - 1) {
      const int32_t x = first + std::countr_zero(edges);
      if (start < 0) {
        start = x;
        continue;
      }
      runs[count] = {y, start, x, count, 0, 0, 0};
      ++count;
      start = -1;
    }
  });
  return count;
}

int32_t first_of(Run* runs, int32_t i) {
  while (runs[i].parent != i) i = runs[i].parent = runs[runs[i].parent].parent;
  return i;
}

PIXLIFT_LOOP void join(Run* runs, Span above, Span below) {
  for (int32_t i = above.begin, j = below.begin; i < above.end && j < below.end;) {
    if (runs[i].start <= runs[j].stop && runs[j].start <= runs[i].stop) {
      const int32_t a = first_of(runs, i), b = first_of(runs, j);
      runs[std::max(a, b)].parent = std::min(a, b);
    }
    ++(runs[i].stop < runs[j].stop ? i : j);
  }
}

// Points each run at the first of its region, and gives that its area and its list.
void gather_regions(Run* runs, int32_t count) {
  for (Run& run : std::span(runs, count)) {
    run.parent = runs[run.parent].parent;
    runs[run.parent].area += run.stop - run.start;
  }
  for (int32_t i = count - 1; i >= 0; --i) {
    if (runs[i].parent != i) runs[i].next = std::exchange(runs[runs[i].parent].next, i);
  }
}

void paint(int32_t* labels, int32_t count, int32_t label) {
  if (count < 4) return (void)std::fill_n(labels, count, label);
  const v128_t four = wasm_i32x4_splat(label);
  for (int32_t x = 0; x < count - 4; x += 4) wasm_v128_store(labels + x, four);
  wasm_v128_store(labels + count - 4, four);
}

// Fills a row from its runs, which start at `run`, and returns the next row's.
PIXLIFT_LOOP const Run* paint_row(const Run* run, std::span<const Run> runs, int32_t y,
                                  std::span<int32_t> row) {
  std::memset(row.data(), 0, row.size_bytes());
  for (; run != runs.data() + runs.size() && run->y == y; ++run) {
    paint(&row[run->start], run->stop - run->start, runs[run->parent].label);
  }
  return run;
}

struct Room {
  Span* lines;
  Point* hull;
};

// Of the region that starts with a run.
PIXLIFT_LOOP Region measure(const Run* runs, int32_t first, int32_t width, Room room) {
  const int32_t top = runs[first].y;
  const auto widen = [](Span& line, const Run& run) {
    line = {std::min(line.begin, run.start), std::max(line.end, run.stop)};
  };
  Span all = room.lines[0] = {width, 0};
  int32_t height = 0, i = first;
  do {
    const Run& run = runs[i];
    if (run.y == top + height) room.lines[++height] = {width, 0};
    widen(room.lines[height - 1], run);
    widen(room.lines[height], run);
    widen(all, run);
    i = run.next;
  } while (i);
  return {all.begin,        top,
          all.end,          top + height,
          runs[first].area, least_calipers({room.lines, room.lines + height + 1}, top, room.hull)};
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_find_regions(const View* mask, int32_t min_area, int32_t* labels, int64_t* regions,
                             int32_t room, int32_t* found, uint8_t* scratch, int32_t size) {
  const int32_t height = mask->height, width = mask->width;
  int32_t count = 0;
  for (int32_t y = 0; y < height; ++y) count += count_runs(row_of(*mask, y), width);
  Arena arena(scratch, size);
  Run* const runs = arena.take<Run>(count);
  const Room for_one{arena.take<Span>(height + 1), arena.take<Point>(2 * height + 3)};
  if (arena.full()) return arena.needed();

  Span above{0, 0};
  for (int32_t y = 0; y < height; ++y) {
    const Span below{above.end, add_runs(*mask, y, runs, above.end)};
    join(runs, std::exchange(above, below), below);
  }
  gather_regions(runs, count);
  const auto is_kept = [&](const Run& run) { return run.area >= std::max(min_area, 1); };
  *found = std::count_if(runs, runs + count, is_kept);
  if (*found > room) return arena.needed();

  for (int32_t i = 0, label = 0; i < count; ++i) {
    if (!is_kept(runs[i])) continue;
    runs[i].label = ++label;
    const Region region = measure(runs, i, width, for_one);
    std::memcpy(regions, &region, sizeof(region));
    regions += sizeof(region) / sizeof(*regions);
  }
  const Run* run = runs;
  for (int32_t y = 0; y < height; ++y, labels += width) {
    run = paint_row(run, {runs, runs + count}, y, {labels, labels + width});
  }
  return arena.needed();
}
