"""TensorFlow's bilinear sampling, which its crops and its resize share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends.numpy.tiles import Region
from pixlift.core.values import Floats

Taps = tuple[NDArray[Any], NDArray[Any], Floats]


def bilinear(region: Region, rows: Taps, columns: Taps) -> Floats:
    """Sample in float32, along x and then y. Taps are (low, high, t)."""
    (top, bottom, down), (left, right, across) = rows, columns

    def along_x(ys: NDArray[Any]) -> Floats:
        start, end = (region.take(ys, xs).astype(np.float32) for xs in (left, right))
        return start + (end - start) * across[:, None]

    with np.errstate(all="ignore"):  # infinities and NaN spread, as they do in TensorFlow
        upper, lower = along_x(top), along_x(bottom)
        return upper + (lower - upper) * down[:, None, None]
