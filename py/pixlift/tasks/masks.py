"""A model's planes, as Masks that are stretched only when they are read."""

import numpy as np
from numpy.typing import DTypeLike

from pixlift.backends import kernels
from pixlift.core import Array, Floats
from pixlift.core.mask import MOST_BYTE_CLASSES, HeldClasses
from pixlift.geometry.plans import Size
from pixlift.geometry.stretches import Stretched, stretched_over


def stretch(planes: Stretched, dtype: DTypeLike) -> Array:
    """One plane as float32, or which of several is the greatest, as int32 or uint8."""
    out = np.empty((len(planes.rows.t), len(planes.columns.t), 1), dtype)
    return np.asarray(kernels.stretch(masks=planes, out=out))[..., 0]


def over_picture(planes: Floats, size: Size, dtype: DTypeLike) -> Array:
    """As `stretch`, for (K, h, w) planes that cover the whole picture."""
    places = stretched_over(planes[0], *size)
    return stretch(places._replace(masks=np.moveaxis(planes, 0, 2)), dtype)


class Winners(HeldClasses):
    """Which of a segmentation's logits is the greatest at each pixel.

    That is slow to find, and an app may ask for several classes. So it is found when it is first
    read, and then kept in place of the logits.
    """

    def __init__(self, logits: Floats, size: Size) -> None:
        self._held: Array = logits
        self._size = size

    @property
    def values(self) -> Array:  # type: ignore[override]
        if (held := self._held).ndim == 3:
            dtype = np.uint8 if len(held) <= MOST_BYTE_CLASSES else np.int32
            self._held = held = over_picture(held, self._size, dtype)
        return held
