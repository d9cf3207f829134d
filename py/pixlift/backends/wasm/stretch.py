import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import address, dense, require_pixels, target_view, view
from pixlift.backends.wasm.library import library
from pixlift.core.values import Array
from pixlift.geometry.plans import Pairs


@kernels.stretch.kernel
def kernel(
    backend: object, *, masks: Array, rows: Pairs, columns: Pairs, out: Array, **_: object
) -> Array:
    require_pixels(masks)
    height, width, channels = out.shape
    has_gaps = width > 1 and out.strides[1] != 4
    if has_gaps or channels != {"int32": 1, "float32": masks.shape[-1]}.get(out.dtype.name):
        return NotImplemented
    down, across, lib = taps(rows, height), taps(columns, width), library()
    lib.with_scratch(lib.stretch, view(masks), address(down), address(across), target_view(out))
    return out


def taps(pairs: Pairs, count: int) -> Array:
    """As an array of the C++'s Tap."""
    bits = np.asarray(pairs.t, np.float32).view(np.int32)
    return dense("taps", np.column_stack([pairs.low, pairs.high, bits]), np.int32, (count, 3))
