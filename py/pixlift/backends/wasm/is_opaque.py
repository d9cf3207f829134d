import numpy as np

from pixlift.backends.wasm.buffers import address, dense
from pixlift.backends.wasm.library import library
from pixlift.core import Array, kernels


@kernels.is_opaque.kernel
def kernel(_: object, *, rgba: Array) -> bool:
    rgba = dense("rgba", rgba, np.uint8, (*rgba.shape[:2], 4))
    return bool(library().is_opaque(address(rgba), rgba.size // 4))
