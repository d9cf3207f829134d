"""What stands for a canvas on the desktop."""

from typing import Any

import numpy as np

from pixlift.core import LONGEST_SIDE, Array, Source, check_limit, type_name
from pixlift.core.annotations import Annotations, Paint
from pixlift.core.arguments.drawing import as_picture, rgba_of
from pixlift.core.arguments.images import Image
from pixlift.core.arguments.scalars import as_integer
from pixlift.core.sources import find_source, raw_source
from pixlift.core.transparency import laid_over


class Canvas:
    """A canvas for `draw` and `annotate`, and a source for any op.

    As in a browser, it starts clear and 150 by 300, and setting `height` or `width` clears it.

    Args:
        image: what to draw on it first.

    Attributes:
        pixels: what it shows, over white, as uint8 (H, W, 3). It is None while the canvas is clear.
        annotations: an item for each call of `annotate` since the last `draw`, with its arguments
            as attributes. A result's boxes, labels and other parts are among those.
    """

    def __init__(self, image: Any = None) -> None:
        self._clear(150, 300)
        if image is not None:
            draw(as_picture(image), self, None)

    def _clear(self, height: int, width: int) -> None:
        check_limit("canvas", (height, width, 4), 1)
        self._rgba: Array = np.zeros((height, width, 4), np.uint8)
        self.pixels: Array | None = None
        self.annotations: list[Annotations] = []

    @property
    def height(self) -> int:
        return len(self._rgba)

    @height.setter
    def height(self, value: int) -> None:
        self._clear(as_integer("height", value, 0, LONGEST_SIDE), self.width)

    @property
    def width(self) -> int:
        return int(self._rgba.shape[1])

    @width.setter
    def width(self, value: int) -> None:
        self._clear(self.height, as_integer("width", value, 0, LONGEST_SIDE))

    def __repr__(self) -> str:
        return f"<pixlift.testing.Canvas of size {self.height}×{self.width}>"


@find_source.register
def _source_of(canvas: Canvas, *, display_size: bool = False) -> Source:
    pixels = raw_source(canvas._rgba, canvas.height, canvas.width)
    pixels.is_raw = False
    return pixels


def _as_canvas(canvas: object) -> Canvas:
    if not isinstance(canvas, Canvas):
        raise TypeError(
            f"canvas is {type_name(canvas)}; expected a canvas, "
            "which on the desktop is a pixlift.testing.Canvas"
        )
    return canvas


def draw(image: Image, canvas: Any, max_value: float | None) -> None:
    canvas, rgba = _as_canvas(canvas), rgba_of(image, max_value)
    rgba[rgba[..., 3] == 0] = 0  # a canvas keeps no colour where it is clear
    canvas._rgba, canvas.pixels, canvas.annotations = rgba, laid_over(rgba), []


def annotate(canvas: Any, annotations: Annotations, paint: Paint) -> None:
    canvas = _as_canvas(canvas)
    if not (canvas.height and canvas.width):
        raise ValueError("canvas has no pixels; draw the picture on it first")
    paint(rgba := canvas._rgba.copy())
    canvas._rgba, canvas.pixels = rgba, laid_over(rgba)
    canvas.annotations.append(annotations)
