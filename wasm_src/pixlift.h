// The C interface of the kernels, which Python calls through ctypes on NumPy's own memory.
//
// No function allocates, or touches a byte outside the arrays it is given. Outputs are
// contiguous unless they are a View, and do not overlap the inputs. The caller guarantees each
// function's preconditions: a trap would kill the interpreter.
//
// A function that takes `scratch`, which is `size` bytes and at least kLeastScratch, returns how
// many bytes it needs. If that is more than `size`, it has to be called again with so many.
#pragma once

#include <cstdint>

#define PIXLIFT_API extern "C" __attribute__((used, visibility("default")))

namespace pixlift {

constexpr int32_t kLeastScratch = 4096;
// Returned in place of the bytes needed, with nothing written.
constexpr int32_t kRefused = -1;

// A NumPy array of shape (height, width, channels), each at least 1. Strides are in bytes.
struct View {
  uint8_t* data;
  int32_t kind;  // dtype.kind: 'u', 'i' or 'f'
  int32_t item_size;
  int32_t height, width, channels;
  int32_t row_stride, pixel_stride, channel_stride;
};

// Pixels that lie outside the heap, four bytes to each, and are asked for a strip at a time.
struct Stream {
  // `call(fetch)` writes `count` rows from `top` on to `rows`. Once it has given null it is not
  // called again, and the result is not to be used.
  void* (*call)(void* fetch);
  void* fetch;
  int32_t top, count;
  uint8_t* rows;
  int32_t blue_first;  // the order is B, G, R
  int32_t no_alpha;    // the fourth byte means nothing
  int32_t over_white;  // kernels see the pixels laid over white, and so opaque
};

// The rest of a YUV image, as pixlift.core.yuv describes it.
struct Planes {
  View chroma;           // U and V: two planes with no gaps across, or else pairs
  const uint8_t* alpha;  // it lies as luma does, or is null
  int32_t shift_down, phase_down, shift_across, phase_across;  // each is 0 or 1
  int32_t gain, bias;
  int32_t of_u[3], of_v[3];
};

// Whatever a kernel reads. An array is only a `view`. For the other two, that has the size, and
// says whether the kernel is to see 3 channels or 4. For planes it is also the luma, which has no
// gaps across.
struct Image {
  View view;
  Stream* stream;
  const Planes* planes;
};

// The outputs start..start + count of an axis that goes from `old_length` to `new_length`.
struct Axis {
  int32_t rule;  // from pixlift_number_of
  int32_t old_length, new_length;
  int32_t start, count;
};

// One resize, by a plan of pixlift.geometry.plans. Its input starts at `top` and `left` of the
// image, and its result at `out_top` and `out_left` of the output.
struct Job {
  int32_t arithmetic;  // from pixlift_number_of
  int32_t down_first, premultiply, weight_bits;
  Axis rows, columns;
  int32_t top, left;
  int32_t out_top, out_left;
};

// As in pixlift.geometry.warps. Any matrix is safe.
struct Warp {
  double inverse[9];
  int32_t taps;    // along each axis: 1 for nearest, 2 for bilinear and 4 for bicubic
  int32_t border;  // 0 is constant, 1 replicate and 2 reflect
};

// A sample that lies `t` of the way from `low` to `high`. Down an image the ends are rows, and
// across it they are columns, or their byte offsets in a row.
struct Tap {
  int32_t low, high;
  float t;
};

// As in pixlift.core.annotations. The window is not empty, and lies inside the picture.
struct Stamp {
  View values;              // a uint8 or float32 plane; or without colours, the window's dense RGBA
  const uint32_t* colours;  // from 1 to 256 of them, or null
  int32_t colour_count, left, top, right, bottom, is_smooth;
  float gain;
  // Where the values begin in the picture, and how many of them a pixel spans. Any are safe.
  double x, y, step_across, step_down;
};

// As in pixlift.core.normalisation. Values for each channel are in the output's order, but for the
// background, which is R, G, B.
struct Normalisation {
  double scale;
  float offset[3], mean[3], deviation[3], divisor[3];
  float pad[3], background[3];  // 0 to 255
  int32_t has_background, pads_with_zero, reverse;
};

// As in pixlift.core.recolouring. Any values are safe.
constexpr int32_t kRecolourPlaces = 4096;
struct Recolouring {
  const float* to_places;  // [3][4]
  const float* light;      // [kRecolourPlaces]
  const float* luminance;  // [3]
  const float* gain;       // [kRecolourPlaces]
  const float* gamut;      // [3][3]
  const uint8_t* bytes;    // [kRecolourPlaces]
};

}  // namespace pixlift

