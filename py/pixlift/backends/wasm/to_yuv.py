import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import dense, output
from pixlift.backends.wasm.library import library
from pixlift.core import Array, Bytes
from pixlift.core.addresses import address


@kernels.to_yuv.kernel
def kernel(_: object, *, rgb: Bytes, weights: Array) -> Array:
    height, width = rgb.shape[:2]
    rgb = dense("rgb", rgb, np.uint8, (height & ~1, width & ~1, 3))
    weights = dense("weights", weights, np.int16, (3, 3))
    out = output(None, (height * width * 3 // 2,), np.uint8)
    library().to_yuv(address(rgb), height, width, address(weights), address(out))
    return out
