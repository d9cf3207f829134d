from collections.abc import Iterator
from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import Array, address
from pixlift.backends.wasm.library import library
from pixlift.browser.sources.pixels import row_strips


def kernel(backend: object, *, image: Array, white: float, **_: object) -> Any:
    # Every value of these dtypes is a float32 too.
    if image.shape[2:] in ((1,), (3,), (4,)) and np.can_cast(image.dtype, np.float32):
        return _strips(image, white)
    return NotImplemented


def _strips(image: Array, white: float) -> Iterator[tuple[int, Array]]:
    (height, width, channels), lib = image.shape, library()
    spans = row_strips(range(height), 4 * width)
    rgba = np.empty((spans[0][1], width, 4), np.uint8)
    rgba_at, are_levels = address(rgba), image.dtype == np.uint8 and white == 255
    for top, bottom in spans:
        levels = np.ascontiguousarray(image[top:bottom], np.uint8 if are_levels else np.float32)
        if not are_levels:
            values, levels = levels, np.empty(levels.shape, np.uint8)
            lib.quantize(address(values), values.size, white, address(levels))
        if channels < 4:
            lib.to_rgba(address(levels), (bottom - top) * width, channels, rgba_at)
        yield top, rgba[: bottom - top] if channels < 4 else levels
