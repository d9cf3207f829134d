// Weighted sums in float32, added up in the order of the taps, as the NumPy kernel adds them.
#include "steps.h"

namespace pixlift {
namespace {

// The windows of an axis. Output i has its weights from i * taps on.
struct Windows {
  void open(Arena& arena, const Rule& rule, const Axis& axis) {
    taps = longest_window(rule, axis);
    spans = arena.take<Span>(axis.count);
    weights = arena.take<float>(int64_t{taps} * axis.count);
    double* const exact = arena.take<double>(taps);
    for (int32_t i = 0; i < axis.count && !arena.full(); ++i) {
      spans[i] = rule.window(axis, axis.start + i);
      rule.weights(axis, axis.start + i, spans[i], exact);
      std::copy_n(exact, spans[i].length(), weights + i * taps);
    }
  }

  Span* spans;
  float* weights;
  int32_t taps;
};

// Runs along a row's items, whatever the channel count.
template <typename T>
PIXLIFT_LOOP void add_row(const uint8_t* row, float weight, int32_t count, float* sums) {
  const v128_t weights = wasm_f32x4_splat(weight);
  int32_t i = 0;
  for (; i + 8 <= count; i += 4) {
    const v128_t product = wasm_f32x4_mul(load_four<T>(row + i * sizeof(T)), weights);
    wasm_v128_store(sums + i, wasm_f32x4_add(wasm_v128_load(sums + i), product));
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) sums[i] += static_cast<float>(load<T>(row + i * sizeof(T))) * weight;
}

// Lanes hold four channels of one pixel.
template <typename T>
PIXLIFT_LOOP void sum_across(const View& image, const float* sums, const Windows windows,
                             int32_t width, T* out) {
  const int32_t channels = image.channels, stride = image.pixel_stride / image.item_size;
  const float* weights = windows.weights;
  for (int32_t x = 0; x < width; ++x, weights += windows.taps) {
    const Span span = windows.spans[x];
    for (int32_t c = 0; c < channels; c += 4) {
      v128_t total = wasm_f32x4_const_splat(0);
      for (int32_t k = 0; k < span.length(); ++k) {
        const v128_t values = wasm_v128_load(sums + (span.begin + k) * stride + c);
        total = wasm_f32x4_add(total, wasm_f32x4_mul(values, wasm_v128_load32_splat(weights + k)));
      }
      if (sizeof(T) == 1) {
        total = wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(total));
        total = narrow_to_bytes(total, total, total, total);
      }
      T lanes[16 / sizeof(T)];
      wasm_v128_store(lanes, total);
      for (int32_t lane = 0; lane < 4 && c + lane < channels; ++lane) *out++ = lanes[lane];
    }
  }
}

// Down, and then across.
template <typename T, typename Out = T>
class Sums final : public MadeRows {
 public:
  Sums(Rows& input, const Resize& resize)
      : MadeRows(packed(sizeof(Out) == 4 ? as_floats(input.view) : input.view,
                        resize.job.rows.count, resize.job.columns.count),
                 1),
        input_(input),
        resize_(resize) {}

 private:
  void start(Arena& arena) override {
    down_.open(arena, resize_.down, resize_.job.rows);
    across_.open(arena, resize_.across, resize_.job.columns);
    const Span columns = inputs_of_windows(resize_.across, resize_.job.columns);
    const int32_t stride = input_.view.pixel_stride / sizeof(T);
    items_ = {columns.begin * stride, (columns.end - 1) * stride + view.channels};
    sums_ = arena.take<float>(items_.end + 4);
    // Neighbouring windows share rows, which need not be made again if they are held.
    input_.open(arena, input_.affordable_depth(down_.taps, resize_.budget), columns);
  }

  void make(int32_t y, int32_t, uint8_t* out) override {
    std::fill_n(sums_ + items_.begin, items_.length() + 4, 0.0f);
    const Span span = down_.spans[y];
    for (int32_t k = 0; k < span.length(); ++k) {
      add_row<T>(input_.row(span.begin + k) + items_.begin * sizeof(T),
                 down_.weights[y * down_.taps + k], items_.length(), sums_ + items_.begin);
    }
    sum_across(input_.view, sums_, across_, view.width, reinterpret_cast<Out*>(out));
  }

  Rows& input_;
  const Resize resize_;
  Windows down_{}, across_{};
  Span items_{};
  float* sums_ = nullptr;
};

}  // namespace

Rows* float_sums(Arena& arena, Rows& input, const Resize& resize) {
  if (!resize.down.window || !resize.across.window) return nullptr;
  if (input.view.item_size == 1) return &arena.make<Sums<uint8_t>>(input, resize);
  return &arena.make<Sums<float>>(input, resize);
}

Rows* unrounded_sums(Arena& arena, Rows& input, const Resize& resize) {
  if (input.view.item_size != 1 || !resize.down.window || !resize.across.window) {
    return float_sums(arena, input, resize);
  }
  return &arena.make<Sums<uint8_t, float>>(input, resize);
}

}  // namespace pixlift
