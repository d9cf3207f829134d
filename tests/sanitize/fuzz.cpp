// Calls every kernel with random shapes, strides and jobs, in buffers of exactly the size that
// pixlift.h asks for, so that AddressSanitizer sees a single stray byte.
//
//   fuzz CASES SEED [overrun]
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <optional>

#include "../../wasm_src/pixlift.h"

namespace {

using pixlift::Job;
using pixlift::View;

uint64_t state;

uint32_t bits() {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

int32_t between(int32_t least, int32_t most) { return least + bits() % (most - least + 1); }

bool one_in(int32_t n) { return bits() % n == 0; }

int32_t any_of(std::initializer_list<int32_t> options) {
  return options.begin()[bits() % options.size()];
}

// Mostly around the size of a vector, and now and then long.
int32_t side() { return between(1, one_in(40) ? 150 : one_in(2) ? 20 : 6); }

template <typename T>
struct Buffer {
  explicit Buffer(int32_t count) : data(static_cast<T*>(std::malloc(count * sizeof(T)))) {
    std::memset(static_cast<void*>(data), bits(), count * sizeof(T));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { std::free(data); }
  operator T*() const { return data; }

  T* const data;
};

struct Type {
  int32_t kind, size;
};
constexpr Type kBytes{'u', 1}, kFloats{'f', 4};
constexpr Type kTypes[] = {kBytes,   kFloats,  {'u', 2}, {'i', 1}, {'i', 2},
                           {'i', 4}, {'i', 8}, {'f', 2}, {'f', 8}};

Type usual_type() { return one_in(2) ? kBytes : kFloats; }

// An array in an allocation that starts at its lowest byte and ends at its highest.
class Array {
 public:
  // A `pixel_items` of 0 asks for any strides at all.
  Array(Type type, int32_t height, int32_t width, int32_t channels, int32_t pixel_items,
        int32_t batch = 1) {
    const auto sign = [] { return one_in(4) ? -1 : 1; };
    const int32_t channel = pixel_items ? type.size : type.size * between(0, 2) * sign();
    const int32_t pixel =
        pixel_items ? pixel_items * type.size : between(0, 6 * type.size) * sign();
    const int32_t row = (width * std::abs(pixel) + type.size * between(0, 2)) * sign();
    batch_stride = height * std::abs(row) * sign();
    int32_t below = 0, above = type.size;
    for (const int32_t reach : {(batch - 1) * batch_stride, (height - 1) * row, (width - 1) * pixel,
                                (channels - 1) * channel}) {
      (reach < 0 ? below : above) += std::abs(reach);
    }
    memory_ = static_cast<uint8_t*>(std::malloc(below + above));
    std::memset(memory_, one_in(4) ? 255 : bits(), below + above);  // 255 makes rows opaque
    for (int32_t i = 0; i < 16; ++i) memory_[bits() % (below + above)] = bits();
    view = {memory_ + below, type.kind, type.size, height, width, channels, row, pixel, channel};
  }
  Array(const Array&) = delete;
  ~Array() { std::free(memory_); }

  View view;
  int32_t batch_stride;

 private:
  uint8_t* memory_;
};

// Somewhere to write: its axes in any order and either direction, but never overlapping.
struct Target {
  Target(Type type, int32_t height, int32_t width, int32_t channels, int32_t batch = 1)
      : memory(batch * height * width * channels * type.size) {
    view = {memory, type.kind, type.size, height, width, channels, 0, 0, 0};
    struct {
      int32_t length, *stride;
    } axes[] = {
        {channels, &view.channel_stride}, {width, &view.pixel_stride}, {height, &view.row_stride}};
    if (one_in(3)) std::swap(axes[bits() % 3], axes[bits() % 3]);
    batch_stride = type.size;
    for (const auto [length, stride] : axes) {
      *stride = one_in(6) ? -batch_stride : batch_stride;
      if (*stride < 0) view.data += (length - 1) * batch_stride;
      batch_stride *= length;
    }
  }

  const Buffer<uint8_t> memory;
  View view;
  int32_t batch_stride;
};

// An image of any kind that has this dtype and these channels.
class Input {
 public:
  Input(Type type, int32_t channels, int32_t batch = 1)
      : array_(type, side(), one_in(300) ? 900 : side(), channels,
               one_in(3) ? 0 : channels + one_in(3), batch) {
    image = {};
    image.view = array_.view;
    batch_stride = array_.batch_stride;
    if (type.kind != 'u' || type.size != 1 || channels < 3 || channels > 4 || batch > 1) return;
    if (one_in(3)) {
      become_stream();
    } else if (one_in(2)) {
      become_planes();
    }
  }

  pixlift::Image image;
  int32_t batch_stride;

 private:
  void become_stream() {
    stream_ = {fetch, this, 0, 0, nullptr, one_in(2), one_in(2), one_in(2)};
    image.stream = &stream_;
    image.view.data = nullptr;
    if (one_in(60)) image.view.width = 20000;  // so that there are several strips
  }

  void become_planes() {
    View& luma = image.view;
    const int32_t down = one_in(2), across = one_in(2), area = luma.height * luma.width;
    planes_ = {{},
               nullptr,
               down,
               down && one_in(2),
               across,
               across && one_in(2),
               149,
               -579,
               {0, -3209, 16525},
               {13075, -6660, 0}};
    const int32_t height = ((luma.height - 1 + planes_.phase_down) >> down) + 1;
    const int32_t width = ((luma.width - 1 + planes_.phase_across) >> across) + 1;
    const int32_t step = between(1, 2);
    luma = {luma_.emplace(area), 'u', 1, luma.height, luma.width, luma.channels, luma.width, 1, 1};
    planes_.chroma = {
        chroma_.emplace(2 * height * width), 'u', 1, height, width, 2, step * width, step,
        step == 2 ? 1 : height * width};
    if (one_in(3)) planes_.alpha = alpha_.emplace(area);
    image.planes = &planes_;
  }

  static void* fetch(void* input) {
    const pixlift::Image& image = static_cast<Input*>(input)->image;
    const pixlift::Stream& stream = *image.stream;
    if (stream.top < 0 || stream.top + stream.count > image.view.height) std::abort();
    std::memset(stream.rows, one_in(4) ? 255 : bits(), 4 * stream.count * image.view.width);
    return one_in(50) ? nullptr : input;
  }

  const Array array_;
  pixlift::Stream stream_;
  pixlift::Planes planes_;
  std::optional<Buffer<uint8_t>> luma_, chroma_, alpha_;
};

// Calls a function with the least scratch, and then with just what it asks for.
template <typename Function>
bool with_scratch(Function function) {
  const int32_t least = pixlift::kLeastScratch;
  const int32_t needed = function(Buffer<uint8_t>(least), least);
  if (needed > least && function(Buffer<uint8_t>(needed), needed) > needed) std::abort();
  return needed != pixlift::kRefused;
}

float coordinate() {
  if (one_in(12)) return std::bit_cast<float>(bits());  // NaN, infinity and huge values too
  return one_in(4) ? between(0, 1) : between(-300, 1300) / 1000.0f;
}

void crop() {
  const Type type = one_in(3) ? kTypes[bits() % std::size(kTypes)] : usual_type();
  // Now and then, more columns or boxes than go down the image at once.
  const bool wide = one_in(2000), many = !wide && one_in(2000);
  const int32_t channels = between(1, one_in(8) ? 9 : 4), batch = any_of({1, 1, 2, 3});
  const int32_t count = many ? 600 : between(1, 3), height = wide || many ? 2 : side();
  const int32_t width = wide   ? 9000
                        : many ? 70
                               : side(),
                nearest = one_in(2), half_pixel = one_in(2);
  const Input input(type, channels, batch);
  const Buffer<float> boxes(4 * count), out(count * height * width * channels);
  const Buffer<int32_t> indices(count);
  std::generate_n(boxes.data, 4 * count, coordinate);
  std::generate_n(indices.data, count, [&] { return between(0, batch - 1); });
  if (!with_scratch([&](uint8_t* scratch, int32_t size) {
        return pixlift_crop(&input.image, input.batch_stride, boxes,
                            batch == 1 ? nullptr : indices.data, count, height, width, nearest,
                            half_pixel, 0, out, scratch, size);
      })) {
    std::abort();
  }
}

void copy() {
  const Input input(kBytes, between(1, 5));
  const View& view = input.image.view;
  const int32_t channels = between(1, 5), kind = any_of({'f', 'i'});
  const Target out(kBytes, view.height, view.width, channels);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_copy(&input.image, &out.view, scratch, size);
  });
  pixlift_is_opaque(Buffer<uint8_t>(4 * view.width), view.width);
  const Buffer<float> widened(view.height * view.width * channels);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_widen(&input.image, channels, kind, widened.data, scratch, size);
  });
}

