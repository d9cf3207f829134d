"""Arguments that are points, boxes in pixels, or matrices."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pixlift.arguments.arrays import Array, as_array, as_boxes
from pixlift.geometry.transforms import Doubles, inverted
from pixlift.limits import LONGEST_SIDE, check_limit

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


def as_matrices(name: str, value: Any) -> tuple[Doubles, Doubles, bool]:
    """(B, 3, 3) matrices and their inverses, and whether `value` was a stack of them."""
    given = as_doubles(name, value)
    if given.shape == (0,):
        given = given.reshape(0, 3, 3)
    if given.ndim not in (2, 3) or given.shape[-2:] not in ((2, 3), (3, 3)):
        raise ValueError(
            f"{name} has shape {given.shape}; expected (2, 3) or (3, 3), or a stack of either"
        )
    matrices = np.zeros((len(given) if given.ndim == 3 else 1, 3, 3))
    matrices[:, 2, 2], matrices[:, : given.shape[-2]] = 1, given
    inverses = inverted(matrices)
    if not (is_finite := np.isfinite(inverses)).all():
        index = first_of(~is_finite)[: given.ndim - 2]
        why = "is singular" if np.isfinite(given[index]).all() else "is not finite"
        raise ValueError(
            f"{indexed(name, index)} {why}, so it cannot be undone: {given[index].tolist()}"
        )
    return matrices, inverses, given.ndim == 3


def check_sides(name: str, size: tuple[int, ...]) -> None:
    if max(size) > LONGEST_SIDE:
        raise ValueError(f"{name} is {size[0]}×{size[1]}; a side's limit is {LONGEST_SIDE}")
