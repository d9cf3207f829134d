"""A model's planes, as Masks that are stretched only when they are read."""

import numpy as np
from numpy.typing import DTypeLike

from pixlift.backends import kernels
from pixlift.core import Array, Floats
from pixlift.geometry.plans import Size
from pixlift.geometry.stretches import Stretched, stretched_over


def stretch(planes: Stretched, dtype: DTypeLike) -> Array:
    """One plane as float32, or which of several is the greatest as int32."""
    out = np.empty((len(planes.rows.t), len(planes.columns.t), 1), dtype)
    return np.asarray(kernels.stretch(masks=planes, out=out))[..., 0]


def over_picture(planes: Floats, size: Size, dtype: DTypeLike) -> Array:
    """As `stretch`, for (K, h, w) planes that cover the whole picture."""
    places = stretched_over(planes[0], *size)
    return stretch(places._replace(masks=np.moveaxis(planes, 0, 2)), dtype)


class Winners:
    """Which of a segmentation's logits is the greatest at each pixel.

    That is slow to find, and an app may ask for several classes. So it is kept, in place of the
    logits and in as few bytes as will do.
    """

    def __init__(self, logits: Floats, size: Size) -> None:
        self._held: Array = logits
        self._size = size

    def __call__(self) -> Array:
        if (held := self._held).ndim == 2:
            return held.copy()
        classes = over_picture(held, self._size, np.int32)
        self._held = classes.astype(np.min_scalar_type(len(held) - 1))
        return classes
