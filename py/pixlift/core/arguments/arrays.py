"""Arguments that are arrays of numbers."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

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