// Copies uint8 to `out`, which has the image's height and width, and any strides that do not make
// it overlap itself. It keeps the first channels, and any that the image lacks is 255.
PIXLIFT_API int32_t pixlift_copy(const pixlift::Image* image, const pixlift::View* out,
                                 uint8_t* scratch, int32_t size);

// Whether the alpha of each of `count` pixels is 255.
PIXLIFT_API int32_t pixlift_is_opaque(const uint8_t* rgba, int32_t count);

// The first `channels` of a uint8 image, as float32 (kind 'f') or int32 (kind 'i').
PIXLIFT_API int32_t pixlift_widen(const pixlift::Image* image, int32_t channels, int32_t kind,
                                  void* out, uint8_t* scratch, int32_t size);

// floor(value * 255 / white + 0.5) in float64, clipped to 0..255, with NaN as 0. The values are
// floats of `item_size` 4 or 8.
PIXLIFT_API void pixlift_quantize(const void* values, int32_t item_size, int32_t count,
                                  double white, uint8_t* out);

// From planes of uint8 or of uint16, with any strides, to out[height][width][3]. `chroma` has two
// channels, and a sample for every pixel of `luma` once its row and column are shifted.
PIXLIFT_API void pixlift_recolour(const pixlift::View* luma, const pixlift::View* chroma,
                                  int32_t shift_down, int32_t shift_across,
                                  const pixlift::Recolouring* how, uint8_t* out);

// From rgb[height][width][3], whose sides are even, to planes of Y, U and V that follow one another
// in `out`. `weights` is [3][3], in 32,768ths, and any values are safe.
PIXLIFT_API void pixlift_to_yuv(const uint8_t* rgb, int32_t height, int32_t width,
                                const int16_t* weights, uint8_t* out);

// Undoes PNG's filters, from filtered[count][1 + length] to out[count][length]. `above` is the row
// before the first. Any filter and any `pixel_bytes` are safe.
PIXLIFT_API void pixlift_unfilter(const uint8_t* filtered, const uint8_t* above, int32_t count,
                                  int32_t length, int32_t pixel_bytes, uint8_t* out);

// TensorFlow's CropAndResize, into out[count][height][width][channels]. `image` is the first of a
// batch; `indices` are all inside the batch, or null for image 0. Any strides and any box values
// are safe. It refuses a dtype or a channel count that it does not have.
PIXLIFT_API int32_t pixlift_crop(const pixlift::Image* image, int32_t batch_stride,
                                 const float* boxes, const int32_t* indices, int32_t count,
                                 int32_t height, int32_t width, int32_t nearest, int32_t half_pixel,
                                 float fill, float* out, uint8_t* scratch, int32_t size);

// What stands in a Job for the arithmetic or the rule of this name, or kRefused.
PIXLIFT_API int32_t pixlift_number_of(const char* name);

// Resizes a uint8 or float32 image into `out`, which is the job's result and no more. Any job is
// safe: one that does not fit the image or `out`, or that is not supported, is refused.
PIXLIFT_API int32_t pixlift_resize(const pixlift::Image* image, const pixlift::Job* job,
                                   const pixlift::View* out, uint8_t* scratch, int32_t size);

// Fills out[4 + most_rows * axis.count] with a Table of pixlift.geometry.plans: its bits, start,
// extent and number of rows, and then those rows. With `bits` of 0, windows get as many as fit
// int16. Any axis is safe.
PIXLIFT_API int32_t pixlift_weights(const pixlift::Axis* axis, int32_t are_windows, int32_t bits,
                                    int32_t* out, int32_t most_rows, uint8_t* scratch,
                                    int32_t size);

