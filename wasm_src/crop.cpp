// CropAndResize. Boxes are cut into strips of columns, and many strips go down the image together,
// one band of rows at a time, so that boxes which overlap find their rows in the cache.
#include <algorithm>
#include <cmath>
#include <cstdlib>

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
  const uint8_t* image;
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

struct Workspace {
  Strip strips[kMaxStrips];
  Tap taps[kMaxTaps];
  uint8_t sampler[Sampler::kScratchSize];
};
static_assert(sizeof(Workspace) <= kWorkspaceSize && Sampler::kMaxValues <= kMaxTaps);

class Cropper {
 public:
  Cropper(const View& image, int32_t height, int32_t width, bool nearest, float fill,
          Workspace& workspace)
      : image_(image),
        height_(height),
        width_(width),
        nearest_(nearest),
        fill_(fill),
        workspace_(workspace),
        sampler_(image, nearest, workspace.sampler) {}

  bool supported() const { return sampler_.supported(); }

  void add(const uint8_t* image, const float* box, float* out) {
    const Axis y(box[0], box[2], image_.height, height_);
    const Axis x(box[1], box[3], image_.width, width_);
    const int32_t most = Sampler::kMaxValues / image_.channels;
    for (int32_t first = 0; first < width_; first += most) {
      const int32_t count = std::min(most, width_ - first);
      if (strip_count_ == kMaxStrips || tap_count_ + count > kMaxTaps) flush();
      Strip& strip = workspace_.strips[strip_count_++];
      strip = {image, out + first * image_.channels, y, {}, 0, 0, 0};
      place_columns(strip, x, first, count);
    }
  }

  void flush() {
    const int32_t row_bytes = std::max(std::abs(image_.row_stride), 1);
    const int32_t band = std::max(kMinBandRows, kBandBytes / row_bytes);
    for (int32_t end = 0; end < image_.height;) {
      end += std::min(band, image_.height - end);
      for (int32_t i = 0; i < strip_count_; ++i) advance(workspace_.strips[i], end);
    }
    strip_count_ = tap_count_ = 0;
  }

 private:
  // Positions are monotonic, so the columns inside the image are all neighbours.
  PIXLIFT_LOOP void place_columns(Strip& strip, const Axis& x, int32_t first, int32_t count) {
    Tap* const taps = workspace_.taps + tap_count_;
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
  PIXLIFT_LOOP void advance(Strip& strip, int32_t end) {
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
      const uint8_t* const top = strip.image + tap.low * image_.row_stride;
      const uint8_t* const bottom = strip.image + tap.high * image_.row_stride;
      std::fill_n(out, before, fill_);
      if (nearest_) {
        sampler_.nearest(top, out + before);
      } else {
        sampler_.bilinear(top, bottom, tap.t, out + before);
      }
      std::fill_n(out + before + inside, after, fill_);
    }
  }

  const View& image_;
  const int32_t height_, width_;
  const bool nearest_;
  const float fill_;
  Workspace& workspace_;
  Sampler sampler_;
  int32_t strip_count_ = 0, tap_count_ = 0;
};

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_workspace_size() { return kWorkspaceSize; }

int32_t pixlift_crop(const View* image, int32_t batch_stride, const float* boxes,
                     const int32_t* indices, int32_t count, int32_t height, int32_t width,
                     int32_t nearest, float fill, float* out, uint8_t* workspace) {
  Cropper cropper(*image, height, width, nearest, fill, *reinterpret_cast<Workspace*>(workspace));
  if (!cropper.supported()) return 0;
  const int32_t crop_values = height * width * image->channels;
  for (int32_t i = 0; i < count; ++i) {
    const int32_t index = indices ? indices[i] : 0;
    cropper.add(image->data + index * batch_stride, boxes + 4 * i, out + i * crop_values);
  }
  cropper.flush();
  return 1;
}
