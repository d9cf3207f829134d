// The C interface of the kernels, which Python calls through ctypes on NumPy's own memory.
//
// No function allocates, keeps state or touches a byte outside the arrays it is given. Outputs are
// contiguous unless they are a View, and do not overlap the inputs. The caller guarantees each
// function's preconditions: a trap would kill the interpreter.
#pragma once

#include <cstdint>

#define PIXLIFT_API extern "C" __attribute__((used, visibility("default")))

namespace pixlift {

// A NumPy array of shape (height, width, channels), each at least 1. Strides are in bytes.
struct View {
  uint8_t* data;
  int32_t kind;  // dtype.kind: 'u', 'i' or 'f'
  int32_t item_size;
  int32_t height, width, channels;
  int32_t row_stride, pixel_stride, channel_stride;
};

}  // namespace pixlift

// The bytes of `workspace` that any function may use. It must be aligned to 4.
PIXLIFT_API int32_t pixlift_workspace_size();

// TensorFlow's CropAndResize, into out[count][height][width][channels]. `image` is the first of a
// batch; `indices` are all inside the batch, or null for image 0. Any strides and any box values
// are safe. Returns 0, having written nothing, if the dtype or channel count is not supported.
PIXLIFT_API int32_t pixlift_crop(const pixlift::View* image, int32_t batch_stride,
                                 const float* boxes, const int32_t* indices, int32_t count,
                                 int32_t height, int32_t width, int32_t nearest, float fill,
                                 float* out, uint8_t* workspace);

// The first `channels` (1 to 4) of `count` RGBA pixels.
PIXLIFT_API void pixlift_from_rgba(const uint8_t* rgba, int32_t count, int32_t channels,
                                   uint8_t* out);

// `count` pixels of 1 (grey) or 3 channels, as opaque RGBA.
PIXLIFT_API void pixlift_to_rgba(const uint8_t* pixels, int32_t count, int32_t channels,
                                 uint8_t* rgba);

// `count` bytes as float32 (kind 'f') or int32 (kind 'i').
PIXLIFT_API void pixlift_widen(const uint8_t* bytes, int32_t count, int32_t kind, void* out);

// floor(value * 255 / white + 0.5) in float64, clipped to 0..255, with NaN as 0.
PIXLIFT_API void pixlift_quantize(const float* values, int32_t count, double white, uint8_t* out);
