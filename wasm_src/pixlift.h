// The C interface of the kernels, which Python calls through ctypes on NumPy's own memory.
//
// No function allocates, or touches a byte outside the arrays it is given. Outputs are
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

// A sample at `low + t * (high - low)`. Down an image the ends are rows, and across it they are
// byte offsets in a row.
struct Tap {
  int32_t low, high;
  float t;
};

// The same, with a weight out of 2048 for each end.
struct FixedTap {
  int32_t low, high;
  int16_t weights[2];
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

// The same, for one image whose rows arrive a few at a time; `image->data` is not used. Returns how
// many of the boxes it takes, which may be none. That work waits in `workspace`, which nothing else
// may use until it is done.
PIXLIFT_API int32_t pixlift_crop_begin(const pixlift::View* image, const float* boxes,
                                       int32_t count, int32_t height, int32_t width,
                                       int32_t nearest, float fill, float* out, uint8_t* workspace);
// Writes the output rows that start above row `end`, from the image's rows top..bottom at `rows`.
// Calls go down the image, and the last has an `end` of its height.
PIXLIFT_API void pixlift_crop_rows(const uint8_t* rows, int32_t top, int32_t bottom, int32_t end,
                                   uint8_t* workspace);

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

// out = tables[channel][image], for three channels of uint8. `out` has the image's shape, and is
// uint8 or float32, as the tables are. Both may have any strides.
PIXLIFT_API void pixlift_look_up(const pixlift::View* image, const uint8_t* tables,
                                 const pixlift::View* out);

// The resizing functions write out[height][width][channels]. The image's channels are adjacent, its
// pixel stride is positive, and every tap and index is inside it. Columns ascend.

// Copies pixels of any dtype. `columns` are byte offsets.
PIXLIFT_API void pixlift_gather(const pixlift::View* image, const int32_t* rows, int32_t height,
                                const int32_t* columns, int32_t width, uint8_t* out);

// TensorFlow's bilinear. Returns 0 where pixlift_crop would.
PIXLIFT_API int32_t pixlift_lerp(const pixlift::View* image, const pixlift::Tap* rows,
                                 int32_t height, const pixlift::Tap* columns, int32_t width,
                                 float* out, uint8_t* workspace);

// OpenCV's bilinear, for uint8. `sums` holds 2 * (width * channels + 16) values.
PIXLIFT_API void pixlift_linear(const pixlift::View* image, const pixlift::FixedTap* rows,
                                int32_t height, const pixlift::FixedTap* columns, int32_t width,
                                int32_t* sums, uint8_t* out);

// Float32 weighted sums, down and then across, of uint8 or float32, into the same dtype. Output i
// takes spans[i][1] inputs from spans[i][0] on, with weights[i][taps]. `sums` holds a float for
// each item in a row's extent, and 4 more.
PIXLIFT_API void pixlift_weigh(const pixlift::View* image, const int32_t* row_spans,
                               const float* row_weights, int32_t row_taps, int32_t height,
                               const int32_t* column_spans, const float* column_weights,
                               int32_t column_taps, int32_t width, float* sums, uint8_t* out);

// The weights[count][taps] of Pillow's outputs from `start` on, out of 2^22. Output i takes
// length[i] inputs, at most `taps`, from first[i] on. `scale` is inputs per output. `scratch` holds
// `taps`.
#define PIXLIFT_FILTER(name)                                                                    \
  void pixlift_weights_##name(double scale, int32_t start, int32_t count, const int32_t* first, \
                              const int32_t* length, int32_t taps, double* scratch,             \
                              int32_t* weights)
PIXLIFT_API PIXLIFT_FILTER(box);
PIXLIFT_API PIXLIFT_FILTER(bilinear);
PIXLIFT_API PIXLIFT_FILTER(hamming);
PIXLIFT_API PIXLIFT_FILTER(bicubic);
PIXLIFT_API PIXLIFT_FILTER(lanczos);

// Pillow's passes, for uint8. Output i is the sum of `taps` inputs from first[i] on, times
// weights[i], which are out of 2^22. Taps past the image's end weigh 0.
//
// Across: 1, 3 or 4 channels with no gaps, or 3 at a pixel stride of 4. `scratch` is aligned to 4.
// A call leaves the weights in it, so calls for further rows of the image may pass null for them.
PIXLIFT_API int32_t pixlift_across_scratch_size(int32_t image_width, int32_t taps, int32_t width);
PIXLIFT_API void pixlift_convolve_across(const pixlift::View* image, const int32_t* first,
                                         const int32_t* weights, int32_t taps, int32_t width,
                                         uint8_t* scratch, uint8_t* out);
// Down: the output keeps the image's pixel stride, so it is out[height][image->width][stride].
// `parts` holds 2 * (taps + 1) values.
PIXLIFT_API void pixlift_convolve_down(const pixlift::View* image, const int32_t* first,
                                       const int32_t* weights, int32_t taps, int32_t height,
                                       int16_t* parts, uint8_t* out);

// Pillow's conversions between RGBA and premultiplied RGBA, in place.
PIXLIFT_API void pixlift_premultiply(uint8_t* rgba, int32_t count);
PIXLIFT_API void pixlift_unpremultiply(uint8_t* rgba, int32_t count);

// Greedy suppression of boxes[count][4], which are in order of score, with their lesser corner
// first. Writes the places of at most `most` boxes to `kept`, and returns how many. `scratch` holds
// 6 * (most + 4) floats.
PIXLIFT_API int32_t pixlift_suppress(const float* boxes, const int32_t* classes, int32_t count,
                                     float threshold, int32_t most, float* scratch, int32_t* kept);
