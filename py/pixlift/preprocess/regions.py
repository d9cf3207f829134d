"""The rectangle of the image that each row of a batch is made from."""

from typing import Any, NamedTuple

import numpy as np

from pixlift.arguments.arrays import Array, as_boxes
from pixlift.limits import check_limit


class Region(NamedTuple):
    """In whole pixels. It may reach outside the image."""

    top: int
    left: int
    height: int
    width: int


def regions_of(boxes: Any) -> list[Region]:
    """Edges round to the nearest pixel and halves to even, as in Pillow's `crop`."""
    regions = []
    for row, box in enumerate(as_boxes(boxes, "x1, y1, x2, y2", np.float64).tolist()):
        if box[2] < box[0] or box[3] < box[1]:
            raise ValueError(
                f"boxes[{row}] is {box}; expected x1, y1, x2, y2 with x1 <= x2, y1 <= y2"
            )
        left, top, right, bottom = map(round, box)
        regions.append(Region(top, left, max(bottom - top, 1), max(right - left, 1)))
        check_limit(f"boxes[{row}]", (*regions[-1][2:], 3), 1)
    return regions


def cut(image: Array, region: Region, pad: Array) -> Array:
    """A view of the region, or where it overhangs, a copy with `pad`'s three values outside."""
    top, left, height, width = region
    inside = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if inside.shape[:2] == (height, width):
        return inside
    check_limit("boxes", (height, width, 3), image.itemsize)
    padded = np.empty((height, width, 3), image.dtype)
    padded[0] = pad
    padded[1:] = padded[0]
    if inside.size:
        part = padded[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]]
        for channel in range(3):
            part[..., channel] = inside[..., channel % inside.shape[2]]
    return padded
