"""What the `_Prepare` op is given: how each row of a batch is made, and how its values are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.geometry.plans import Job, Size
from pixlift.geometry.transforms import Transform


class Row(NamedTuple):
    """A rectangle of the image, resized into a row of the batch. Pairs are y and then x."""

    corner: Size  # of the rectangle, which may reach outside the image
    job: Job
    offset: Size  # of the whole resized rectangle in the row; negative where it is cropped

    def to_source(self) -> Transform:
        (top, left), (_, rows, columns), (down, across) = self
        return (
            Transform.shift(-across, -down)
            .then(Transform.scale(columns.old / columns.new, rows.old / rows.new))
            .then(Transform.shift(left, top))
        )


def _each(value: float) -> NDArray[np.float32]:
    return np.full(3, value, np.float32)


class Levels(NamedTuple):
    """A pixel value v becomes `(v * scale - offset - mean) / std / divisor`, a step at a time.

    In a uint8 batch it stays as it is. The arrays have three values, in the batch's order, of which
    a grey batch uses the first.
    """

    scale: float = 1.0
    offset: NDArray[np.float32] = _each(0)
    mean: NDArray[np.float32] = _each(0)
    std: NDArray[np.float32] = _each(1)
    divisor: NDArray[np.float32] = _each(1)
    pad: NDArray[np.float32] = _each(0)  # the pixel value of whatever is outside the image
    background: NDArray[np.float32] | None = None  # R, G and B under transparency
    pads_with_zero: bool = False  # round the resized image, the batch holds 0 and not `pad`
    reverse: bool = False  # the batch is BGR
