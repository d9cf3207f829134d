"""Warps. In their matrices, as in OpenCV's, whole numbers are the centres of pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core import Doubles
from pixlift.geometry.plans import Size

METHODS = ("nearest", "bilinear", "bicubic")
BORDERS = ("constant", "replicate", "reflect")


class Warp(NamedTuple):
    """How to sample an image for one result, or for each of a stack."""

    inverse: Doubles  # from the result to the image. Its third part is above 0 before any horizon
    method: str
    border: str


def facing(matrices: Doubles, inverses: Doubles, old: Size, new: Size) -> Doubles:
    """The inverses, each with the sign that puts the picture on this side of its horizon.

    A matrix and its negative are one mapping. So its own sign decides only where a horizon runs
    through both the image and the result. Its scale means nothing either, so each is brought
    exactly to one at which float32 holds its terms.
    """
    if (inverses[:, 2] == (0, 0, 1)).all():
        return inverses
    with np.errstate(all="ignore"):
        powers = np.frexp(abs(inverses[:, 2:]).max(axis=2, keepdims=True))[1]
        inverses = np.ldexp(inverses, 1 - powers)
    of_result, of_image = _side_of(inverses, new), _side_of(matrices, old)
    is_behind = np.where(of_result, of_result, of_image) < 0
    return np.asarray(np.where(is_behind[:, None, None], -inverses, inverses))


def _side_of(matrices: Doubles, size: Size) -> NDArray[np.int_]:
    """1 or -1 if the third part has that sign all over a picture, and otherwise 0."""
    xs, ys = np.array([0, 0, 1, 1]) * (size[1] - 1), np.array([0, 1, 0, 1]) * (size[0] - 1)
    with np.errstate(all="ignore"):
        thirds = matrices[:, 2, :1] * xs + matrices[:, 2, 1:2] * ys + matrices[:, 2, 2:]
    return np.asarray((thirds > 0).all(axis=1).astype(int) - (thirds < 0).all(axis=1))


def _cross(first: Doubles, second: Doubles) -> Doubles:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])


def straight_sizes(quads: Doubles) -> Doubles:
    """(B, 2): each quad's height and width. They are 0 if it is not convex, or is under a pixel."""
    sides = np.roll(quads, -1, axis=1) - quads
    lengths = np.sqrt(sides[..., 0] ** 2 + sides[..., 1] ** 2)
    sizes = np.floor(np.maximum(lengths[:, :2], lengths[:, 2:]))[:, ::-1]
    turns = _cross(sides, np.roll(sides, -1, axis=1))
    is_convex = (turns > 0).all(axis=1) | (turns < 0).all(axis=1)
    return np.where((is_convex & sizes.all(axis=1))[:, None], sizes, 0.0)


def onto_quads(quads: Doubles, sizes: Doubles) -> Doubles:
    """The inverses that take the outer corners of pictures of these sizes to convex quads."""
    first, second, third, fourth = (quads - 0.5).swapaxes(0, 1)
    skew, up, back = first - second + third - fourth, second - third, fourth - third
    with np.errstate(all="ignore"):
        area = _cross(up, back)
        far_x, far_y = (_cross(skew, back) / area)[:, None], (_cross(up, skew) / area)[:, None]
        across = np.hstack([second - first + far_x * second, far_x]) / sizes[:, 1:]
        down = np.hstack([fourth - first + far_y * fourth, far_y]) / sizes[:, :1]
        corner = np.hstack([first, np.ones_like(far_x)])
        return np.stack([across, down, corner + (across + down) / 2], axis=2)
