import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import address, output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.backends.wasm.stretch import taps
from pixlift.core.values import Array
from pixlift.geometry.plans import Pairs


@kernels.blend.kernel
def kernel(
    backend: object,
    *,
    foreground: Array,
    background: Array,
    mask: Array,
    white: int,
    rows: Pairs,
    columns: Pairs,
    out: Array,
    **_: object,
) -> Array:
    (height, width, _channels), plane = foreground.shape, mask[..., np.newaxis]
    for array in (foreground, plane):
        require_pixels(array)
    if (background.shape, background.dtype) != (foreground.shape, foreground.dtype):
        raise ValueError("foreground and background must have one shape and one dtype")
    result = output(out, foreground.shape, foreground.dtype)
    down, across, lib = taps(rows, height), taps(columns, width), library()
    views = view(foreground), view(background), view(plane)
    lib.with_scratch(lib.blend, *views, address(down), address(across), 1 / white, address(result))
    return result
