"""Where the samples of a crop fall, by TensorFlow's float32 arithmetic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_BOXES_TO_SORT = 32


class Samples(NamedTuple):
    """For each box and output index: `low + t * (high - low)`, where that is `inside` the image."""

    low: NDArray[np.intp]
    high: NDArray[np.intp]
    t: NDArray[np.float32]
    inside: NDArray[np.bool_]


def samples(ends: NDArray[np.float32], length: int, count: int, method: str) -> Samples:
    """`count` samples along an axis of `length` pixels, for each pair of box `ends`: (N, 2)."""
    start, stop = ends[:, :1], ends[:, 1:]
    last = np.float32(length - 1)
    with np.errstate(all="ignore"):  # huge boxes overflow, and are then simply outside
        if count > 1:
            step = (stop - start) * last / np.float32(count - 1)
            position = start * last + np.arange(count).astype(np.float32) * step
        else:
            position = (0.5 * (start + stop).astype(np.float64) * (length - 1)).astype(np.float32)
        # Our one departure from TensorFlow: rounding never carries a sample of a box that lies
        # within the image past the image's edge.
        position[(np.maximum(start, stop) <= 1) & (position > last)] = last
        position[(np.minimum(start, stop) >= 0) & (position < 0)] = 0
        inside = (position >= 0) & (position <= last)
    position[~inside] = 0
    below = np.floor(position)
    t = position - below
    low = np.minimum(below.astype(np.intp), length - 1)
    high = np.minimum(low + (t > 0), length - 1)
    if method == "nearest":
        low = high = np.where(t >= 0.5, high, low)
    return Samples(low, high, t, inside)


def rows_touched(boxes: NDArray[np.float32], height: int) -> list[tuple[int, int]]:
    """Disjoint (top, bottom) ranges that cover every row that these boxes can sample."""
    if len(boxes) > _MOST_BOXES_TO_SORT:
        ends = [(float(boxes[:, ::2].min()), float(boxes[:, ::2].max()))]
    else:
        ends = [(min(y1, y2), max(y1, y2)) for y1, _, y2, _ in boxes.tolist()]
    ranges = []
    for low, high in ends:
        # Float32 positions stray from the exact ones in proportion to the box's reach.
        slack = 2 + 1e-6 * height * max(-low, high)
        ranges.append((int(low * (height - 1) - slack), int(high * (height - 1) + slack) + 1))
    return merge_ranges(ranges, height)


def merge_ranges(ranges: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    """The union of (start, stop) ranges within 0..length, as disjoint ranges."""
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(ranges):
        start, stop = max(start, 0), min(stop, length)
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], stop))
        elif start < stop:
            merged.append((start, stop))
    return merged
