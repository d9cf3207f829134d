#include "tensorflow_sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace pixlift {
namespace {

struct Half {
  uint16_t bits;

  explicit operator float() const {
    // Moved into a float's fields, the value is too small by 2^112, subnormals included.
    const uint32_t moved = (bits & 0x7fffu) << 13;
    const float magnitude = (bits & 0x7c00u) == 0x7c00u ? std::bit_cast<float>(moved | 0x7f800000u)
                                                        : std::bit_cast<float>(moved) * 0x1p112f;
    return bits & 0x8000u ? -magnitude : magnitude;
  }
};

// One value at a time: any dtype and any strides.
template <typename T>
PIXLIFT_LOOP void bilinear_narrow(const View& image, const uint8_t* row, const Tap* taps,
                                  int32_t count, float* out) {
  const int32_t channels = image.channels, stride = image.channel_stride;
  for (const Tap* tap = taps; tap != taps + count; ++tap) {
    for (int32_t c = 0; c < channels; ++c) {
      const float left = static_cast<float>(load<T>(row + (tap->low + c * stride)));
      const float right = static_cast<float>(load<T>(row + (tap->high + c * stride)));
      *out++ = left + (right - left) * tap->t;
    }
  }
}

template <typename T>
PIXLIFT_LOOP void nearest_narrow(const View& image, const uint8_t* row, const Tap* taps,
                                 int32_t count, float* out) {
  const int32_t channels = image.channels, stride = image.channel_stride;
  for (const Tap* tap = taps; tap != taps + count; ++tap) {
    for (int32_t c = 0; c < channels; ++c) {
      *out++ = static_cast<float>(load<T>(row + (tap->low + c * stride)));
    }
  }
}

// Lanes hold four channels of one pixel. Lanes past the last channel spill into the place of the
// next pixel, which then overwrites them. kChannels is 0 where the count is not known.
template <typename T, int32_t kChannels>
PIXLIFT_LOOP void bilinear_wide(const View& image, const uint8_t* row, const Tap* taps,
                                int32_t count, float* out) {
  const int32_t channels = kChannels ? kChannels : image.channels;
#pragma clang loop unroll_count(4)
  for (const Tap* tap = taps; tap != taps + count; ++tap, out += channels) {
    const v128_t t = wasm_v128_load32_splat(&tap->t);
    for (int32_t c = 0; c < channels; c += 4) {
      const v128_t left = load_four<T>(row + tap->low + c * sizeof(T));
      const v128_t right = load_four<T>(row + tap->high + c * sizeof(T));
      wasm_v128_store(out + c, lerp(left, right, t));
    }
  }
}

template <typename T, int32_t kChannels>
PIXLIFT_LOOP void nearest_wide(const View& image, const uint8_t* row, const Tap* taps,
                               int32_t count, float* out) {
  const int32_t channels = kChannels ? kChannels : image.channels;
  for (const Tap* tap = taps; tap != taps + count; ++tap, out += channels) {
    for (int32_t c = 0; c < channels; c += 4) {
      wasm_v128_store(out + c, load_four<T>(row + tap->low + c * sizeof(T)));
    }
  }
}

// Doing both at once lets the arithmetic hide the wait for the output's memory.
template <typename T, int32_t kChannels>
PIXLIFT_LOOP void bilinear_fused(const uint8_t* top, const uint8_t* bottom, const Tap* taps,
                                 int32_t count, float t, const float* upper, float* lower,
                                 float* out) {
  const v128_t down = wasm_f32x4_splat(t);
  const auto run = [&](bool sample_top) __attribute__((always_inline)) {
#pragma clang loop unroll_count(4)
    for (const Tap* tap = taps; tap != taps + count;
         ++tap, upper += kChannels, lower += kChannels, out += kChannels) {
      const int32_t low = tap->low, high = tap->high;
      const v128_t across = wasm_v128_load32_splat(&tap->t);
      const v128_t below = lerp(load_four<T>(bottom + low), load_four<T>(bottom + high), across);
      const v128_t above = sample_top
                               ? lerp(load_four<T>(top + low), load_four<T>(top + high), across)
                               : wasm_v128_load(upper);
      wasm_v128_store(lower, below);
      wasm_v128_store(out, lerp(above, below, down));
    }
  };
  top ? run(true) : run(false);
}

template <typename T>
Sampler::Fused fused_routine(int32_t channels) {
  return channels == 3 ? bilinear_fused<T, 3> : channels == 4 ? bilinear_fused<T, 4> : nullptr;
}

// Runs along values, whatever the channel count.
PIXLIFT_LOOP void blend(const float* top, const float* bottom, float t, int32_t count, float* out) {
  const v128_t ts = wasm_f32x4_splat(t);
  int32_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + 4 <= count; i += 4) {
    wasm_v128_store(out + i, lerp(wasm_v128_load(top + i), wasm_v128_load(bottom + i), ts));
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) out[i] = top[i] + (bottom[i] - top[i]) * t;
}

template <typename T>
Sampler::Row narrow_routine(bool nearest) {
  return nearest ? nearest_narrow<T> : bilinear_narrow<T>;
}

template <typename T, int32_t kChannels>
Sampler::Row wide_routine(bool nearest) {
  return nearest ? nearest_wide<T, kChannels> : bilinear_wide<T, kChannels>;
}

