// A rectangle of an image, which may overhang it.
#include "rows.h"

namespace pixlift {
namespace {

class Inside final : public Rows {
 public:
  Inside(Rows& input, Span rows, Span columns)
      : Rows(with_size(input.view, rows.length(), columns.length())),
        input_(input),
        top_(rows.begin),
        left_(columns.begin) {
    group = 1;
  }

  void open(Arena& arena, int32_t depth, Span columns) override {
    input_.open(arena, depth, {left_ + columns.begin, left_ + columns.end});
  }

  void expect_every_row() override { input_.expect_every_row(); }

  const uint8_t* row(int32_t y) override {
    return input_.row(top_ + y) + left_ * view.pixel_stride;
  }

  int32_t affordable_depth(int32_t wanted, int64_t budget) const override {
    return input_.affordable_depth(wanted, budget);
  }

 private:
  Rows& input_;
  const int32_t top_, left_;
};

class Overhanging final : public MadeRows {
 public:
  Overhanging(Rows& input, Span rows, Span columns, const uint8_t* pad)
      : MadeRows(with_size(input.view, rows.length(), columns.length()), 1),
        input_(input),
        top_(rows.begin),
        left_(columns.begin),
        pad_(pad) {}

 private:
  void start(Arena& arena) override {
    const auto within = [&](int32_t x) { return std::clamp(x, columns_.begin, columns_.end); };
    inside_ = {within(-left_), within(input_.view.width - left_)};
    if (inside_.begin < inside_.end) {
      input_.open(arena, 1, {left_ + inside_.begin, left_ + inside_.end});
    }
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    const bool has_pixels = top_ + y >= 0 && top_ + y < input_.view.height;
    if (!has_pixels || inside_.begin == inside_.end) return pad(columns_, out);
    const View part = part_of(view, out, 1, inside_);
    pad({columns_.begin, inside_.begin}, out);
    std::memcpy(part.data, input_.row(top_ + y) + (left_ + inside_.begin) * view.pixel_stride,
                row_extent(part));
    pad({inside_.end, columns_.end}, out);
  }

  void pad(Span columns, uint8_t* out) const {
    if (columns.begin == columns.end) return;
    uint8_t* const first = out + columns.begin * view.pixel_stride;
    const int32_t bytes = columns.length() * view.pixel_stride;
    std::memcpy(first, pad_, view.channels * view.item_size);
    for (int32_t done = view.pixel_stride; done < bytes; done *= 2) {
      std::memcpy(first + done, first, std::min(done, bytes - done));
    }
  }

  Rows& input_;
  const int32_t top_, left_;
  const uint8_t* const pad_;
  Span inside_{};
};

}  // namespace

bool overhangs(const View& image, Span rows, Span columns) {
  return rows.begin < 0 || columns.begin < 0 || rows.end > image.height ||
         columns.end > image.width;
}

Rows& region(Arena& arena, Rows& input, Span rows, Span columns, const uint8_t* pad) {
  if (overhangs(input.view, rows, columns)) {
    return arena.make<Overhanging>(input, rows, columns, pad);
  }
  return arena.make<Inside>(input, rows, columns);
}

}  // namespace pixlift
