from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends.numpy.sampling import bilinear
from pixlift.geometry import resizing
from pixlift.geometry.filters import WEIGHT_BITS, Filtered, Windows

Array = NDArray[Any]


def kernel(
    backend: object,
    *,
    image: Any,
    size: tuple[int, int],
    method: str,
    like: str,
    sampling: str = "half_pixel",
    window: tuple[range, range] | None = None,
    **_: object,
) -> Array:
    """A window of one resized (H, W, C) image."""
    image = np.asarray(image)
    match resizing.plan(image.shape, size, image.dtype, method, like, sampling, window):
        case resizing.Gather(rows, columns):
            dtype = resizing.result_dtype(image.dtype, method, like)
            return np.ascontiguousarray(image[np.ix_(rows, columns)], dtype)
        case resizing.Lerp(rows, columns):
            return bilinear(image, rows, columns)
        case resizing.Linear(rows, columns):
            return _linear(image, rows, columns)
        case resizing.Convolve() as passes:
            if image.shape[2] == 4:
                return _unpremultiplied(_convolve(_premultiplied(image), passes))
            return _convolve(image, passes)
        case resizing.Weigh(rows, columns):
            sums = _weigh(_weigh(image, rows).swapaxes(0, 1), columns).swapaxes(0, 1)
            if image.dtype == np.uint8:
                sums = np.minimum(np.rint(sums), 255)
            return np.ascontiguousarray(sums, image.dtype)


def _linear(image: Array, rows: resizing.Pairs, columns: resizing.Pairs) -> Array:
    left, right = (weights[:, None] for weights in columns.fixed_point())
    total: Any = 2
    for ys, weights in zip((rows.low, rows.high), rows.fixed_point(), strict=True):
        sums: Any = image[np.ix_(ys, columns.low)] * left + image[np.ix_(ys, columns.high)] * right
        total += (weights[:, None, None] * (sums >> 4)) >> 16
    return np.ascontiguousarray(total >> 2, np.uint8)


def _convolve(image: Array, passes: resizing.Convolve) -> Array:
    for axis in (0, 1) if passes.vertical_first else (1, 0):
        along = passes.columns if axis else passes.rows
        image = _convolve_rows(image.swapaxes(0, axis), along).swapaxes(0, axis)
    return np.ascontiguousarray(image)


def _convolve_rows(image: Array, along: Filtered | range) -> Array:
    if isinstance(along, range):
        return image[along.start : along.stop]
    windows = along.windows()
    sums = np.full((len(windows.first), *image.shape[1:]), 1 << (WEIGHT_BITS - 1), np.int32)
    for tap, weights in enumerate(windows.fixed_point().T):
        sums += image[np.minimum(windows.first + tap, len(image) - 1)] * weights[:, None, None]
    return np.asarray(np.clip(sums >> WEIGHT_BITS, 0, 255), np.uint8)


def _weigh(image: Array, windows: Windows) -> Array:
    sums = np.zeros((len(windows.first), *image.shape[1:]), np.float32)
    for tap, weights in enumerate(windows.weights.astype(np.float32).T):
        used = tap < windows.length  # a NaN past a window's end must not reach it
        with np.errstate(all="ignore"):
            sums[used] += image[windows.first[used] + tap] * weights[used, None, None]
    return sums


def _premultiplied(rgba: Array) -> Array:
    biased = rgba[..., :3].astype(np.uint16) * rgba[..., 3:] + 128
    return np.dstack([((biased >> 8) + biased) >> 8, rgba[..., 3]]).astype(np.uint8)


def _unpremultiplied(rgba: Array) -> Array:
    alpha = np.where(rgba[..., 3:] == 0, 255, rgba[..., 3:])
    colours = np.minimum(rgba[..., :3].astype(np.uint16) * 255 // alpha, 255)
    return np.dstack([colours, rgba[..., 3]]).astype(np.uint8)