template <typename T>
void quantize() {
  const int32_t count = side() * between(1, 9);
  const Buffer<T> values(count);
  std::generate_n(values.data, count, coordinate);
  pixlift_quantize(values.data, sizeof(T), count, between(1, 255), Buffer<uint8_t>(count));
}

void unfilter() {
  const int32_t count = side(), length = side() * between(1, 8);
  const Buffer<uint8_t> filtered(count * (1 + length));
  for (int32_t y = 0; y < count; ++y) filtered[y * (1 + length)] = between(0, 5);
  pixlift_unfilter(filtered, Buffer<uint8_t>(length), count, length, between(-1, 9),
                   Buffer<uint8_t>(count * length));
}

void recolour() {
  const Type type = one_in(2) ? kBytes : Type{'u', 2};
  const int32_t height = side(), width = side(), down = between(0, 1), across = between(0, 1);
  const Array luma(type, height, width, 1, 0);
  const Array chroma(type, ((height - 1) >> down) + 1, ((width - 1) >> across) + 1, 2, 0);
  const Buffer<float> to_places(12), luminance(3), gamut(9);
  const Buffer<float> light(pixlift::kRecolourPlaces), gain(pixlift::kRecolourPlaces);
  const Buffer<uint8_t> bytes(pixlift::kRecolourPlaces);
  const pixlift::Recolouring how{to_places, light, luminance, gain, gamut, bytes};
  pixlift_recolour(&luma.view, &chroma.view, down, across, &how,
                   Buffer<uint8_t>(3 * height * width));
}

