import numpy as np

from pixlift.backends.wasm import library
from pixlift.backends.wasm.buffers import address, dense, output, view
from pixlift.core import Array, kernels
from pixlift.core.recolouring import LAST, Recolouring

_TABLE = (LAST + 1,)
_SHAPES = {"to_places": (3, 4), "light": _TABLE, "luminance": (3,), "gain": _TABLE, "gamut": (3, 3)}


@kernels.recolour.kernel
def kernel(
    _: object, *, luma: Array, chroma: Array, shifts: tuple[int, int], recolouring: Recolouring
) -> Array:
    (height, width), (down, across) = luma.shape[:2], shifts
    chroma_shape = (height - 1 >> down) + 1, (width - 1 >> across) + 1, 2
    is_whole = (luma.shape, chroma.shape) == ((height, width, 1), chroma_shape)
    if not (is_whole and max(shifts) <= 1 and luma.dtype == chroma.dtype in (np.uint8, np.uint16)):
        raise ValueError(f"planes of {luma.shape} and {chroma.shape} differ in size or dtype")
    tables = [
        dense(name, getattr(recolouring, name), np.float32, shape)
        for name, shape in _SHAPES.items()
    ]
    tables.append(dense("bytes", recolouring.bytes, np.uint8, _TABLE))
    out = output(None, (height, width, 3), np.uint8)
    in_c = library.Recolouring(*map(address, tables))
    library.library().recolour(view(luma), view(chroma), down, across, in_c, address(out))
    return out
