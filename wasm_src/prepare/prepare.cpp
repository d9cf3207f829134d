// A batch for a model: each job's result, normalised and padded as its rows are made.
#include "../resize/steps.h"

namespace pixlift {
namespace {

// Writes pixel values to a batch of T, whose pixels and channels have any strides.
template <typename T>
class Writer {
 public:
  Writer(const Levels& levels, const View& out) : levels_(levels), out_(out) {
    for (int32_t c = 0; c < 3; ++c) {
      for (int32_t value = 0; value < 256; ++value) tables_[c][value] = convert(value, c);
    }
  }

  void pad(uint8_t* row, int32_t begin, int32_t end) const {
    for (int32_t c = 0; c < 3 && begin < end; ++c) {
      fill(row + c * out_.channel_stride + begin * out_.pixel_stride, end - begin,
           convert(levels_.pad[c], c));
    }
  }

  // `pixels` lie as those of `view` do, and `row` is where the first goes.
  void write(const View& view, const uint8_t* pixels, uint8_t* row) const {
    for (int32_t c = 0; c < 3; ++c) {
      const int32_t channel = view.channels == 1 ? 0 : levels_.reverse ? 2 - c : c;
      const uint8_t* const from = pixels + channel * view.item_size;
      uint8_t* const to = row + c * out_.channel_stride;
      if (view.item_size == 4) {
        write_floats(from, view.pixel_stride, view.width, c, to);
      } else if (view.pixel_stride == 3 && out_.pixel_stride == sizeof(T)) {
        look_up<3, sizeof(T)>(from, 0, view.width, tables_[c], to);
      } else {
        look_up<0, 0>(from, view.pixel_stride, view.width, tables_[c], to);
      }
    }
  }

 private:
  T convert(float value, int32_t c) const {
    if (sizeof(T) == 1) return (value > 0 ? std::min(value, 255.0f) : 0) + 0.5f;
    return (static_cast<float>(value * levels_.scale) - levels_.mean[c]) / levels_.deviation[c];
  }

  PIXLIFT_LOOP void fill(uint8_t* to, int32_t count, T value) const {
    const int32_t stride = out_.pixel_stride;
    if (stride == sizeof(T)) {
      std::fill_n(reinterpret_cast<T*>(to), count, value);
      return;
    }
    for (int32_t x = 0; x < count; ++x) std::memcpy(to + x * stride, &value, sizeof(T));
  }

  // For uint8 a table is faster than the arithmetic. The steps are 0 where they are not known.
  template <int32_t kFromStep, int32_t kToStep>
  PIXLIFT_LOOP void look_up(const uint8_t* from, int32_t from_step, int32_t count, const T* table,
                            uint8_t* to) const {
    const int32_t to_step = kToStep ? kToStep : out_.pixel_stride;
    if (kFromStep) from_step = kFromStep;
#pragma clang loop unroll_count(8) vectorize(disable)
    for (int32_t x = 0; x < count; ++x, from += from_step, to += to_step) {
      std::memcpy(to, table + *from, sizeof(T));
    }
  }

  PIXLIFT_LOOP void write_floats(const uint8_t* from, int32_t from_step, int32_t count, int32_t c,
                                 uint8_t* to) const {
    for (int32_t x = 0; x < count; ++x) {
      const T value = convert(load<float>(from + x * from_step), c);
      std::memcpy(to + x * out_.pixel_stride, &value, sizeof(T));
    }
  }

  const Levels levels_;
  const View out_;
  T tables_[3][256];
};

// The pad as a pixel of the image.
struct PadPixel {
  PadPixel(const Levels& levels, int32_t item_size) {
    for (int32_t c = 0; c < 3; ++c) {
      const float value = levels.pad[levels.reverse ? 2 - c : c];
      if (item_size == 1) {
        bytes[c] = value;
      } else {
        std::memcpy(bytes + 4 * c, &value, 4);
      }
    }
  }

  uint8_t bytes[12] = {};
};

bool lands_inside(const Axis& axis, int32_t place, int32_t length) {
  return place >= 0 && axis.count <= length - place;
}

// A job that has no outputs gives a row of padding.
template <typename T>
int32_t prepare_row(const Image& image, const Job& job, const Writer<T>& writer,
                    const PadPixel& pad, const View& out, Arena& arena) {
  Rows* rows = nullptr;
  if (job.rows.count != 0 && job.columns.count != 0) {
    rows = resized_rows(arena, image, job, pad.bytes);
    if (!rows || !lands_inside(job.rows, job.out_top, out.height) ||
        !lands_inside(job.columns, job.out_left, out.width)) {
      return kRefused;
    }
    rows->open(arena, 1, {0, rows->view.width});
  }
  for (int32_t y = 0; y < out.height && !arena.full(); ++y) {
    uint8_t* const row = out.data + y * out.row_stride;
    if (!rows || y < job.out_top || y >= job.out_top + rows->view.height) {
      writer.pad(row, 0, out.width);
      continue;
    }
    writer.pad(row, 0, job.out_left);
    writer.write(rows->view, rows->row(y - job.out_top), row + job.out_left * out.pixel_stride);
    writer.pad(row, job.out_left + rows->view.width, out.width);
  }
  return arena.needed();
}

template <typename T>
int32_t prepare(const Image& image, std::span<const Job> jobs, const Levels& levels, View out,
                int32_t batch_stride, uint8_t* scratch, int32_t size) {
  const Writer<T> writer(levels, out);
  const PadPixel pad(levels, image.view.item_size);
  int32_t most = 0;
  for (const Job& job : jobs) {
    // Once one job has lacked room the rest are only measured, as all will be done again.
    Arena arena(scratch, size, most > size);
    const int32_t needed = prepare_row(image, job, writer, pad, out, arena);
    if (needed == kRefused) return kRefused;
    most = std::max(most, needed);
    out.data += batch_stride;
  }
  return most;
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_prepare(const Image* image, const Job* jobs, int32_t count, const Levels* levels,
                        const View* out, int32_t batch_stride, uint8_t* scratch, int32_t size) {
  const auto routine = out->item_size == 1 ? prepare<uint8_t> : prepare<float>;
  return routine(*image, std::span(jobs, count), *levels, *out, batch_stride, scratch, size);
}