void to_yuv() {
  const int32_t height = 2 * side(), width = 2 * side();
  pixlift_to_yuv(Buffer<uint8_t>(3 * height * width), height, width, Buffer<int16_t>(9),
                 Buffer<uint8_t>(height * width * 3 / 2));
}

struct Recipe {
  const char *arithmetic, *down, *across;
  bool takes_floats, gives_floats;
};
constexpr Recipe kRecipes[] = {
    {"nearest", "unchanged", "unchanged", true, false},
    {"nearest", "pillow nearest", "pillow nearest", true, false},
    {"nearest", "opencv nearest", "tensorflow nearest half_pixel", true, false},
    {"nearest", "tensorflow nearest align_corners", "tensorflow nearest asymmetric", true, false},
    {"tensorflow bilinear", "tensorflow pairs half_pixel", "tensorflow pairs half_pixel", true,
     true},
    {"tensorflow bilinear", "tensorflow pairs align_corners", "tensorflow pairs asymmetric", true,
     true},
    {"opencv bilinear", "opencv pairs down", "opencv pairs", false, false},
    {"float sums", "opencv area", "opencv area", true, false},
    {"float sums", "opencv float pairs", "opencv growing area", true, false},
    {"float sums", "opencv cubic", "opencv cubic", true, false},
    {"float sums", "pillow lanczos", "unchanged", true, false},
    {"unrounded sums", "torchvision float bicubic", "torchvision float lanczos", true, true},
    {"torchvision passes", "pillow bilinear", "pillow lanczos", false, false},
    {"torchvision passes", "pillow bicubic", "unchanged", false, false},
    {"pillow passes", "pillow bilinear", "pillow bilinear", false, false},
    {"pillow passes", "pillow bicubic", "pillow lanczos", false, false},
    {"pillow passes", "pillow lanczos", "pillow box", false, false},
    {"pillow passes", "pillow hamming", "unchanged", false, false},
    {"pillow passes", "unchanged", "pillow bicubic", false, false}};