// Carries out `count` jobs on an image of 1, 3 or 4 channels, which they may overhang. Each fills
// one item of a batch, of which `out` is the first: uint8 or float32, with 3 channels or 1 for
// grey. Jobs are checked as above. `warps` is null, or has one for each job: if that has any taps,
// its result stands for the image.
PIXLIFT_API int32_t pixlift_prepare(const pixlift::Image* image, const pixlift::Job* jobs,
                                    const pixlift::Warp* warps, int32_t count,
                                    const pixlift::Normalisation* normalisation,
                                    const pixlift::View* out, int32_t batch_stride,
                                    uint8_t* scratch, int32_t size);

// Warps a uint8 or float32 image `count` times. `out` is the first result, and has the image's
// dtype and channels, as the pixel `fill` has.
PIXLIFT_API int32_t pixlift_warp(const pixlift::Image* image, const pixlift::Warp* warps,
                                 int32_t count, const uint8_t* fill, const pixlift::View* out,
                                 int32_t batch_stride, uint8_t* scratch, int32_t size);

// Samples uint8 or float32 masks at a tap for each row and each column of `out`, which has no gaps
// across. That is float32 with the masks' channels, or else int32 or uint8 with one, for which of
// them is greatest. Any taps are safe.
PIXLIFT_API int32_t pixlift_stretch(const pixlift::View* masks, const pixlift::Tap* rows,
                                    const pixlift::Tap* columns, const pixlift::View* out,
                                    uint8_t* scratch, int32_t size);

// Mixes two uint8 or float32 images of one shape and dtype, by a mask of one channel that is
// sampled as above and multiplied by `gain`.
PIXLIFT_API int32_t pixlift_blend(const pixlift::View* front, const pixlift::View* back,
                                  const pixlift::View* mask, const pixlift::Tap* rows,
                                  const pixlift::Tap* columns, float gain, uint8_t* out,
                                  uint8_t* scratch, int32_t size);

// Fills areas[256] with how many of the `count` bytes have each value.
PIXLIFT_API void pixlift_count_classes(const uint8_t* classes, int32_t count, int32_t* areas);

// These two paint in place, on contiguous uint8 of 3 or 4 channels.
PIXLIFT_API int32_t pixlift_stamp(const pixlift::Stamp* stamps, int32_t count,
                                  const pixlift::View* out, uint8_t* scratch, int32_t size);

// strokes[count][6] are as in pixlift.core.annotations. Any coordinates and radii are safe.
PIXLIFT_API void pixlift_stroke(const double* strokes, int32_t count, const pixlift::View* out);

// Pillow's three box passes each way, on uint8, with a box of pixlift.geometry.blurs. `out` has the
// image's shape and no gaps in a row. It may be the image.
PIXLIFT_API int32_t pixlift_blur(const pixlift::View* image, int32_t radius, int32_t inner,
                                 int32_t outer, const pixlift::View* out, uint8_t* scratch,
                                 int32_t size);

// Counts, in `found`, the 8-connected regions of at least `min_area` in a mask of bytes that has no
// gaps across. If they are at most `room`, it fills labels[height][width], and regions[found][11]
// with each one's box, area and calipers, as pixlift.ops.find_regions reads them.
PIXLIFT_API int32_t pixlift_find_regions(const pixlift::View* mask, int32_t min_area,
                                         int32_t* labels, int64_t* regions, int32_t room,
                                         int32_t* found, uint8_t* scratch, int32_t size);

// Greedy suppression of boxes[count][4], which are in order of score, with their lesser corner
// first. Writes the places of at most `most` boxes to `kept`, and how many to `found`.
PIXLIFT_API int32_t pixlift_suppress(const float* boxes, const int32_t* classes, int32_t count,
                                     float threshold, int32_t most, int32_t* kept, int32_t* found,
                                     uint8_t* scratch, int32_t size);
