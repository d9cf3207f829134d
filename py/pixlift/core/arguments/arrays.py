"""Arguments that are arrays of numbers, boxes and colours among them."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.core.arguments.scalars import as_number
from pixlift.core.limits import MOST_BYTES, check_limit
from pixlift.core.values import Array, foreign_class, from_foreign, type_name

MOST_AXES = 5
_SEQUENCES = (list, tuple, range)


def _check_nested_limit(name: str, value: Any) -> None:
    """Nested lists can share rows, and so stand for an array far larger than themselves."""
    shape: list[int] = []
    while isinstance(value, _SEQUENCES) and value and len(shape) < MOST_AXES:
        shape.append(len(value[: MOST_BYTES + 1] if isinstance(value, range) else value))
        value = value[0]
    if isinstance(value, np.ndarray):
        check_limit(name, (*shape, *value.shape), value.itemsize)
    else:
        check_limit(name, tuple(shape), 8)


def is_array_like(value: Any) -> bool:
    if kind := foreign_class(value):
        return kind.endswith("Array")
    return isinstance(value, (*_SEQUENCES, memoryview)) or any(
        hasattr(value, protocol) for protocol in ("__array__", "__array_interface__")
    )


def as_array(name: str, value: Any) -> Array:
    """`value` as an ndarray of bools or real numbers, copied only if it is not one already."""
    if type(value) is not np.ndarray:
        given = value
        if not isinstance(value, _SEQUENCES):
            value = from_foreign(value, name)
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
    if array.size * array.itemsize > MOST_BYTES:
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


def as_any_boxes(value: Any, order: str, dtype: DTypeLike = np.float32) -> Array:
    """(N, 4), finite or not. `order` names the columns, for the error message."""
    boxes = as_float32("boxes", value) if dtype is np.float32 else as_array("boxes", value)
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"boxes has shape {boxes.shape}; expected (N, 4) as {order}")
    return boxes


def as_boxes(value: Any, order: str, dtype: DTypeLike = np.float32) -> Array:
    """Finite (N, 4) boxes."""
    boxes = as_any_boxes(value, order, dtype)
    finite = np.isfinite(boxes)
    if np.count_nonzero(finite) != boxes.size:
        row = int(np.argmin(finite.all(axis=1)))
        raise ValueError(f"boxes[{row}] is {boxes[row].tolist()}; expected finite float32 numbers")
    return boxes.astype(dtype, copy=False)


def per_channel(name: str, value: Any) -> NDArray[np.float32]:
    """Three finite numbers, from one or three."""
    values = as_array(name, as_number(name, value) if type(value) is int else value)
    if values.shape not in ((), (1,), (3,)):
        raise ValueError(f"{name} has shape {values.shape}; expected one number or three")
    if not (np.abs(values.astype(np.float64)) <= float(np.finfo(np.float32).max)).all():
        raise ValueError(f"{name} is {values.tolist()}; expected finite numbers")
    return np.broadcast_to(values, 3).astype(np.float32)


def as_divisors(name: str, value: Any) -> NDArray[np.float32]:
    if not (values := per_channel(name, value)).all():
        raise ValueError(f"{name} is {values.tolist()}; it divides, so none of it can be 0")
    return values


def as_colour(name: str, value: Any, *, whole: bool = True) -> NDArray[np.float32]:
    colour = per_channel(name, value)
    if colour.min() < 0 or colour.max() > 255 or (whole and (colour % 1).any()):
        kind = "whole numbers" if whole else "numbers"
        raise ValueError(f"{name} is {colour.tolist()}; expected {kind} from 0 to 255")
    return colour


def as_pixel(name: str, value: Any, dtype: np.dtype[Any], channels: int) -> Array:
    """One number or one for each channel, as (channels,) of `dtype`, to which it is rounded."""
    values = as_array(name, value)
    if values.shape not in ((), (1,), (channels,)):
        each = f", or one for each of {channels} channels" if channels > 1 else ""
        raise ValueError(f"{name} has shape {values.shape}; expected one number{each}")
    if dtype.kind != "f":
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not all(least <= number <= most for number in values.ravel().tolist()):
            raise ValueError(
                f"{name} is {values.tolist()}; expected {least} to {most}, which {dtype} holds"
            )
        values = np.rint(values) if values.dtype.kind == "f" else values
    with np.errstate(all="ignore"):
        return np.full(channels, values, dtype)
