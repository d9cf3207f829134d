"""The part of the image that each item of a batch is made from."""

import math
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import Doubles, check_limit
from pixlift.core.arguments.geometry import as_pixel_boxes, as_points, check_sides, refuse_fractions
from pixlift.core.arguments.images import Image
from pixlift.core.arguments.scalars import as_number_within
from pixlift.geometry.plans import NEAREST_METHODS, Size
from pixlift.geometry.transforms import inverted
from pixlift.geometry.warps import METHODS, Warp, facing, onto_quads, straight_sizes
from pixlift.ops.warp import as_matrices


class Region(NamedTuple):
    """A rectangle, y first, which may reach outside the image; or else the result of a warp."""

    corner: Size
    size: Size | None  # None if it has no picture
    warp: Warp | None = None
    warp_matrix: Doubles | None = None


def of_boxes(boxes: Any, image: Image) -> list[Region]:
    regions = []
    for index, (left, top, right, bottom) in enumerate(as_pixel_boxes(boxes)):
        height, width = max(bottom - top, 1), max(right - left, 1)
        if min(top, left) < 0 or top + height > image.shape[0] or left + width > image.shape[1]:
            check_limit(f"boxes[{index}]", (height, width, 3), image.dtype.itemsize)
        regions.append(Region((top, left), (height, width)))
    return regions


def of_quads(value: Any, turn_tall: Any, image: Image) -> list[Region]:
    quads = as_points("quads", value)
    if quads.shape == (0, 2):
        quads = quads.reshape(0, 4, 2)
    if quads.shape[1:] != (4, 2):
        raise ValueError(
            f"quads has shape {quads.shape}; expected (B, 4, 2), clockwise from the top left"
        )
    refuse_fractions("quads", quads)
    check_sides("image", image.shape[:2])
    sizes = straight_sizes(quads)
    if turn_tall is not None:
        ratio = as_number_within("turn_tall", turn_tall, 0, math.inf)
        is_tall = sizes[:, 0] / np.maximum(sizes[:, 1], 1) >= ratio
        quads[is_tall], sizes[is_tall] = np.roll(quads[is_tall], -1, axis=1), sizes[is_tall, ::-1]
    inverses = onto_quads(quads, sizes)
    matrices = inverted(inverses)
    are_sound = np.isfinite(matrices).all(axis=(1, 2)).tolist()
    regions = []
    for index, (height, width) in enumerate(sizes.tolist()):
        size = int(height), int(width)
        check_limit(f"quads[{index}]", (*size, 3), image.dtype.itemsize)
        check_sides(f"quads[{index}]", size)
        if are_sound[index]:
            matrix = matrices[index] / (abs(matrices[index, 2, 2]) or 1)
            warp = Warp(inverses[index], "bicubic", "replicate")
            regions.append(Region((0, 0), size, warp, matrix))
        else:
            x, y = quads[index].mean(axis=0).tolist()
            regions.append(Region((math.floor(y), math.floor(x)), None))
    return regions


def of_matrices(value: Any, image: Image, size: Size, method: str) -> list[Region]:
    method = "nearest" if method in NEAREST_METHODS else method
    if method not in METHODS:
        raise ValueError(
            f"matrices cannot go with method={method!r}: a warp has {', '.join(METHODS)}"
        )
    check_sides("image", image.shape[:2])
    matrices, inverses, _ = as_matrices("matrices", value)
    inverses = facing(matrices, inverses, (image.shape[0], image.shape[1]), size)
    return [
        Region((0, 0), size, Warp(inverse, method, "constant"), matrix)
        for matrix, inverse in zip(matrices, inverses, strict=True)
    ]
