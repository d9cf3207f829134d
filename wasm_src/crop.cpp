// CropAndResize. Boxes are cut into strips of columns, and many strips go down the image together,
// one band of rows at a time, so that boxes which overlap find their rows in the cache.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "sampler.h"

namespace pixlift {
namespace {

// Where the samples of one box fall along one axis. pixlift.geometry.boxes states the same rules.
class Axis {
 public:
  Axis() = default;

  Axis(float from, float to, int32_t source_length, int32_t count)
      : last_index_(source_length - 1),
        last_(static_cast<float>(last_index_)),
        origin_(count > 1 ? from * last_ : static_cast<float>(0.5 * (from + to) * last_index_)),
        step_(count > 1 ? (to - from) * last_ / static_cast<float>(count - 1) : 0.0f),
        clamp_low_(from >= 0 && to >= 0),
        clamp_high_(from <= 1 && to <= 1) {}

  bool descends() const { return step_ < 0; }

  // False if sample i is outside the image. Otherwise `tap` holds indices that are inside it.
  bool locate(int32_t i, bool nearest, Tap& tap) const {
    float position = origin_ + static_cast<float>(i) * step_;
    if (clamp_high_ && position > last_) position = last_;
    if (clamp_low_ && position < 0) position = 0;
    if (!(position >= 0 && position <= last_)) return false;
    const float below = std::floor(position);
    tap.t = position - below;
    // Past 2^24, `last_` may have been rounded up.
    tap.low = std::min(static_cast<int32_t>(below), last_index_);
    tap.high = std::min(tap.low + (tap.t > 0), last_index_);
    if (nearest) tap.low = tap.high = tap.t >= 0.5f ? tap.high : tap.low;
    return true;
  }

 private:
  int32_t last_index_;
  float last_, origin_, step_;
  bool clamp_low_, clamp_high_;
};

// Some neighbouring output columns of one box.
struct Strip {
  int32_t image;  // its offset in the batch, in bytes
  float* out;
  Axis y;
  Columns inside;
  int32_t before, after;  // columns outside the image, on either side of those inside
  int32_t rows_done;
};

constexpr int32_t kMaxStrips = 256;
constexpr int32_t kMaxTaps = 16 << 10;
constexpr int32_t kBandBytes = 384 << 10;
constexpr int32_t kMinBandRows = 16;

struct Tables {
  Strip strips[kMaxStrips];
  Tap taps[kMaxTaps];
  uint8_t sampler[Sampler::kScratchSize];
};

// Rows top..bottom of the first image.
struct Rows {
  const uint8_t* data;
  int32_t top, bottom;
};

class Cropper {
 public:
  Cropper(const View& image, int32_t height, int32_t width, bool nearest, float fill,
          Tables& tables)
      : image_(image),
        height_(height),
        width_(width),
        nearest_(nearest),
        fill_(fill),
        tables_(tables),
        sampler_(image_, nearest, tables.sampler) {}

  bool supported() const { return sampler_.supported(); }

  // How many boxes can be added without a flush.
  int32_t capacity() const {
    if (width_ * image_.channels > Sampler::kMaxValues) return 0;
    return std::min(kMaxStrips, kMaxTaps / width_);
  }

  void add(int32_t image, const float* box, float* out) {
    const Axis y(box[0], box[2], image_.height, height_);
    const Axis x(box[1], box[3], image_.width, width_);
    const int32_t most = Sampler::kMaxValues / image_.channels;
    for (int32_t first = 0; first < width_; first += most) {
      const int32_t count = std::min(most, width_ - first);
      if (strip_count_ == kMaxStrips || tap_count_ + count > kMaxTaps) flush();
      Strip& strip = tables_.strips[strip_count_++];
      strip = {image, out + first * image_.channels, y, {}, 0, 0, 0};
      place_columns(strip, x, first, count);
    }
  }

  void flush() {
    const int32_t row_bytes = std::max(std::abs(image_.row_stride), 1);
    const int32_t band = std::max(kMinBandRows, kBandBytes / row_bytes);
    for (int32_t end = 0; end < image_.height;) {
      end += std::min(band, image_.height - end);
      advance({image_.data, 0, image_.height}, end);
    }
    strip_count_ = tap_count_ = 0;
  }

  void advance(const Rows& rows, int32_t end) {
    for (int32_t i = 0; i < strip_count_; ++i) advance(tables_.strips[i], rows, end);
  }

