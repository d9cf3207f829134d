import numpy as np

from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import address, target_view
from pixlift.backends.wasm.library import library
from pixlift.core import Array, kernels
from pixlift.core.arguments.images import Image


@kernels.copy.kernel
def kernel(_: object, *, image: Image, out: Array) -> Array:
    if image.dtype != np.uint8 or out.ndim != 3 or out.shape[:2] != image.shape[:-1]:
        raise ValueError(f"cannot copy {image.dtype} {image.shape} to {out.shape}")
    channels, lib = out.shape[2], library()
    if out.dtype == np.uint8:
        rows.run(lib.copy, image, target_view(out), alpha=channels == 4)
    elif out.dtype in (np.float32, np.int32) and out.flags.carray:
        rows.run(lib.widen, image, channels, ord(out.dtype.kind), address(out), alpha=channels == 4)
    else:
        out[...] = kernel(None, image=image, out=np.empty(out.shape, np.uint8))
    return out
