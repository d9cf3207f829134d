// How many pixels each class has. Most lie in long runs, which are counted 16 at a time.

#include <algorithm>

#include "../simd.h"

void pixlift_count_classes(const uint8_t* classes, int32_t count, int32_t* areas) {
  std::memset(areas, 0, 256 * sizeof(int32_t));
  for (int32_t at = 0; at < count;) {
    const int32_t start = at;
    const v128_t kind = wasm_u8x16_splat(classes[start]);
    while (at + 16 <= count && !wasm_v128_any_true(wasm_v128_load(classes + at) ^ kind)) at += 16;
    areas[classes[start]] += at - start;
    for (const int32_t end = std::min(at + 16, count); at < end; ++at) ++areas[classes[at]];
  }
}