 private:
  // Positions are monotonic, so the columns inside the image are all neighbours.
  PIXLIFT_LOOP void place_columns(Strip& strip, const Axis& x, int32_t first, int32_t count) {
    Tap* const taps = tables_.taps + tap_count_;
    int32_t inside = 0;
    for (int32_t i = 0; i < count; ++i) {
      if (Tap& tap = taps[inside]; x.locate(first + i, nearest_, tap)) {
        tap.low *= image_.pixel_stride;
        tap.high *= image_.pixel_stride;
        ++inside;
      } else if (inside == 0) {
        ++strip.before;
      } else {
        break;
      }
    }
    strip.inside = sampler_.describe(taps, inside);
    strip.after = count - strip.before - inside;
    tap_count_ += inside;
  }

  // Writes the strip's rows that start above source row `end`.
  PIXLIFT_LOOP void advance(Strip& strip, const Rows& rows, int32_t end) {
    const int32_t channels = image_.channels;
    const int32_t before = strip.before * channels, after = strip.after * channels;
    const int32_t inside = strip.inside.count * channels;
    sampler_.select(strip.inside);
    for (; strip.rows_done < height_; ++strip.rows_done) {
      const int32_t row = strip.y.descends() ? height_ - 1 - strip.rows_done : strip.rows_done;
      float* const out = strip.out + row * width_ * channels;
      Tap tap;
      if (!strip.y.locate(row, nearest_, tap)) {
        std::fill_n(out, before + inside + after, fill_);
        continue;
      }
      if (tap.low >= end) return;
      const auto row_at = [&](int32_t y) {
        return rows.data + strip.image +
               (std::clamp(y, rows.top, rows.bottom - 1) - rows.top) * image_.row_stride;
      };
      const uint8_t* const top = row_at(tap.low);
      const uint8_t* const bottom = row_at(tap.high);
      std::fill_n(out, before, fill_);
      if (nearest_) {
        sampler_.nearest(top, out + before);
      } else {
        sampler_.bilinear(top, bottom, tap.t, out + before);
      }
      std::fill_n(out + before + inside, after, fill_);
    }
  }

  const View image_;
  const int32_t height_, width_;
  const bool nearest_;
  const float fill_;
  Tables& tables_;
  Sampler sampler_;
  int32_t strip_count_ = 0, tap_count_ = 0;
};

struct Workspace {
  Tables tables;
  Cropper cropper;
};
static_assert(sizeof(Workspace) <= kWorkspaceSize && Sampler::kMaxValues <= kMaxTaps);

Cropper& start(uint8_t* workspace, const View& image, int32_t height, int32_t width, bool nearest,
               float fill) {
  Workspace& space = *reinterpret_cast<Workspace*>(workspace);
  return *new (&space.cropper) Cropper(image, height, width, nearest, fill, space.tables);
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_workspace_size() { return kWorkspaceSize; }

int32_t pixlift_crop(const View* image, int32_t batch_stride, const float* boxes,
                     const int32_t* indices, int32_t count, int32_t height, int32_t width,
                     int32_t nearest, float fill, float* out, uint8_t* workspace) {
  Cropper& cropper = start(workspace, *image, height, width, nearest, fill);
  if (!cropper.supported()) return 0;
  const int32_t crop_values = height * width * image->channels;
  for (int32_t i = 0; i < count; ++i) {
    cropper.add(indices ? indices[i] * batch_stride : 0, boxes + 4 * i, out + i * crop_values);
  }
  cropper.flush();
  return 1;
}

int32_t pixlift_crop_begin(const View* image, const float* boxes, int32_t count, int32_t height,
                           int32_t width, int32_t nearest, float fill, float* out,
                           uint8_t* workspace) {
  Cropper& cropper = start(workspace, *image, height, width, nearest, fill);
  const int32_t taken = cropper.supported() ? std::min(count, cropper.capacity()) : 0;
  const int32_t crop_values = height * width * image->channels;
  for (int32_t i = 0; i < taken; ++i) cropper.add(0, boxes + 4 * i, out + i * crop_values);
  return taken;
}

void pixlift_crop_rows(const uint8_t* rows, int32_t top, int32_t bottom, int32_t end,
                       uint8_t* workspace) {
  reinterpret_cast<Workspace*>(workspace)->cropper.advance({rows, top, bottom}, end);
}
