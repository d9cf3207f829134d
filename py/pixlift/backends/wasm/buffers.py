"""From arrays to addresses, with the checks that keep the C++ inside them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.backends.wasm.library import View
from pixlift.browser.sources.pixels import Source, Span
from pixlift.limits import MOST_BYTES, check_limit

Array = NDArray[Any]


def address(array: Array) -> int:
    return array.ctypes.data


def view(array: Array) -> View:
    """An array's last three axes, where it lies. The caller keeps the array alive."""
    if array.ndim < 3 or not 0 < array.size <= MOST_BYTES or not array.dtype.isnative:
        raise ValueError(f"image is {array.dtype} {array.shape}; expected native (H, W, C) pixels")
    dtype = array.dtype
    return View(
        address(array), ord(dtype.kind), dtype.itemsize, *array.shape[-3:], *array.strides[-3:]
    )


def rows_of(image: Array | Source, rows: range) -> Array:
    """The image as an (H, W, C) array. Of a source, only `rows` are read."""
    return image.rgba([(rows.start, rows.stop)])[..., :3] if isinstance(image, Source) else image


def source_view(source: Source, width: int) -> View:
    """Its RGB, for rows that have yet to be given an address."""
    return View(0, ord("u"), 1, source.height, width, 3, 4 * source.width, 4, 1)


def views(image: Array | Source, spans: list[Span], columns: range | None = None) -> Iterator[View]:
    """Each span of rows in turn. A source is read as it goes, into memory that the next reuses."""
    columns = columns or range(image.shape[1])
    if not isinstance(image, Source):
        yield from (view(image[top:bottom, columns.start : columns.stop]) for top, bottom in spans)
        return
    part = source_view(image, len(columns))
    for (top, bottom), rgba in zip(spans, image.stream(spans), strict=True):
        part.data, part.height = rgba + 4 * columns.start, bottom - top
        yield part


def dense(name: str, value: Any, dtype: DTypeLike, shape: tuple[int, ...]) -> Array:
    """An input as a contiguous, aligned array of exactly this dtype and shape."""
    array = np.asarray(value, dtype, order="C")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}; expected {shape}")
    return array if array.flags.aligned else array.copy()


def output(out: Any, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`out` if it is given, and otherwise a new array, that the C++ can fill."""
    check_limit("the result", shape, np.dtype(dtype).itemsize)
    if min(shape) < 0:
        raise ValueError(f"a result of shape {shape} is impossible")
    if out is None:
        return np.empty(shape, dtype)
    array: Array = np.asarray(out)
    if not (array.shape == shape and array.dtype == dtype and array.flags.carray):
        raise ValueError(f"out must be writable, contiguous {np.dtype(dtype)} of shape {shape}")
    return array
