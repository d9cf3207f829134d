"""The picture that a user holds."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.core.pixels import Source
from pixlift.core.sources import find_source


class Snapshot:
    """A source that owns its pixels.

    `shape` is (height, width, 3), and `np.asarray` gives its RGB as it looks, which is over white.
    """

    def __init__(self, pixels: Source) -> None:
        self._pixels, self.shape = pixels, pixels.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a snapshot cannot be made an array without a copy")
        return np.asarray(self._pixels.shown(), dtype)

    def __repr__(self) -> str:
        return f"<pixlift snapshot of shape {self.shape}>"


class FileFrame(Snapshot):
    """A video file's frame. It is shown at `time` seconds, and `index` frames come before it."""

    def __init__(self, pixels: Source, index: int, time: float) -> None:
        super().__init__(pixels)
        self.index, self.time = index, time

    def __repr__(self) -> str:
        return f"<pixlift frame {self.index} at {self.time:g} s, of shape {self.shape}>"


@find_source.register
def _source_of(value: Snapshot, *, display_size: bool = False) -> Source:
    return value._pixels
