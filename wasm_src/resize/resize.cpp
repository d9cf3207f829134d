// From a job to the steps that carry it out.
#include <iterator>

#include "../warp/warp.h"
#include "steps.h"

namespace pixlift {
namespace {

struct Arithmetic {
  const char* name;
  Rows* (*steps)(Arena&, Rows& input, const Resize&);
};

constexpr Arithmetic kArithmetic[] = {{"nearest", nearest},
                                      {"tensorflow bilinear", tensorflow_bilinear},
                                      {"opencv bilinear", opencv_bilinear},
                                      {"pillow passes", pillow_passes},
                                      {"torchvision passes", torchvision_passes},
                                      {"float sums", float_sums},
                                      {"unrounded sums", unrounded_sums}};

// Far enough inside int32 for any sum of two lengths or places.
constexpr int32_t kLongestSide = 1 << 28;
constexpr int64_t kLeastBudget = 256 << 10;

bool same_text(const char* first, const char* second) {
  while (*first && *first == *second) ++first, ++second;
  return *first == *second;
}

}  // namespace

bool is_sound(const Axis& axis, int32_t corner) {
  const auto within = [](int32_t value, int32_t least, int32_t most) {
    return least <= value && value <= most;
  };
  const Rule* const rule = rule_numbered(axis.rule);
  return rule && (rule != &kUnchanged || axis.old_length == axis.new_length) &&
         within(axis.old_length, 1, kLongestSide) && within(axis.new_length, 1, kLongestSide) &&
         within(axis.count, 1, axis.new_length) &&
         within(axis.start, 0, axis.new_length - axis.count) &&
         within(corner, -kLongestSide, 4 * kLongestSide);
}

const Rule kUnchanged = {"unchanged",
                         [](const Axis& axis, Tap* taps) {
                           for (int32_t i = 0; i < axis.count; ++i)
                             taps[i] = {axis.start + i, axis.start + i, 0};
                         },
                         [](const Axis&, int32_t i) { return Span{i, i + 1}; },
                         [](const Axis&, int32_t, Span, double* weights) { *weights = 1; }};

const Rule* rule_numbered(int32_t number) {
  size_t place = number;
  for (const auto rules :
       {std::span(&kUnchanged, 1), pillow_rules(), opencv_rules(), tensorflow_rules()}) {
    if (place < rules.size()) return &rules[place];
    place -= rules.size();
  }
  return nullptr;
}

Rows* resized_rows(Arena& arena, const Image& image, const Job& job, const Colours* colours,
                   const Warp* warp) {
  if (static_cast<size_t>(job.arithmetic) >= std::size(kArithmetic) ||
      !is_sound(job.rows, job.top) || !is_sound(job.columns, job.left)) {
    return nullptr;
  }
  const Span rows{job.top, job.top + job.rows.old_length};
  const Span columns{job.left, job.left + job.columns.old_length};
  Image whole = image;
  if (warp || overhangs(image.view, rows, columns)) {
    if (!colours) return nullptr;
    if (whole.view.channels == 1 && !colours->grey) {  // the pad has a colour
      whole.view.channels = 3;
      whole.view.channel_stride = 0;
    }
  }
  const int64_t frame = int64_t{4} * image.view.height * image.view.width;
  const Resize resize{job, *rule_numbered(job.rows.rule), *rule_numbered(job.columns.rule),
                      std::max(frame, kLeastBudget)};
  Rows* pixels = &packed_rows(arena, whole);
  if (colours) pixels = &recoloured(arena, *pixels, colours->background, colours->grey);
  const uint8_t* const pad = colours ? colours->pad : nullptr;
  Rows* const input = warp ? warped(arena, *pixels, *warp, rows.length(), columns.length(), pad)
                           : &region(arena, *pixels, rows, columns, pad);
  return input ? kArithmetic[job.arithmetic].steps(arena, *input, resize) : nullptr;
}

}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_number_of(const char* name) {
  for (size_t i = 0; i < std::size(kArithmetic); ++i) {
    if (same_text(kArithmetic[i].name, name)) return i;
  }
  for (int32_t i = 0; const Rule* const rule = rule_numbered(i); ++i) {
    if (same_text(rule->name, name)) return i;
  }
  return kRefused;
}

int32_t pixlift_resize(const Image* image, const Job* job, const View* out, uint8_t* scratch,
                       int32_t size) {
  Arena arena(scratch, size);
  Rows* const rows = resized_rows(arena, *image, *job, nullptr, nullptr);
  if (!rows || rows->view.height != out->height || rows->view.width != out->width ||
      rows->view.item_size != out->item_size) {
    return kRefused;
  }
  write_rows(arena, *rows, *out);
  return arena.needed();
}
