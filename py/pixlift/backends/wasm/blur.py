import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import target_view, view
from pixlift.backends.wasm.library import library
from pixlift.core.values import Array
from pixlift.geometry.blurs import Box


@kernels.blur.kernel
def kernel(backend: object, *, image: Array, box: Box, out: Array, **_: object) -> Array:
    are_bytes = image.dtype == out.dtype == np.uint8
    if not (
        are_bytes and image.ndim == 3 and image.shape == out.shape and out[0].flags.c_contiguous
    ):
        return NotImplemented
    lib = library()
    done = lib.with_scratch(lib.blur, view(image), *box, target_view(out))
    return out if done else NotImplemented
