"""Arguments that are points, or boxes in pixels."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pixlift.core.arguments.arrays import as_array, as_boxes
from pixlift.core.limits import LONGEST_SIDE, check_limit
from pixlift.core.values import Array, Doubles

_FARTHEST = float(np.finfo(np.float32).max)
# A detector's fractions overhang a little where an object is cut by the picture's edge.
_LEAST_FRACTION, _MOST_FRACTION = -0.1, 1.1


def as_doubles(name: str, value: Any) -> Doubles:
    array = as_array(name, value)
    check_limit(name, array.shape, 8)
    with np.errstate(all="ignore"):
        return array.astype(np.float64)


def as_any_points(name: str, value: Any) -> Doubles:
    """(..., 2), finite or not. The caller checks the other axes."""
    points = as_doubles(name, value)
    if points.shape == (0,):
        points = points.reshape(0, 2)
    if points.shape[-1:] != (2,):
        raise ValueError(f"{name} has shape {points.shape}; expected (..., 2) as x, y")
    return points


def as_points(name: str, value: Any) -> Doubles:
    """(..., 2), and finite."""
    points = as_any_points(name, value)
    if not (is_finite := (abs(points) <= _FARTHEST).all(axis=-1)).all():
        index = first_of(~is_finite)
        raise ValueError(
            f"{indexed(name, index)} is {points[index].tolist()}; expected finite float32 numbers"
        )
    return points


def first_of(flags: Any) -> tuple[int, ...]:
    return tuple(np.argwhere(flags)[0].tolist())


def indexed(name: str, index: tuple[int, ...]) -> str:
    return f"{name}{list(index)}" if index else name


def refuse_fractions(name: str, shapes: Iterable[Array]) -> None:
    """Shapes that all lie on the first pixel, and not on its edges, are fractions of the picture.

    Each shape is a box, or (K, 2) points. One that has a NaN or no area tells nothing, as
    detectors pad their results with such boxes.
    """
    has_fractions = False
    for shape in shapes:
        points = shape.reshape(-1, 2).astype(np.float64)
        if not (points.size and (points.min(axis=0) < points.max(axis=0)).all()):
            continue
        if points.min() < _LEAST_FRACTION or points.max() > _MOST_FRACTION:
            return
        has_fractions = has_fractions or bool((points % 1).any())
    if has_fractions:
        raise ValueError(
            f"{name} lie within 0..1, so they look like fractions of the picture; expected pixels. "
            "Multiply x by its width and y by its height"
        )


def as_pixel_boxes(value: Any) -> list[tuple[int, int, int, int]]:
    """Each box's left, top, right and bottom, with halves rounded to even, as in Pillow."""
    given, boxes = as_boxes(value, "x1, y1, x2, y2", np.float64), []
    refuse_fractions("boxes", given)
    for row, box in enumerate(given.tolist()):
        if box[2] < box[0] or box[3] < box[1]:
            raise ValueError(
                f"boxes[{row}] is {box}; expected x1, y1, x2, y2 with x1 <= x2, y1 <= y2"
            )
        left, top, right, bottom = map(round, box)
        boxes.append((left, top, right, bottom))
    return boxes


def check_sides(name: str, size: tuple[int, ...]) -> None:
    if max(size) > LONGEST_SIDE:
        raise ValueError(f"{name} is {size[0]}×{size[1]}; a side's limit is {LONGEST_SIDE}")
