"""The rectangle of the image that each row of a batch is made from."""

from typing import Any

import numpy as np

from pixlift.arguments.arrays import as_boxes
from pixlift.arguments.images import Image
from pixlift.geometry.plans import Size
from pixlift.limits import check_limit


def regions_of(boxes: Any, image: Image) -> list[tuple[Size, Size]]:
    """Each box's corner and size, y first, in whole pixels. It may reach outside the image.

    Edges round to the nearest pixel and halves to even, as in Pillow's `crop`.
    """
    regions = []
    for row, box in enumerate(as_boxes(boxes, "x1, y1, x2, y2", np.float64).tolist()):
        if box[2] < box[0] or box[3] < box[1]:
            raise ValueError(
                f"boxes[{row}] is {box}; expected x1, y1, x2, y2 with x1 <= x2, y1 <= y2"
            )
        left, top, right, bottom = map(round, box)
        height, width = max(bottom - top, 1), max(right - left, 1)
        if min(top, left) < 0 or top + height > image.shape[0] or left + width > image.shape[1]:
            check_limit(f"boxes[{row}]", (height, width, 3), image.dtype.itemsize)
        regions.append(((top, left), (height, width)))
    return regions
