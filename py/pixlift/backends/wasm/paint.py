import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import address, dense, output, view
from pixlift.backends.wasm.library import Stamp as StampInC
from pixlift.backends.wasm.library import View, library
from pixlift.core import Array, Bytes
from pixlift.core.annotations import Marks, Stamp


@kernels.paint.kernel
def kernel(_: object, *, marks: Marks, image: Bytes) -> None:
    out = view(output(image, (*image.shape[:2], 3 if image.shape[2] == 3 else 4), np.uint8))
    strokes = dense("strokes", marks.strokes, np.float64, (len(marks.strokes), 6))
    _stamp(marks.masks, out)
    library().stroke(address(strokes), len(strokes), out)
    _stamp(marks.tags, out)


def _stamp(stamps: list[Stamp], out: View) -> None:
    if stamps:
        in_c, lib = (StampInC * len(stamps))(*(_in_c(one, out) for one in stamps)), library()
        lib.with_scratch(lib.stamp, in_c, len(stamps), out)


def _is_rgba(array: Array, *shape: int) -> bool:
    return array.shape == (*shape, 4) and array.dtype == np.uint8 and array.flags.c_contiguous


def _in_c(stamp: Stamp, out: View) -> StampInC:
    values, colours, (left, top, right, bottom), (x1, y1, x2, y2), gain, is_smooth = stamp
    if colours is None:
        table, count, is_sound = None, 0, _is_rgba(values, bottom - top, right - left)
    else:
        values, table, count = values[..., None], address(colours), len(colours)
        is_plane = values.ndim == 3 and values.dtype.char in "Bf"
        is_sound = is_plane and 0 < count <= 256 and _is_rgba(colours, count)
    if not (is_sound and 0 <= left < right <= out.width and 0 <= top < bottom <= out.height):
        raise ValueError(f"cannot stamp {values.dtype} {values.shape} on {stamp.window}")
    steps = values.shape[1] / (x2 - x1), values.shape[0] / (y2 - y1)
    return StampInC(view(values), table, count, *stamp.window, is_smooth, gain, x1, y1, *steps)
