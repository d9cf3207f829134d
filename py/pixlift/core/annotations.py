"""What `annotate` is asked to draw, and the colour of each class."""

import colorsys
import zlib
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core.values import Array, Doubles

_COLOURS = 1024
# A step round the hues that keeps any few classes in a row far apart.
_GOLDEN_TURN = (3 - 5**0.5) / 2
_SHADES = ((0.85, 0.95), (0.8, 1.0), (0.9, 0.95), (0.65, 1.0), (0.9, 0.8))
# Each is lighter than the last, so the order shows to the colour-blind too.
_RAMP = ((20, 10, 60), (110, 30, 130), (210, 70, 90), (250, 150, 40), (250, 245, 140))


class Annotations(NamedTuple):
    """Whatever was not given is None."""

    boxes: Doubles | None
    polygons: list[Doubles] | None
    points: Doubles | None
    labels: list[str] | None
    classes: list[int | str] | None
    mask: Array | None  # (h, w), or for depths their (h, w, 3) colours

    def outlines(self) -> list[list[Doubles]]:
        """The (K, 2) points of each box, each polygon and each group of points.

        A point that is not finite has no place, so it is left out. So is every other point of its
        box or polygon, which would have the wrong shape without it.
        """
        boxes, points = (
            np.empty((0, 4)) if one is None else one for one in (self.boxes, self.points)
        )
        boxes = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        groups = [group.reshape(-1, 2) for group in points]
        return [
            [*map(_whole_or_empty, boxes)],
            [*map(_whole_or_empty, self.polygons or [])],
            [group[_has_place(group)] for group in groups],
        ]

    def objects(self) -> list[Doubles]:
        """The outlines that the labels and the classes belong to."""
        given = zip((self.boxes, self.polygons, self.points), self.outlines(), strict=True)
        return next((outlines for kind, outlines in given if kind is not None), [])


def _has_place(points: Doubles) -> Any:
    return (abs(points) <= np.finfo(np.float32).max).all(axis=1)


def _whole_or_empty(outline: Doubles) -> Doubles:
    return outline if _has_place(outline).all() else outline[:0]


@cache
def palette() -> NDArray[np.uint8]:
    """(N, 3). Class i has the colour i modulo N."""
    hsv = [((0.46 + i * _GOLDEN_TURN) % 1, *_SHADES[i % len(_SHADES)]) for i in range(_COLOURS)]
    return np.asarray(np.rint(np.array([colorsys.hsv_to_rgb(*one) for one in hsv]) * 255), np.uint8)


def colour_of(kind: int | str) -> list[int]:
    number = zlib.crc32(ascii(kind).encode()) if isinstance(kind, str) else kind
    return list(palette()[number % _COLOURS].tolist())


def in_colours(values: Array) -> NDArray[np.uint8]:
    """(h, w, 3) along the ramp, from the least finite value to the greatest."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    with np.errstate(all="ignore"):
        levels = np.nan_to_num((values - low) * np.float32(255 / (high - low or 1))).clip(0, 255)
    stops = np.linspace(0, 255, len(_RAMP))
    table = np.transpose([np.interp(range(256), stops, part) for part in np.transpose(_RAMP)])
    return np.rint(table).astype(np.uint8).take(np.rint(levels).astype(np.uint8), axis=0)