template <typename T>
Sampler::Row wide_routine(int32_t channels, bool nearest) {
  if (channels == 1) return wide_routine<T, 1>(nearest);
  if (channels == 3) return wide_routine<T, 3>(nearest);
  if (channels == 4) return wide_routine<T, 4>(nearest);
  return wide_routine<T, 0>(nearest);
}

Sampler::Row narrow_routine(const View& image, bool nearest) {
  const auto is = [&](int32_t kind, int32_t size) {
    return image.kind == kind && image.item_size == size;
  };
  if (is('u', 1)) return narrow_routine<uint8_t>(nearest);
  if (is('u', 2)) return narrow_routine<uint16_t>(nearest);
  if (is('i', 1)) return narrow_routine<int8_t>(nearest);
  if (is('i', 2)) return narrow_routine<int16_t>(nearest);
  if (is('i', 4)) return narrow_routine<int32_t>(nearest);
  if (is('i', 8)) return narrow_routine<int64_t>(nearest);
  if (is('f', 2)) return narrow_routine<Half>(nearest);
  if (is('f', 4)) return narrow_routine<float>(nearest);
  if (is('f', 8)) return narrow_routine<double>(nearest);
  return nullptr;
}

}  // namespace

Sampler::Sampler(const View& image, bool nearest)
    : image_(image), narrow_(narrow_routine(image, nearest)) {
  if (!supported() || !has_packed_pixels(image)) return;
  const int32_t last_group = (image.channels - 1) / 4 * 4;
  if (image.kind == 'u' && image.item_size == 1) {
    wide_ = wide_routine<uint8_t>(image.channels, nearest);
    fused_ = fused_routine<uint8_t>(image.channels);
    wide_load_ = last_group + 8;
  } else if (image.kind == 'f' && image.item_size == 4) {
    wide_ = wide_routine<float>(image.channels, nearest);
    fused_ = fused_routine<float>(image.channels);
    wide_load_ = last_group * 4 + 16;
  }
}

void Sampler::open(Arena& arena, int32_t columns) {
  for (Line* const line : {&top_, &bottom_}) {  // with room for the last pixel's vector to spill
    line->values = arena.take<float>(int64_t{columns} * image_.channels + 4);
  }
}

Columns Sampler::describe(const Tap* taps, int32_t count) const {
  if (wide_ == nullptr) return {taps, count, 0, 0};
  const int32_t limit = row_extent(image_) - wide_load_;
  int32_t begin = 0;
  while (begin < count && taps[begin].high > limit) ++begin;
  int32_t end = begin;
  while (end < count && taps[end].high <= limit) ++end;
  return {taps, count, begin, end};
}

void Sampler::select(const Columns& columns) {
  columns_ = columns;
  top_.y = bottom_.y = -1;
}

void Sampler::fill(const Line& line, const uint8_t* source, int32_t begin, int32_t end) const {
  const auto run = [&](Row routine, int32_t from, int32_t to) {
    from = std::max(from, begin);
    to = std::min(to, end);
    if (from >= to) return;
    routine(image_, source, columns_.taps + from, to - from, line.values + from * image_.channels);
  };
  run(narrow_, 0, columns_.wide_begin);
  run(wide_, columns_.wide_begin, columns_.wide_end);
  run(narrow_, columns_.wide_end, columns_.count);
}

void Sampler::sample_and_blend(Source top, Source bottom, float t, int32_t begin, int32_t end,
                               float* out) const {
  if (begin == end) return;
  if (top_.y != top.y) fill(top_, top.data, begin, end);
  if (bottom.y != top.y && bottom_.y != bottom.y) fill(bottom_, bottom.data, begin, end);
  const int32_t at = begin * image_.channels;
  const float* const lower = bottom.y == top.y ? top_.values : bottom_.values;
  blend(top_.values + at, lower + at, t, (end - begin) * image_.channels, out + at);
}

void Sampler::bilinear(Source top, Source bottom, float t, float* out) {
  if (bottom_.y == top.y) std::swap(top_, bottom_);
  // The fused loop spills into `out` too, so it stops short of the last column.
  const int32_t begin = columns_.wide_begin, end = std::min(columns_.wide_end, columns_.count - 1);
  if (fused_ && begin < end && bottom.y != top.y && bottom_.y != bottom.y) {
    const bool has_top = top_.y == top.y;
    const int32_t at = begin * image_.channels;
    sample_and_blend(top, bottom, t, 0, begin, out);
    fused_(has_top ? nullptr : top.data, bottom.data, columns_.taps + begin, end - begin, t,
           top_.values + at, bottom_.values + at, out + at);
    sample_and_blend(top, bottom, t, end, columns_.count, out);
    top_.y = has_top ? top.y : -1;
  } else {
    sample_and_blend(top, bottom, t, 0, columns_.count, out);
    top_.y = top.y;
  }
  if (bottom.y != top.y) bottom_.y = bottom.y;
}

void Sampler::nearest(Source row, float* out) {
  if (top_.y != row.y) fill(top_, row.data, 0, columns_.count);
  top_.y = row.y;
  std::memcpy(out, top_.values, columns_.count * image_.channels * sizeof(float));
}

}  // namespace pixlift
