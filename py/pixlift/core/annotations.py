"""What `annotate` is asked to draw, and the marks in which that is painted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pixlift.core.values import Array, Bytes, Doubles

if TYPE_CHECKING:  # every app imports this module, and few have masks
    from pixlift.core.mask import Bounds, Mask

Rgb = tuple[int, int, int]
Edges = tuple[int, int, int, int]  # left, top, right and bottom
# It paints on a canvas's RGBA, and gives the part that it may have changed.
Paint = Callable[[Bytes], Edges]


class Ranked(NamedTuple):
    """One of a classifier's answers."""

    label: str
    score: float


class Annotations(NamedTuple):
    """Copies of the arguments, with a result's parts among them. What was not given is None."""

    boxes: Doubles | None = None
    polygons: list[Doubles] | None = None
    points: Doubles | None = None
    labels: list[str] | None = None  # of the objects, or if there are none, of the mask's classes
    classes: Sequence[int | str] | None = None  # what decides each object's colour
    mask: Array | Mask | None = None
    color: Rgb | None = None
    # Only a result has these.
    scores: list[float] | None = None
    ids: list[int] | None = None
    held: list[bool] | None = None  # a tracker has lost the object, and still holds it
    masks: list[Mask] | None = None
    ranking: list[Ranked] | None = None
    is_pose: bool = False  # the points are keypoints

    @property
    def objects(self) -> Doubles | list[Doubles] | None:
        """What the labels and the classes belong to."""
        return next(
            (one for one in (self.boxes, self.polygons, self.points) if one is not None), None
        )


class Stamp(NamedTuple):
    """Values that are stretched over `bounds`, and painted within `window`.

    A value times `gain`, rounded up and clipped, chooses one of `colours`. NaN chooses the first.
    Without `colours`, the values are (h, w, 4) of RGBA, and have the window's own size.
    """

    values: Array  # (h, w), of uint8 or float32
    colours: Array | None  # (N, 4) of RGBA, and N is at most 256
    window: Edges  # it is not empty, and lies inside the picture
    bounds: Bounds
    gain: float = 1
    is_smooth: bool = True  # or else the nearest value is taken


class Marks(NamedTuple):
    """Annotations that have been laid out, in the order in which they are painted."""

    masks: list[Stamp]
    # (N, 6): lines with round ends, as x1, y1, x2, y2, a radius, and RGBA as a little-endian number
    strokes: Doubles
    tags: list[Stamp]

    def window(self, height: int, width: int) -> Edges:
        """The part of a picture outside which nothing is painted. It may be empty."""
        ends, reach = self.strokes[:, :4].reshape(-1, 2, 2), self.strokes[:, 4:5] + 1
        lines = np.hstack([ends.min(axis=1) - reach, ends.max(axis=1) + reach + 1])
        windows = np.reshape([stamp.window for stamp in self.masks + self.tags], (-1, 4))
        parts = np.vstack([lines, windows]).clip(0, (width, height) * 2).astype(int)
        left, top = parts[:, :2].min(axis=0, initial=max(height, width)).tolist()
        right, bottom = parts[:, 2:].max(axis=0, initial=0).tolist()
        return left, top, right, bottom
