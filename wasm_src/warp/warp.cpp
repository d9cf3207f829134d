// A warp, as a step. It reads an array where it lies, and of any other rows it holds what it
// covers.
#include "warp.h"

#include "samplers.h"

namespace pixlift {
namespace {

View result_of(const View& image, int32_t height, int32_t width) {
  const View view = packed(image, height, width);
  return view.item_size == 1 && view.channels == 3 ? as_rgba(view) : view;
}

// A tilted row of taps meets a new cache line at each step, and waits for each in turn. So a part
// that the cache can hold, and that is mostly used, is first read in order.
PIXLIFT_LOOP void bring_into_cache(const View& image, const Rectangle& part, int64_t outputs) {
  constexpr int32_t kLine = 64, kCacheBytes = 1 << 20;
  const int32_t bytes = part.columns.length() * image.pixel_stride;
  if (int64_t{bytes} * part.rows.length() > std::min<int64_t>(kCacheBytes, kLine * outputs)) return;
  uint8_t any = 0;
  for (int32_t y = part.rows.begin; y < part.rows.end; ++y) {
    const uint8_t* const row = row_of(image, y) + part.columns.begin * image.pixel_stride;
    for (int32_t at = 0; at <= bytes - image.pixel_stride; at += kLine) any |= row[at];
  }
  [[maybe_unused]] const volatile uint8_t used = any;
}

class Warped final : public MadeRows {
 public:
  Warped(Rows& input, const Warp& warp, int32_t height, int32_t width, const uint8_t* fill)
      : MadeRows(result_of(input.view, height, width), 1),
        input_(input),
        warp_(warp),
        sampler_(sampler_for(input.view, warp.taps)),
        patch_{input.view, 0, 0, input.view.height, input.view.width, warp.border, fill},
        has_patch_(input.view.data) {}

 private:
  void start(Arena& arena) override {
    places_ = arena.take<Places>(1);
    const auto [rows, columns] = covered(warp_, {{0, view.height}, columns_}, input_.view);
    if (has_patch_) {
      return bring_into_cache(input_.view, {rows, columns},
                              int64_t{view.height} * columns_.length());
    }
    patch_.top = rows.begin;
    patch_.left = columns.begin;
    View& held = patch_.view = with_size(input_.view, rows.length(), columns.length());
    const int64_t row_bytes = int64_t{held.width} * held.pixel_stride;
    held.row_stride = row_bytes;
    held.data = arena.take<uint8_t>(held.height * row_bytes);
    input_.expect_every_row();
    input_.open(arena, 1, columns);
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    if (!has_patch_) read_patch();
    for (int32_t x = columns_.begin; x < columns_.end; x += Places::kRun) {
      const Span run{x, std::min(x + Places::kRun, columns_.end)};
      find_places(warp_, y, run, *places_);
      sampler_(patch_, *places_, run.length(), out + x * view.pixel_stride, view.pixel_stride);
    }
  }

  void read_patch() {
    const View& held = patch_.view;
    for (int32_t y = 0; y < held.height; ++y) {
      std::memcpy(held.data + y * held.row_stride,
                  input_.row(patch_.top + y) + patch_.left * held.pixel_stride, row_extent(held));
    }
    has_patch_ = true;
  }

  Rows& input_;
  const Warp& warp_;
  const Sampler sampler_;
  Patch patch_;
  bool has_patch_;
  Places* places_ = nullptr;
};

}  // namespace

Rows* warped(Arena& arena, Rows& input, const Warp& warp, int32_t height, int32_t width,
             const uint8_t* fill) {
  if (warp.taps != 1 && warp.taps != 2 && warp.taps != 4) return nullptr;
  return &arena.make<Warped>(input, warp, height, width, fill);
}

}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_warp(const Image* image, const Warp* warps, int32_t count, const uint8_t* fill,
                     const View* out, int32_t batch_stride, uint8_t* scratch, int32_t size) {
  int32_t most = 0;
  for (int32_t i = 0; i < count; ++i) {
    // Once one warp has lacked room the rest are only measured, as all will be done again.
    Arena arena(scratch, size, most > size);
    Rows* const rows =
        warped(arena, packed_rows(arena, *image), warps[i], out->height, out->width, fill);
    if (!rows) return kRefused;
    View target = *out;
    target.data += i * batch_stride;
    write_rows(arena, *rows, target);
    most = std::max(most, arena.needed());
  }
  return most;
}
