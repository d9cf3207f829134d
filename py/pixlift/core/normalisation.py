"""How a picture's values become a batch's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core.transparency import WHITE


def _each(value: float) -> NDArray[np.float32]:
    return np.full(3, value, np.float32)


class Normalisation(NamedTuple):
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
    background: NDArray[np.float32] | None = WHITE  # R, G and B under transparency
    pads_with_zero: bool = False  # round the resized image, the batch holds 0 and not `pad`
    reverse: bool = False  # the batch is BGR
