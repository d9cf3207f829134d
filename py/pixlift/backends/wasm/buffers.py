"""From arrays to addresses, with the checks that keep the C++ inside them."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.backends.wasm.library import View

Array = NDArray[Any]

# The C++ counts bytes in int32.
_MOST_BYTES = 1 << 30


def address(array: Array) -> int:
    return array.ctypes.data


def view(array: Array) -> View:
    """An array's last three axes, where it lies. The caller keeps the array alive."""
    if array.ndim < 3 or not 0 < array.size <= _MOST_BYTES or not array.dtype.isnative:
        raise ValueError(f"image is {array.dtype} {array.shape}; expected native (H, W, C) pixels")
    dtype = array.dtype
    return View(
        address(array), ord(dtype.kind), dtype.itemsize, *array.shape[-3:], *array.strides[-3:]
    )


def dense(name: str, value: Any, dtype: DTypeLike, shape: tuple[int, ...]) -> Array:
    """An input as a contiguous, aligned array of exactly this dtype and shape."""
    array = np.asarray(value, dtype, order="C")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}; expected {shape}")
    return array if array.flags.aligned else array.copy()


def output(out: Any, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`out` if it is given, and otherwise a new array, that the C++ can fill."""
    if min(shape) < 0 or math.prod(shape) * np.dtype(dtype).itemsize > _MOST_BYTES:
        raise ValueError(f"a result of shape {shape} is impossible or over the 1 GiB limit")
    if out is None:
        return np.empty(shape, dtype)
    array: Array = np.asarray(out)
    if not (array.shape == shape and array.dtype == dtype and array.flags.carray):
        raise ValueError(f"out must be writable, contiguous {np.dtype(dtype)} of shape {shape}")
    return array