const Recipe& any_recipe() { return kRecipes[bits() % std::size(kRecipes)]; }

pixlift::Axis axis_of(const char* rule, int32_t old_length) {
  const int32_t new_length = std::strcmp(rule, "unchanged") ? side() : old_length;
  const int32_t start = one_in(2) ? 0 : between(0, new_length - 1);
  const int32_t most = std::min(new_length - start, 150);
  return {pixlift_number_of(rule), old_length, new_length, start,
          one_in(2) ? most : between(1, most)};
}

Job job_of(const Recipe& recipe, int32_t height, int32_t width) {
  const int32_t arithmetic = pixlift_number_of(recipe.arithmetic), bits = any_of({22, 22, 14});
  return {
      arithmetic, one_in(2), 0, bits, axis_of(recipe.down, height), axis_of(recipe.across, width),
      0,          0,         0, 0};
}

// Now and then a job has nonsense in one place, which may be refused but must do no harm.
bool spoil(Job& job) {
  if (!one_in(10)) return false;
  int32_t numbers[sizeof(Job) / 4];
  std::memcpy(numbers, &job, sizeof(Job));
  numbers[bits() % std::size(numbers)] =
      one_in(4) ? any_of({INT32_MIN, INT32_MAX}) : between(-3, 25);
  std::memcpy(&job, numbers, sizeof(Job));
  return true;
}

void resize() {
  const Recipe& recipe = any_recipe();
  const Type type = recipe.takes_floats ? usual_type() : kBytes;
  const bool is_pillows = std::strstr(recipe.arithmetic, "passes");
  const Input input(type, is_pillows ? any_of({1, 3, 3, 4}) : between(1, 6));
  const View& view = input.image.view;
  Job job = job_of(recipe, view.height, view.width);
  job.premultiply = view.channels == 4;
  const Target out(recipe.gives_floats ? kFloats : type, job.rows.count, job.columns.count,
                   view.channels);
  const bool is_spoilt = spoil(job);
  const bool done = with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_resize(&input.image, &job, &out.view, scratch, size);
  });
  if (!done && !is_spoilt) std::abort();
}

void weights() {
  const Recipe& recipe = any_recipe();
  const pixlift::Axis axis = axis_of(one_in(2) ? recipe.down : recipe.across, side());
  const int32_t most_rows = between(3, 40), are_windows = one_in(2), bits = any_of({0, 22, 23});
  const Buffer<int32_t> out(4 + most_rows * axis.count);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_weights(&axis, are_windows, bits, out, most_rows, scratch, size);
  });
}

// Mostly near the image, and now and then with a horizon, or with any bits at all.
pixlift::Warp any_warp(int32_t taps) {
  pixlift::Warp warp{{}, taps, between(0, 2)};
  const bool is_affine = one_in(2);
  for (int32_t i = 0; i < 9; ++i) {
    const double unit = between(-1000, 1000) / 1000.0;
    warp.inverse[i] = i == 8       ? 1
                      : i > 5      ? (is_affine ? 0 : unit / 20)
                      : i % 3 == 2 ? 12 * unit
                                   : unit;
    if (one_in(40))
      warp.inverse[i] = one_in(2) ? coordinate() : std::bit_cast<double>(uint64_t{bits()} << 32);
  }
  if (one_in(3)) warp = {{0.5, 0, 1, 0, 0.5, 1, 0, 0, 1}, taps, warp.border};
  return warp;
}

void warp() {
  const Type type = usual_type();
  const int32_t channels = between(1, one_in(5) ? 9 : 4), count = between(1, 2);
  const Input input(type, channels);
  const Buffer<pixlift::Warp> warps(count);
  std::generate_n(warps.data, count, [] { return any_warp(any_of({1, 2, 4})); });
  const Buffer<uint8_t> fill(channels * type.size);
  const Target out(type, side(), side(), channels, count);
  if (!with_scratch([&](uint8_t* scratch, int32_t size) {
        return pixlift_warp(&input.image, warps, count, fill, &out.view, out.batch_stride, scratch,
                            size);
      })) {
    std::abort();
  }
}

