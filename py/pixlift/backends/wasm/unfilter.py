import numpy as np

from pixlift.backends.wasm.buffers import address, dense, output
from pixlift.backends.wasm.library import library
from pixlift.core import Array, kernels


@kernels.unfilter.kernel
def kernel(_: object, *, filtered: Array, above: Array, pixel_bytes: int) -> Array:
    count, length = len(filtered), len(above)
    filtered = dense("filtered", filtered, np.uint8, (count, 1 + length))
    above = dense("above", above, np.uint8, (length,))
    rows = output(None, (count, length), np.uint8)
    library().unfilter(address(filtered), address(above), count, length, pixel_bytes, address(rows))
    return rows
