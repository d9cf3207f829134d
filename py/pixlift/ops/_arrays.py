"""Arguments that are arrays or images, the size limit, and `out=`."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.browser import heap
from pixlift.browser.pixels import PythonPixels, Source
from pixlift.browser.runtime import class_of, is_js, type_name
from pixlift.browser.sources import ACCEPTED, find_source

Array = NDArray[Any]
Image = Array | Source

LIMIT = 1 << 30
_MOST_AXES = 5
_SEQUENCES = (list, tuple, range)


def check_limit(what: str, shape: tuple[int, ...], item_size: int) -> None:
    if math.prod(shape) * item_size > LIMIT:
        raise ValueError(f"{what} needs an array of shape {shape}, which is over the 1 GiB limit")


def check_source(name: str, source: Source) -> Source:
    check_limit(name, (source.height, source.width, 4), 1)
    return source


def _from_js(name: str, value: Any, depth: int = 0) -> Any:
    """Typed arrays as ndarrays and Arrays as lists, all the way down."""
    kind = class_of(value) if is_js(value) else None
    if kind in heap.DTYPES:
        check_limit(name, (value.length,), value.BYTES_PER_ELEMENT)
        return heap.from_typed_array(value)
    if kind == "Array" and depth < _MOST_AXES:
        check_limit(name, (value.length,), 8)
        return [_from_js(name, item, depth + 1) for item in value]
    if kind:
        raise TypeError(f"{name} is or holds {type_name(value)}; expected an array of numbers")
    return value


def _check_nested_limit(name: str, value: Any) -> None:
    """Nested lists can share rows, and so stand for an array far larger than themselves."""
    shape: list[int] = []
    while isinstance(value, _SEQUENCES) and value and len(shape) < _MOST_AXES:
        shape.append(len(value[: LIMIT + 1] if isinstance(value, range) else value))
        value = value[0]
    if isinstance(value, np.ndarray):
        check_limit(name, (*shape, *value.shape), value.itemsize)
    else:
        check_limit(name, tuple(shape), 8)


def as_array(name: str, value: Any) -> Array:
    """`value` as an ndarray of bools or real numbers, copied only if it is not one already."""
    if type(value) is not np.ndarray:
        given = value
        if not isinstance(value, _SEQUENCES):
            value = _from_js(name, value)
        _check_nested_limit(name, value)
        try:
            value = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{name} is not a rectangular array: {error}") from None
        if value.ndim == 0 and value.dtype.kind not in "buif":
            raise TypeError(f"{name} is {type_name(given)}; expected an array of numbers")
    array: Array = value
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} has dtype {array.dtype}; expected real numbers")
    if array.size * array.itemsize > LIMIT:
        check_limit(name, array.shape, array.itemsize)
    return array


def as_float32(name: str, value: Any) -> NDArray[np.float32]:
    """A contiguous float32 array, in which what is too large for float32 is infinite."""
    array = as_array(name, value)
    if array.dtype == np.float32 and array.flags.c_contiguous:
        return array
    check_limit(name, array.shape, 4)
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(np.float32, order="C")


def as_boxes(value: Any, order: str, dtype: DTypeLike = np.float32) -> Array:
    """Finite (N, 4) boxes. `order` names the columns, for the error message."""
    boxes = as_float32("boxes", value) if dtype is np.float32 else as_array("boxes", value)
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"boxes has shape {boxes.shape}; expected (N, 4) as {order}")
    finite = np.isfinite(boxes)
    if np.count_nonzero(finite) != boxes.size:
        row = int(np.argmin(finite.all(axis=1)))
        raise ValueError(f"boxes[{row}] is {boxes[row].tolist()}; expected finite float32 numbers")
    return boxes.astype(dtype, copy=False)


def as_image(value: Any, ranks: tuple[int, ...], expected: str) -> Image:
    """A Source, or an array that has one of these ranks and some pixels."""
    if not isinstance(value, np.ndarray):
        try:
            source = find_source(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"image cannot be read: {error}") from None
        if source:
            return check_source("image", source)
        if is_js(value):
            array_like = class_of(value) in ("Array", *heap.DTYPES)
        else:
            array_like = isinstance(value, (*_SEQUENCES, memoryview)) or any(
                hasattr(value, protocol) for protocol in ("__array__", "__array_interface__")
            )
        if not array_like:
            raise TypeError(f"image is {type_name(value)}; expected an array, {ACCEPTED}")
    image = as_array("image", value)
    if image.ndim not in ranks:
        raise ValueError(f"image has shape {image.shape}; expected {expected}")
    if 0 in image.shape[-3:]:
        raise ValueError(f"image has shape {image.shape}, so it has no pixels")
    return image if image.dtype.isnative else image.astype(image.dtype.newbyteorder("="))


def _overlap(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=10_000))  # type: ignore[arg-type, unused-ignore]
    except np.exceptions.TooHardError:
        return True


def check_out(out: Any, shape: tuple[int, ...], dtype: DTypeLike, *inputs: Any) -> Array | None:
    """Check the caller's `out`, and return it if a kernel can write straight into it."""
    if out is None:
        return None
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is {type_name(out)}; expected an ndarray")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out is {out.dtype} {out.shape}; expected {np.dtype(dtype)} {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    for given in inputs:
        array = given.frame if isinstance(given, PythonPixels) else given
        if isinstance(array, np.ndarray) and _overlap(out, array):
            raise ValueError("out overlaps an input; give it memory of its own")
    return np.asarray(out) if out.flags.c_contiguous and out.flags.aligned else None


def deliver(result: Array, out: Array | None) -> Array:
    """The kernel's result, in the caller's `out` if there is one."""
    if out is None:
        return result
    if result is not out:
        np.copyto(out, result)
    return out
