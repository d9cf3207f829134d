"""find_regions: the connected parts of a mask, with a box and a quad round each."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels
from pixlift.core import LONGEST_SIDE, Array, check_limit
from pixlift.core.arguments.geometry import check_sides
from pixlift.core.arguments.masks import as_plane
from pixlift.core.arguments.scalars import as_integer, as_number_within
from pixlift.core.mask import Mask


@dataclass(frozen=True, eq=False)
class Regions:
    """What `find_regions` returns, in the reading order of each region's first pixel.

    Attributes:
        boxes: int32 (N, 4), as x1, y1, x2, y2 round the corners of its pixels.
        quads: float32 (N, 4, 2): the rectangle of least area round those corners, clockwise from
            the corner of least x + y.
        areas: int32 (N,), in pixels.
        means: float32 (N,), of `values`; or None without them.
        label_image: int32 (H, W), in which region i is i + 1, and all else is 0.
    """

    boxes: NDArray[np.int32]
    quads: NDArray[np.float32]
    areas: NDArray[np.int32]
    means: NDArray[np.float32] | None
    label_image: NDArray[np.int32] = field(repr=False)

    def __len__(self) -> int:
        return len(self.areas)


def find_regions(mask: Any, *, values: Any = None, min_area: int = 1, grow: float = 0.0) -> Regions:
    """Find the groups of pixels that touch, at a side or at a corner.

    Args:
        mask: (H, W) of bool, or of integers, where any but 0 is set. In a Mask of shares, such as
            a matte, what is over 0.5 is set.
        values: an array of that shape, such as probabilities, to average over each region.
        min_area: leave out regions of fewer pixels.
        grow: move each side of a quad outward by this times the quad's area over its perimeter,
            as a text detector's unclip ratio does.

    >>> regions = find_regions([[1, 0, 0, 1], [0, 1, 0, 1]])
    >>> regions.boxes.tolist(), regions.areas.tolist()
    ([[0, 0, 2, 2], [3, 0, 4, 2]], [2, 2])
    """
    if isinstance(mask, Mask) and mask.dtype.kind == "f" and not mask._is_depth:
        mask = mask > 0.5
    mask = as_plane("mask", mask)
    if mask.dtype.kind == "f":
        raise TypeError(
            f"mask has dtype {mask.dtype}; expected bool or integers. Pass it as mask > threshold"
        )
    if values is not None and (values := as_plane("values", values)).shape != mask.shape:
        raise ValueError(f"values has shape {values.shape}; expected the mask's, {mask.shape}")
    min_area = min(as_integer("min_area", min_area, 0), mask.size + 1)
    grow = as_number_within("grow", grow, 0, LONGEST_SIDE)
    check_sides("mask", mask.shape)
    check_limit("mask, as labels,", mask.shape, 4)
    found = kernels.find_regions(mask=mask if mask.itemsize == 1 else mask != 0, min_area=min_area)
    labels, boxes, areas, calipers = map(np.asarray, found)
    means = None if values is None else _means(values, labels, areas)
    return Regions(boxes, _quads(calipers, grow), areas, means, labels)


def _means(values: Array, labels: Array, areas: Array) -> NDArray[np.float32]:
    inside = labels > 0
    with np.errstate(all="ignore"):
        sums = np.bincount(labels[inside], values[inside].astype(np.float64), len(areas) + 1)
        return np.asarray(sums[1:] / areas, np.float32)


def _quads(calipers: Array, grow: float) -> NDArray[np.float32]:
    """Each has a side's dx and dy, and the least and most of `x dx + y dy` and of `y dx - x dy`."""
    dx, dy, first, last, top, bottom = calipers.astype(np.float64).T
    length, height = last - first, bottom - top
    margin = grow * length * height / (2 * (length + height))
    first, last, top, bottom = first - margin, last + margin, top - margin, bottom + margin
    along, across = np.array([first, last, last, first]), np.array([top, top, bottom, bottom])
    corners = np.array([along * dx - across * dy, along * dy + across * dx]) / (dx * dx + dy * dy)
    return np.ascontiguousarray(corners.T + 0.0, np.float32)
