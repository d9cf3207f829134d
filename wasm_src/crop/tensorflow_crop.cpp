// CropAndResize. Boxes are cut into strips of columns, and many strips go down the image together,
// one band of rows at a time, so that boxes which overlap find their rows in the cache.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tensorflow_sampler.h"

namespace pixlift {
namespace {

// Where the samples of one box fall along one axis. pixlift.geometry.boxes states the same rules.
class BoxAxis {
 public:
  BoxAxis() = default;

  BoxAxis(float from, float to, int32_t source_length, int32_t count, bool half_pixel)
      : last_index_(source_length - 1),
        last_(static_cast<float>(last_index_)),
        origin_(count > 1 ? from * last_ : static_cast<float>(0.5 * (from + to) * last_index_)),
        step_(count > 1 ? (to - from) * last_ / static_cast<float>(count - 1) : 0.0f),
        clamp_low_(from >= 0 && to >= 0),
        clamp_high_(from <= 1 && to <= 1) {
    if (!half_pixel) return;
    const float length = source_length;
    margin_ = 0.5f;
    step_ = (to - from) * length / static_cast<float>(count);
    origin_ = from * length + (step_ * margin_ - margin_);
  }

  bool descends() const { return step_ < 0; }

  // Covers the inputs of `count` samples, and is never empty.
  Span reach(int32_t count) const {
    const float first = origin_, last = origin_ + static_cast<float>(count - 1) * step_;
    if (!std::isfinite(first + last)) return {0, last_index_ + 1};
    const auto within = [&](double x) {
      return static_cast<int32_t>(std::clamp<double>(x, 0, last_index_));
    };
    return {within(std::min(first, last)), within(std::max(first, last) + 1.0) + 1};
  }

  // False if sample i is outside the image. Otherwise `tap` holds indices that are inside it.
  bool locate(int32_t i, bool nearest, Tap& tap) const {
    float position = origin_ + static_cast<float>(i) * step_;
    if (position > last_ && (clamp_high_ || position <= last_ + margin_)) position = last_;
    if (position < 0 && (clamp_low_ || position >= -margin_)) position = 0;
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
  float margin_ = 0;  // beyond the outer pixels' centres, that counts as inside
  bool clamp_low_, clamp_high_;
};

// Some neighbouring output columns of one box.
struct Strip {
  int32_t image;  // its offset in the batch, in bytes
  float* out;
  BoxAxis y;
  Columns inside;
  int32_t before, after;  // columns outside the image, on either side of those inside
  int32_t rows_done;
};

constexpr int32_t kMaxStrips = 256;
constexpr int32_t kMaxTaps = 16 << 10;
constexpr int32_t kStripValues = 8192;  // columns times channels
constexpr int32_t kBandBytes = 360 << 10;
constexpr int32_t kLeastBandRows = 16;

class Cropper {
 public:
  Cropper(Rows& rows, int32_t height, int32_t width, bool nearest, bool half_pixel, float fill)
      : rows_(rows),
        image_(rows.view),
        height_(height),
        width_(width),
        nearest_(nearest),
        half_pixel_(half_pixel),
        fill_(fill),
        strip_width_(std::min(width, kStripValues / image_.channels)),
        sampler_(image_, nearest) {}

  bool supported() const { return sampler_.supported() && strip_width_ > 0; }

  void open(Arena& arena, const float* boxes, int32_t count) {
    Span columns{image_.width, 0};
    for (const float* box = boxes; box != boxes + 4 * count; box += 4) {
      const Span reach = BoxAxis(box[1], box[3], image_.width, width_, half_pixel_).reach(width_);
      columns = {std::min(columns.begin, reach.begin), std::max(columns.end, reach.end)};
    }
    const int64_t strips = int64_t{count} * ((width_ - 1) / strip_width_ + 1);
    strips_ = arena.take<Strip>(std::min<int64_t>(strips, kMaxStrips));
    taps_ = arena.take<Tap>(std::min<int64_t>(strips * strip_width_, kMaxTaps));
    sampler_.open(arena, strip_width_);
    band_ = std::max(kBandBytes / std::max(std::abs(image_.row_stride), 1),
                     rows_.affordable_depth(kLeastBandRows, kBandBytes));
    rows_.open(arena, band_ + 1, columns);  // a sample needs the next row too
  }

  void add(int32_t image, const float* box, float* out) {
    const BoxAxis y(box[0], box[2], image_.height, height_, half_pixel_);
    const BoxAxis x(box[1], box[3], image_.width, width_, half_pixel_);
    for (int32_t first = 0; first < width_; first += strip_width_) {
      const int32_t count = std::min(strip_width_, width_ - first);
      if (strip_count_ == kMaxStrips || tap_count_ + count > kMaxTaps) flush();
      Strip& strip = strips_[strip_count_++];
      strip = {image, out + first * image_.channels, y, {}, 0, 0, 0};
      place_columns(strip, x, first, count);
    }
  }

  void flush() {
    for (int32_t end = 0; end < image_.height;) {
      end += std::min(band_, image_.height - end);
      for (int32_t i = 0; i < strip_count_; ++i) advance(strips_[i], end);
    }
    strip_count_ = tap_count_ = 0;
  }

 private:
  // Positions are monotonic, so the columns inside the image are all neighbours.
  PIXLIFT_LOOP void place_columns(Strip& strip, const BoxAxis& x, int32_t first, int32_t count) {
    Tap* const taps = taps_ + tap_count_;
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
      const Sampler::Source top{tap.low, rows_.row(tap.low) + strip.image};
      const Sampler::Source bottom{tap.high, rows_.row(tap.high) + strip.image};
      if (before) std::fill_n(out, before, fill_);
      if (nearest_) {
        sampler_.nearest(top, out + before);
      } else {
        sampler_.bilinear(top, bottom, tap.t, out + before);
      }
      if (after) std::fill_n(out + before + inside, after, fill_);
    }
  }

  Rows& rows_;
  const View image_;
  const int32_t height_, width_;
  const bool nearest_, half_pixel_;
  const float fill_;
  const int32_t strip_width_;
  Sampler sampler_;
  Strip* strips_ = nullptr;
  Tap* taps_ = nullptr;
  int32_t band_ = 0, strip_count_ = 0, tap_count_ = 0;
};
static_assert(kStripValues <= kMaxTaps);

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_crop(const Image* image, int32_t batch_stride, const float* boxes,
                     const int32_t* indices, int32_t count, int32_t height, int32_t width,
                     int32_t nearest, int32_t half_pixel, float fill, float* out, uint8_t* scratch,
                     int32_t size) {
  Arena arena(scratch, size);
  // Bytes in order are sampled several times as fast, and take little to put in order.
  const bool repacks = !indices && image->view.item_size == 1;
  Cropper cropper(repacks ? packed_rows(arena, *image) : image_rows(arena, *image), height, width,
                  nearest, half_pixel, fill);
  if (!cropper.supported()) return kRefused;
  cropper.open(arena, boxes, count);
  if (arena.full()) return arena.needed();
  const int32_t crop_values = height * width * image->view.channels;
  for (int32_t i = 0; i < count; ++i) {
    cropper.add(indices ? indices[i] * batch_stride : 0, boxes + 4 * i, out + i * crop_values);
  }
  cropper.flush();
  return arena.needed();
}
