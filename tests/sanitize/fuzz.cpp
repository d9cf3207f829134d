// Calls every kernel with random shapes, strides and taps, in buffers of exactly the size that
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

#include "../../wasm_src/pixlift.h"

namespace {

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

// An image in an allocation that starts at its lowest byte and ends at its highest.
class Image {
 public:
  // A `pixel_items` of 0 asks for any strides at all.
  Image(Type type, int32_t height, int32_t width, int32_t channels, int32_t pixel_items,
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
    std::memset(memory_, bits(), below + above);
    for (int32_t i = 0; i < 16; ++i) memory_[bits() % (below + above)] = bits();
    view = {memory_ + below, type.kind, type.size, height, width, channels, row, pixel, channel};
  }
  Image(const Image&) = delete;
  ~Image() { std::free(memory_); }

  View view;
  int32_t batch_stride;

 private:
  uint8_t* memory_;
};

// As the resizing functions take it.
Image packed(Type type, int32_t channels) {
  return Image(type, side(), side(), channels, channels == 3 && one_in(2) ? 4 : channels);
}

uint8_t* workspace;

float coordinate() {
  if (one_in(12)) return std::bit_cast<float>(bits());  // NaN, infinity and huge values too
  return one_in(4) ? between(0, 1) : between(-300, 1300) / 1000.0f;
}

// Ascending indices below `length`, of which the last is often the greatest possible.
void ascend(int32_t* indices, int32_t count, int32_t length) {
  for (int32_t i = 0; i < count; ++i) indices[i] = std::min(between(0, length + 1), length - 1);
  std::sort(indices, indices + count);
}

template <typename T>
void fill_taps(T* taps, int32_t count, int32_t length, int32_t stride) {
  const Buffer<int32_t> low(count);
  ascend(low, count, length);
  for (int32_t i = 0; i < count; ++i) {
    const int32_t high = std::min(low[i] + 1, length - 1);
    const int16_t weight = one_in(3) ? 0 : between(0, 2048);
    if constexpr (requires { taps->t; }) {
      taps[i] = {low[i] * stride, high * stride, weight / 2048.0f};
    } else {
      taps[i] = {low[i] * stride, high * stride, {static_cast<int16_t>(2048 - weight), weight}};
    }
  }
}

void crop() {
  const Type type = one_in(2) ? usual_type() : kTypes[bits() % std::size(kTypes)];
  // Now and then, more columns or boxes than the workspace takes at once.
  const bool wide = one_in(2000), many = !wide && one_in(2000);
  const int32_t channels = between(1, one_in(8) ? 9 : 4), batch = between(1, 3);
  const int32_t count = many ? 600 : between(1, 3), height = wide || many ? 2 : side();
  const int32_t width = wide ? 9000 : many ? 70 : side();
  const Image image(type, side(), side(), channels, one_in(3) ? 0 : channels + one_in(3), batch);
  const Buffer<float> boxes(4 * count), out(count * height * width * channels);
  const Buffer<int32_t> indices(count);
  std::generate_n(boxes.data, 4 * count, coordinate);
  std::generate_n(indices.data, count, [&] { return between(0, batch - 1); });
  if (!pixlift_crop(&image.view, image.batch_stride, boxes, one_in(4) ? nullptr : indices.data,
                    count, height, width, one_in(2), 0, out, workspace)) {
    std::abort();
  }
}

// The rows need not be those that the boxes want: it must stay inside them all the same.
void crop_in_strips() {
  const int32_t count = between(1, 3), height = side(), width = side();
  const int32_t image_height = side(), image_width = side(), stride = 4 * image_width;
  const View image{nullptr, 'u', 1, image_height, image_width, 3, stride, 4, 1};
  const Buffer<float> boxes(4 * count), out(count * height * width * 3);
  std::generate_n(boxes.data, 4 * count, coordinate);
  if (!pixlift_crop_begin(&image, boxes, count, height, width, one_in(2), 0, out, workspace))
    std::abort();
  for (int32_t end = 0; end < image_height;) {
    const int32_t top = between(end, image_height - 1);
    end = between(top + 1, image_height);
    const int32_t bottom = std::min(end + 1, image_height);
    pixlift_crop_rows(Buffer<uint8_t>((bottom - top) * stride - 1), top, bottom, end, workspace);
  }
}

void convert() {
  const int32_t count = side() * between(1, 3), channels = between(1, 4), grey = any_of({1, 3});
  const Buffer<uint8_t> rgba(4 * count), kept(channels * count), plain(grey * count), bytes(count);
  const Buffer<float> floats(count);
  pixlift_from_rgba(rgba, count, channels, kept);
  pixlift_to_rgba(plain, count, grey, rgba);
  pixlift_widen(bytes, count, any_of({'f', 'i'}), floats.data);
  std::generate_n(floats.data, count, coordinate);
  pixlift_quantize(floats, count, between(1, 255), bytes);
  std::generate_n(rgba.data, 4 * count, bits);
  pixlift_premultiply(rgba, count);
  pixlift_unpremultiply(rgba, count);
}

void look_up() {
  const Image image(kBytes, side(), side(), 3, any_of({0, 3, 4}));
  const Image out(usual_type(), image.view.height, image.view.width, 3, any_of({0, 3}));
  pixlift_look_up(&image.view, Buffer<uint8_t>(3 * 256 * out.view.item_size), &out.view);
}

void gather() {
  const Image image = packed(usual_type(), between(1, 5));
  const View& view = image.view;
  const int32_t height = side(), width = side();
  const Buffer<int32_t> rows(height), columns(width);
  ascend(rows, height, view.height);
  ascend(columns, width, view.width);
  for (int32_t i = 0; i < width; ++i) columns[i] *= view.pixel_stride;
  pixlift_gather(&view, rows, height, columns, width,
                 Buffer<uint8_t>(height * width * view.channels * view.item_size));
}

template <typename T>
void between_pairs() {
  constexpr bool kIsFloat = requires(T tap) { tap.t; };
  const Image image = packed(kIsFloat ? usual_type() : kBytes, between(1, 6));
  const View& view = image.view;
  const int32_t height = side(), width = one_in(5000) ? 9000 : side(),
                values = width * view.channels;
  const Buffer<T> rows(height), columns(width);
  fill_taps(rows.data, height, view.height, 1);
  fill_taps(columns.data, width, view.width, view.pixel_stride);
  if constexpr (kIsFloat) {
    pixlift_lerp(&view, rows, height, columns, width, Buffer<float>(height * values), workspace);
  } else {
    pixlift_linear(&view, rows, height, columns, width, Buffer<int32_t>(2 * (values + 16)),
                   Buffer<uint8_t>(height * values));
  }
}

void weigh() {
  const Image image = packed(usual_type(), between(1, 6));
  const View& view = image.view;
  const int32_t height = side(), width = side(), taps = between(1, 7);
  const Buffer<int32_t> rows(2 * height), columns(2 * width);
  const auto fill = [&](int32_t* spans, int32_t count, int32_t length) {
    for (int32_t i = 0; i < count; ++i) {
      spans[2 * i] = between(0, length - 1);
      spans[2 * i + 1] = between(1, std::min(taps, length - spans[2 * i]));
    }
  };
  fill(rows, height, view.height);
  fill(columns, width, view.width);
  const int32_t items = (view.width - 1) * view.pixel_stride / view.item_size + view.channels;
  pixlift_weigh(&view, rows, Buffer<float>(height * taps), taps, height, columns,
                Buffer<float>(width * taps), taps, width, Buffer<float>(items + 4),
                Buffer<uint8_t>(height * width * view.channels * view.item_size));
}

void convolve() {
  const Image image = packed(kBytes, any_of({1, 3, 3, 4}));
  const View& view = image.view;
  const int32_t count = side(), taps = between(1, one_in(4) ? 30 : 6);
  const int32_t largest = (1 << between(10, 22)) / taps;
  const bool across = one_in(2);
  const Buffer<int32_t> first(count), weights(count * taps);
  ascend(first, count, across ? view.width : view.height);
  std::generate_n(weights.data, count * taps, [&] { return between(-largest, largest); });
  if (across) {
    pixlift_convolve_across(&view, first, weights, taps, count,
                            Buffer<uint8_t>(pixlift_across_scratch_size(view.width, taps, count)),
                            Buffer<uint8_t>(view.height * count * view.channels));
  } else {
    pixlift_convolve_down(&view, first, weights, taps, count, Buffer<int16_t>(2 * (taps + 1)),
                          Buffer<uint8_t>(count * view.width * view.pixel_stride));
  }
}

void filter_weights() {
  constexpr decltype(&pixlift_weights_box) kFilters[] = {
      pixlift_weights_box, pixlift_weights_bilinear, pixlift_weights_hamming,
      pixlift_weights_bicubic, pixlift_weights_lanczos};
  const int32_t old = side(), count = side(), taps = between(1, 9);
  const Buffer<int32_t> first(count), length(count);
  for (int32_t i = 0; i < count; ++i) {
    first[i] = (2 * i + 1) * old / (2 * count);
    length[i] = between(1, taps);
  }
  kFilters[bits() % std::size(kFilters)](1.0 * old / count, 0, count, first, length, taps,
                                         Buffer<double>(taps), Buffer<int32_t>(count * taps));
}

void suppress() {
  const int32_t count = side() - 1, most = between(0, count);
  const Buffer<float> boxes(4 * count);
  std::generate_n(boxes.data, 4 * count, coordinate);
  pixlift_suppress(boxes, Buffer<int32_t>(count), count, between(0, 4) / 4.0f, most,
                   Buffer<float>(6 * (most + 4)), Buffer<int32_t>(most));
}

}  // namespace

int main(int argc, char** argv) {
  const int32_t cases = std::atoi(argv[1]);
  state = std::atoi(argv[2]);
  const Buffer<uint8_t> shared(pixlift_workspace_size());
  workspace = shared;
  // Shows that the sanitizer does see a vector store that ends one byte too far.
  if (argc > 3) pixlift_widen(Buffer<uint8_t>(64), 64, 'f', Buffer<uint8_t>(255).data);
  constexpr void (*kCases[])() = {crop,
                                  crop,
                                  crop_in_strips,
                                  convert,
                                  look_up,
                                  gather,
                                  between_pairs<pixlift::Tap>,
                                  between_pairs<pixlift::FixedTap>,
                                  weigh,
                                  convolve,
                                  convolve,
                                  filter_weights,
                                  suppress};
  for (int32_t i = 0; i < cases; ++i) kCases[i % std::size(kCases)]();
  std::printf("%d cases\n", cases);
}
