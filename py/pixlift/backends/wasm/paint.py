from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import dense, output, view
from pixlift.backends.wasm.library import Stamp as StampInC
from pixlift.backends.wasm.library import View, library
from pixlift.core import Array, Bytes
from pixlift.core.addresses import address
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
        # Many stamps share their text, their colours or a fill's one value.
        views: dict[int, View] = {}
        tables: dict[int, tuple[int | None, int]] = {id(None): (None, 0)}
        for values, colours, *_ in stamps:
            if id(values) not in views:
                views[id(values)] = _view_of(values)
            if id(colours) not in tables:
                tables[id(colours)] = _table_of(colours)
        size = out.width, out.height
        in_c = [_in_c(s, views[id(s.values)], tables[id(s.colours)], size) for s in stamps]
        lib = library()
        lib.with_scratch(lib.stamp, (StampInC * len(stamps))(*in_c), len(stamps), out)


def _is_rgba(array: Array, axes: int) -> bool:
    is_bytes = array.dtype.char == "B" and array.flags.c_contiguous
    return is_bytes and array.shape[axes:] == (4,)


def _view_of(values: Array) -> View:
    if values.ndim == 2 and values.dtype.char in "Bf":
        return view(values[..., None])
    if not _is_rgba(values, 2):
        raise ValueError(f"cannot stamp {values.dtype} {values.shape}")
    return view(values)


def _table_of(colours: Any) -> tuple[int, int]:
    if not (_is_rgba(colours, 1) and 0 < len(colours) <= 256):
        raise ValueError(f"cannot stamp with colours of {colours.dtype} {colours.shape}")
    return address(colours), len(colours)


def _in_c(
    stamp: Stamp, its_view: View, table: tuple[int | None, int], size: tuple[int, int]
) -> StampInC:
    values, colours, window, (x1, y1, x2, y2), gain, is_smooth = stamp
    (left, top, right, bottom), shape = window, values.shape
    fits = shape == (bottom - top, right - left, 4) if colours is None else len(shape) == 2
    if not (fits and 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]):
        raise ValueError(f"cannot stamp {values.dtype} {shape} on {window}")
    steps = shape[1] / (x2 - x1), shape[0] / (y2 - y1)
    return StampInC(its_view, *table, *window, is_smooth, gain, x1, y1, *steps)
