"""From arrays to addresses, with the checks that keep the C++ inside them."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixlift.backends.wasm.library import View
from pixlift.core import MOST_BYTES, Array, check_limit
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image


def view(array: Array) -> View:
    """An array's last three axes, where it lies. The caller keeps the array alive."""
    if array.ndim < 3 or not 0 < array.size <= MOST_BYTES or not array.dtype.isnative:
        raise ValueError(f"image is {array.dtype} {array.shape}; expected native (H, W, C) pixels")
    dtype = array.dtype
    return View(
        address(array), ord(dtype.kind), dtype.itemsize, *array.shape[-3:], *array.strides[-3:]
    )


def target_view(array: Array) -> View:
    if not array.flags.writeable:
        raise ValueError("out is read-only")
    return view(array)


def require_pixels(*images: Image) -> None:
    for one in images:
        if one.ndim not in (3, 4) or one.dtype not in (np.uint8, np.float32):
            raise ValueError(f"image is {one.dtype} {one.shape}; expected uint8 or float32 HWC")


def dense(name: str, value: ArrayLike, dtype: DTypeLike, shape: tuple[int, ...]) -> Array:
    """An input as a contiguous, aligned array of exactly this dtype and shape."""
    array = np.asarray(value, dtype, order="C")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}; expected {shape}")
    return array if array.flags.aligned else array.copy()


def output(out: ArrayLike | None, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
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
