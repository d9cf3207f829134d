from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, dense, output
from pixlift.backends.wasm.library import library


def kernel(backend: object, *, image: Array, white: float, out: Array, **_: object) -> Any:
    height, width, channels = shape = image.shape
    # Every value of these dtypes is a float32 too.
    if channels not in (1, 3, 4) or not np.can_cast(image.dtype, np.float32):
        return NotImplemented
    out, lib = output(out, (height, width, 4), np.uint8), library()
    if image.dtype == np.uint8 and white == 255:
        levels = dense("image", image, np.uint8, shape)
    else:
        values, levels = dense("image", image, np.float32, shape), np.empty(shape, np.uint8)
        lib.quantize(address(values), values.size, white, address(levels))
    if channels == 4:
        out[...] = levels
    else:
        lib.to_rgba(address(levels), height * width, channels, address(out))
    return out
