"""The picture that a user holds."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core.arguments.drawing import as_picture, rgba_of
from pixlift.core.edits import Edit, EditedPixels
from pixlift.core.pixels import HeldPixels, Source
from pixlift.core.sources import find_source
from pixlift.core.values import Array


class Frame:
    """A picture that never changes and needs no closing. Any op takes it, any number of times.

    `snapshot`, `frames` and `read_video` give Frames, and a worker call's pictures arrive as
    Frames. `np.asarray(frame)` is a new array of its RGB as it looks, which is over white.

    Each method gives a new, opaque Frame with the same `time` and `index`. It checks and copies its
    arguments at once, and does its work when the result is first drawn, written or read.

    Args:
        array: the picture to copy, which is anything that `draw` takes.

    >>> np.asarray(Frame(np.array([[0, 0.2]])))
    array([[[ 0,  0,  0],
            [51, 51, 51]]], dtype=uint8)
    """

    _time: float | None = None
    _index: int | None = None

    def __init__(self, array: Any) -> None:
        image = as_picture(array)
        if isinstance(image, Source):
            self._pixels = image.owned()
        else:
            self._pixels = HeldPixels(
                rgba_of(image, None)[..., : 4 if image.shape[2:] == (4,) else 3]
            )

    @property
    def shape(self) -> tuple[int, int, int]:
        """(H, W, 3)."""
        return self._pixels.shape

    @property
    def time(self) -> float | None:
        """The second of its video at which it is shown, or None for a still picture."""
        return self._time

    @property
    def index(self) -> int | None:
        """Its place, from 0, in its video file or in its `frames` loop. Otherwise None."""
        return self._index

    def redact(self, boxes: Any, *, style: str = "blur", shape: str = "ellipse") -> "Frame":
        """Hide what is in each box, such as a face, so that it cannot be recovered at any size.

        Args:
            boxes: Detections, or (N, 4) as x1, y1, x2, y2 in pixels. A NaN, reversed corners,
                or boxes that look like fractions of the picture are a ValueError.
            style: "blur" or "pixelate", which keep a few mean colours, or "fill", which is black.
            shape: "ellipse", which goes through the box's corners, or "box".
        """
        from pixlift.ops.redact import record

        return self._edited(record(self._pixels, boxes, style, shape))

    def blend(self, background: Any, mask: Any) -> "Frame":
        """The picture that the function `blend` gives, with this Frame as its foreground.

        A background that stays the same is scaled only once for a whole loop.
        """
        from pixlift.ops.blend import record

        return self._edited(record(self._pixels, background, mask))

    def blur(self, sigma: float, *, boxes: Any = None) -> "Frame":
        """The picture that the function `blur` gives."""
        from pixlift.ops.blur import record

        return self._edited(record(self._pixels, sigma, boxes))

    def annotate(
        self,
        result: Any = None,
        *,
        boxes: Any = None,
        polygons: Any = None,
        points: Any = None,
        labels: Any = None,
        classes: Any = None,
        mask: Any = None,
        color: Any = None,
    ) -> "Frame":
        """The picture with a model's result drawn over it, as by the function `annotate`."""
        from pixlift.drawing.annotate import record

        return self._edited(record(result, boxes, polygons, points, labels, classes, mask, color))

    def _edited(self, edit: Edit) -> "Frame":
        pixels = EditedPixels(self._pixels, edit)
        edited = frame_of(pixels, self.time, self.index)
        pixels.holder = weakref.ref(edited)
        return edited

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a Frame cannot be made an array without a copy")
        return np.asarray(self._pixels.shown(), dtype)

    def __repr__(self) -> str:
        place = "" if self.index is None else f" {self.index}"
        moment = "" if self.time is None else f" at {self.time:g} s"
        return f"<pixlift.Frame{place}{moment} of shape {self.shape}>"


def frame_of(pixels: Source, time: float | None = None, index: int | None = None) -> Frame:
    """A Frame that keeps these pixels, or a copy of them if they could change."""
    frame = Frame.__new__(Frame)
    frame._pixels, frame._index = pixels.owned(), index
    frame._time = None if time is None else float(time)
    return frame


@find_source.register
def _source_of(frame: Frame, *, display_size: bool = False) -> Source:
    return frame._pixels
