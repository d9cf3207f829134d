// A batch for a model: each job's result, normalised and padded as its rows are made.
#include "../resize/steps.h"
#include "writer.h"

namespace pixlift {
namespace {

Colours colours_of(const Normalisation& normalisation, int32_t item_size, bool grey) {
  Colours colours{normalisation.has_background ? normalisation.background : nullptr, grey, {}};
  for (int32_t c = 0; c < 3; ++c) {
    const float value = normalisation.pad[normalisation.reverse ? 2 - c : c];
    if (item_size == 1) {
      colours.pad[c] = value + 0.5f;
    } else {
      std::memcpy(colours.pad + 4 * c, &value, 4);
    }
  }
  return colours;
}

bool lands_inside(const Axis& axis, int32_t place, int32_t length) {
  return place >= 0 && axis.count <= length - place;
}

// A job that has no outputs gives an item of padding.
template <typename T>
int32_t prepare_item(const Image& image, const Job& job, const Warp* warp, Writer<T>& writer,
                     const Colours& colours, const View& out, Arena& arena) {
  Rows* rows = nullptr;
  if (job.rows.count != 0 && job.columns.count != 0) {
    rows = resized_rows(arena, image, job, &colours, warp && warp->taps ? warp : nullptr);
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
int32_t prepare(const Image& image, std::span<const Job> jobs, const Warp* warps,
                const Normalisation& normalisation, View out, int32_t batch_stride,
                uint8_t* scratch, int32_t size) {
  Writer<T> writer(normalisation, out);
  const Colours colours = colours_of(normalisation, image.view.item_size, out.channels == 1);
  int32_t most = 0;
  for (const Job& job : jobs) {
    // Once one job has lacked room the rest are only measured, as all will be done again.
    Arena arena(scratch, size, most > size);
    const int32_t needed =
        prepare_item(image, job, warps ? warps++ : nullptr, writer, colours, out, arena);
    if (needed == kRefused) return kRefused;
    most = std::max(most, needed);
    out.data += batch_stride;
  }
  return most;
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_prepare(const Image* image, const Job* jobs, const Warp* warps, int32_t count,
                        const Normalisation* normalisation, const View* out, int32_t batch_stride,
                        uint8_t* scratch, int32_t size) {
  // No resize mixes channels, so a reversed view of them is read in the order in which it lies.
  Image in_order = *image;
  Normalisation for_order = *normalisation;
  if (in_order.view.channels == 4 && !normalisation->has_background) in_order.view.channels = 3;
  const bool is_array = !image->stream && !image->planes;
  if (View& view = in_order.view;
      is_array && out->channels == 3 && view.channels == 3 && view.channel_stride < 0) {
    view.data += 2 * view.channel_stride;
    view.channel_stride = -view.channel_stride;
    for_order.reverse = !for_order.reverse;
  }
  const auto routine = out->item_size == 1 ? prepare<uint8_t> : prepare<float>;
  return routine(in_order, std::span(jobs, count), warps, for_order, *out, batch_stride, scratch,
                 size);
}