void prepare() {
  const Recipe& recipe = any_recipe();
  const Input input(recipe.takes_floats ? usual_type() : kBytes, any_of({1, 3, 3, 4}));
  const int32_t count = between(1, 3);
  const Buffer<Job> jobs(count);
  int32_t height = 1, width = 1;
  for (Job* job = jobs; job != jobs + count; ++job) {
    *job = job_of(recipe, side(), side());
    job->top = between(-5, input.image.view.height);
    job->left = between(-5, input.image.view.width);
    job->out_top = between(0, 2);
    job->out_left = between(0, 2);
    height = std::max(height, job->out_top + job->rows.count + one_in(2));
    width = std::max(width, job->out_left + job->columns.count + one_in(2));
  }
  const bool is_spoilt = spoil(jobs[0]), is_warped = one_in(3);
  const Buffer<pixlift::Warp> warps(count);
  std::generate_n(warps.data, count, [] { return any_warp(any_of({0, 1, 2, 4})); });
  const Target out(usual_type(), height, width, any_of({1, 3, 3}), count);
  const pixlift::Normalisation normalisation{
      1 / 255.0,     {},          {0, 0.5, 1}, {1, 0.25f, 3}, {1, 1, 1},
      {0, 114, 255}, {255, 0, 9}, one_in(2),   one_in(2),     one_in(2)};
  const bool done = with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_prepare(&input.image, jobs, is_warped ? warps.data : nullptr, count,
                           &normalisation, &out.view, out.batch_stride, scratch, size);
  });
  if (!done && !is_spoilt) std::abort();
}

// A stretch from `length` inputs, with a stray tap now and then.
struct Taps : Buffer<pixlift::Tap> {
  Taps(int32_t length, int32_t count) : Buffer(count) {
    for (int32_t i = 0; i < count; ++i) {
      const int32_t low = one_in(30) ? bits() : i * length / count;
      data[i] = {low, one_in(30) ? static_cast<int32_t>(bits()) : i * length / count + one_in(2),
                 coordinate()};
    }
  }
};

void stretch() {
  const bool is_argmax = one_in(2);
  const int32_t channels = between(1, one_in(20) ? 70 : 4), height = side(), width = side();
  const Array masks(usual_type(), side(), side(), channels, one_in(2) ? 0 : channels);
  const int32_t item = is_argmax && one_in(2) ? 1 : 4, count = is_argmax ? 1 : channels;
  const int32_t kind = item == 1 ? 'u' : is_argmax ? 'i' : 'f';
  const Buffer<uint8_t> planes(item * height * width * count);
  const View out{
      planes, kind, item, height, width, count, item * width, item, item * height * width};
  const Taps rows(masks.view.height, height), columns(masks.view.width, width);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_stretch(&masks.view, rows, columns, &out, scratch, size);
  });
}

void blend() {
  const Type type = usual_type();
  const int32_t height = side(), width = side(), channels = between(1, 5);
  const Array front(type, height, width, channels, one_in(2) ? 0 : channels);
  const Array back(type, height, width, channels, one_in(2) ? 0 : channels);
  const Array mask(usual_type(), side(), side(), 1, between(0, 1));
  const Taps rows(mask.view.height, height), columns(mask.view.width, width);
  const Buffer<uint8_t> out(height * width * channels * type.size);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_blend(&front.view, &back.view, &mask.view, rows, columns, 0.5f, out, scratch,
                         size);
  });
}

