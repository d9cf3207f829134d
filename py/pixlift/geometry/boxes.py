"""Where the samples of a crop fall, by TensorFlow's float32 arithmetic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core import Array, Floats


class Samples(NamedTuple):
    """For each box and output index: `low + t * (high - low)`, where that is `inside` the image."""

    low: Array
    high: Array
    t: Floats
    inside: NDArray[np.bool_]


def samples(ends: Floats, length: int, count: int, method: str, sampling: str) -> Samples:
    """`count` samples along an axis of `length` pixels, for each pair of box `ends`: (N, 2)."""
    start, stop = ends[:, :1], ends[:, 1:]
    last = np.float32(length - 1)
    with np.errstate(all="ignore"):  # huge boxes overflow, and are then simply outside
        margin = np.float32(0.5 * (sampling == "half_pixel"))  # from a pixel's centre to its edge
        if margin:
            step = (stop - start) * np.float32(length) / np.float32(count)
            origin = start * np.float32(length) + (step * margin - margin)
            position = origin + np.arange(count).astype(np.float32) * step
        elif count > 1:
            step = (stop - start) * last / np.float32(count - 1)
            position = start * last + np.arange(count).astype(np.float32) * step
        else:
            position = (0.5 * (start + stop).astype(np.float64) * (length - 1)).astype(np.float32)
        # Our one departure from TensorFlow: rounding never carries a sample of a box that lies
        # within the image past the image's edge. One in the margin goes to the outer centre.
        position[
            ((np.maximum(start, stop) <= 1) | (position <= last + margin)) & (position > last)
        ] = last
        position[((np.minimum(start, stop) >= 0) | (position >= -margin)) & (position < 0)] = 0
        inside = (position >= 0) & (position <= last)
    position[~inside] = 0
    below = np.floor(position)
    t = np.asarray(position - below, np.float32)
    low = np.minimum(below.astype(np.intp), length - 1)
    high = np.minimum(low + (t > 0), length - 1)
    if method == "nearest":
        low = high = np.where(t >= 0.5, high, low)
    return Samples(low, high, t, inside)
