import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import require_pixels, target_view, view
from pixlift.backends.wasm.library import Tap, library
from pixlift.core import Array
from pixlift.core.addresses import address
from pixlift.geometry.stretches import Stretched

_TAP = np.dtype(Tap)


@kernels.stretch.kernel
def kernel(_: object, *, masks: Stretched, out: Array) -> Array:
    require_pixels(planes := masks.masks)
    has_gaps = out.shape[-2] > 1 and out.strides[-2] != out.itemsize
    channels = {"uint8": 1, "int32": 1, "float32": planes.shape[-1]}.get(out.dtype.name)
    if has_gaps or out.shape[-1] != channels:
        return NotImplemented
    (down, across), lib = taps(masks, out), library()
    lib.with_scratch(lib.stretch, view(planes), address(down), address(across), target_view(out))
    return out


def taps(masks: Stretched, out: Array) -> list[Array]:
    """A Tap for each row of `out`, and one for each column."""
    tables = [np.empty(count, _TAP) for count in out.shape[-3:-1]]
    for table, pairs in zip(tables, (masks.rows, masks.columns), strict=True):
        table["low"], table["high"], table["t"] = pairs
    return tables