void paint() {
  const int32_t height = side(), width = one_in(50) ? 900 : side(), channels = between(3, 4);
  const Buffer<uint8_t> pixels(height * width * channels);
  const View out{pixels, 'u', 1, height, width, channels, width * channels, channels, 1};
  const auto place = [] { return 20.0 * coordinate(); };
  if (one_in(2)) std::memset(pixels, 7, height * width * channels);
  const double stroke[] = {place(), place(), place(), place(), place() / 4, 1.0 * bits()};
  pixlift_stroke(stroke, 1, &out);

  const int32_t left = between(0, width - 1), right = between(left + 1, width);
  const int32_t top = between(0, height - 1), bottom = between(top + 1, height);
  const int32_t count = side(), smooth = one_in(2);
  const Array plane(usual_type(), side(), side(), 1, between(0, 1));
  const Array rgba(kBytes, bottom - top, right - left, 4, 4);
  const Array classes(kBytes, bottom - top, right - left, 1, 1);
  for (int32_t y = 0; y < bottom - top && classes.view.pixel_stride == 1; y += 2) {
    std::memset(classes.view.data + y * classes.view.row_stride, y, right - left);  // one run
  }
  const Buffer<uint32_t> colours(count);
  const uint32_t tints[] = {0, static_cast<uint32_t>(bits())};
  const pixlift::Stamp stamps[] = {
      {plane.view, tints, 2, left, top, right, bottom, smooth, 1, place(), place(), coordinate(),
       coordinate()},
      {classes.view, colours, count, left, top, right, bottom, 0, 1, 1.0 * left, 1.0 * top, 1, 1},
      {rgba.view, nullptr, 0, left, top, right, bottom, 0, 1, 0, 0, 1, 1},
      {plane.view, colours, count, left, top, right, bottom, smooth, coordinate(), place(), place(),
       coordinate(), coordinate()}};
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_stamp(stamps, 4, &out, scratch, size);
  });
  const Buffer<int32_t> areas(256);
  pixlift_count_classes(pixels, height * width * channels, areas);
}

void blur() {
  const int32_t height = side(), width = side(), channels = between(1, 5);
  const Array image(kBytes, height, width, channels, one_in(2) ? 0 : channels + one_in(3));
  const Array out(kBytes, height, width, channels, channels);
  const int32_t radius = one_in(9) ? bits() / 2 : side() - 1, inner = between(0, 1 << 24);
  const int32_t outer = between(-1, 1 << 23);
  const View& from = one_in(4) ? out.view : image.view;
  if (!with_scratch([&](uint8_t* scratch, int32_t size) {
        return pixlift_blur(&from, radius, inner, outer, &out.view, scratch, size);
      })) {
    std::abort();
  }
}

void find_regions() {
  const int32_t height = side(), width = side(), room = one_in(3) ? side() - 1 : height * width;
  const int32_t fullness = between(0, 8), min_area = between(-1, 4);
  const Array mask(kBytes, height, width, 1, 1);
  for (int32_t y = 0; y < height; ++y) {
    std::generate_n(mask.view.data + y * mask.view.row_stride, width,
                    [&] { return between(0, 7) < fullness; });
  }
  const Buffer<int32_t> labels(height * width), found(1);
  const Buffer<int64_t> regions(11 * room);
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_find_regions(&mask.view, min_area, labels, regions, room, found, scratch, size);
  });
}

void suppress() {
  const int32_t count = one_in(200) ? between(1000, 5000) : side() - 1, most = between(0, count);
  const Buffer<float> boxes(4 * count);
  std::generate_n(boxes.data, 4 * count, coordinate);
  const Buffer<int32_t> classes(count), kept(most), found(1);
  std::generate_n(classes.data, count, [kinds = between(0, 2)] { return between(0, kinds); });
  const float threshold = between(0, 4) / 4.0f;
  with_scratch([&](uint8_t* scratch, int32_t size) {
    return pixlift_suppress(boxes, classes, count, threshold, most, kept, found, scratch, size);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const int32_t cases = std::atoi(argv[1]);
  state = std::atoi(argv[2]);
  // Shows that the sanitizer does see a vector store that ends one byte too far.
  if (argc > 3) pixlift_quantize(Buffer<float>(64), 4, 64, 1, Buffer<uint8_t>(63));
  constexpr void (*kCases[])() = {
      crop,         crop,     copy,   copy,    quantize<float>, quantize<double>,
      resize,       resize,   resize, prepare, prepare,         suppress,
      unfilter,     warp,     warp,   stretch, blend,           blur,
      find_regions, recolour, paint,  to_yuv,  weights};
  for (int32_t i = 0; i < cases; ++i) kCases[i % std::size(kCases)]();
  std::printf("%d cases\n", cases);
}
