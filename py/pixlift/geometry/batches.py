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


class Levels(NamedTuple):
    """A pixel value v becomes (v * scale - mean) / std, or in a uint8 batch stays as it is.

    The arrays have a value for each channel, in the batch's order.
    """

    scale: float
    mean: NDArray[np.float32]
    std: NDArray[np.float32]
    pad: NDArray[np.float32]  # the pixel value of whatever is outside the image
    reverse: bool  # the batch is BGR
