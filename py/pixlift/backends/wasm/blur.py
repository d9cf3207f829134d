import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import target_view, view
from pixlift.backends.wasm.library import library
from pixlift.core import Array
from pixlift.geometry.blurs import Box


@kernels.blur.kernel
def kernel(_: object, *, image: Array, box: Box, out: Array) -> Array:
    are_bytes = image.dtype == out.dtype == np.uint8
    is_alike = image.ndim == 3 and image.shape == out.shape
    if not (are_bytes and is_alike and out[0].flags.c_contiguous):
        return NotImplemented
    lib = library()
    done = lib.with_scratch(
        lib.blur, view(image), box.radius, box.inner, box.outer, target_view(out)
    )
    return out if done else NotImplemented
