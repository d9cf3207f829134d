"""Where a picture's pixels fall in a mask of another size, whose edges are replicated."""

from typing import NamedTuple

import numpy as np

from pixlift.core import Array, Doubles
from pixlift.geometry.plans import Pairs


class Stretched(NamedTuple):
    """(h, w, K) masks, and where each row and each column of a picture samples them."""

    masks: Array
    rows: Pairs
    columns: Pairs


def pairs_at(places: Doubles, length: int) -> Pairs:
    """`places` are in the mask's pixels, from its edge."""
    centres = np.clip(places - 0.5, 0, length - 1)
    low = centres.astype(np.int32)
    t = (centres - low).astype(np.float32)
    low, t = low + (t == 1), t * (t < 1)  # it may have been rounded up
    # On a pixel, two halves of it are taken: a weight of 0 would make an infinity NaN.
    return Pairs(low, low + (t > 0), np.where(t > 0, t, np.float32(0.5)))


def stretched_over(mask: Array, height: int, width: int) -> Stretched:
    """An (h, w) mask that covers the whole picture."""
    rows, columns = (
        pairs_at((np.arange(new) + 0.5) * old / new, old)
        for old, new in zip(mask.shape, (height, width), strict=True)
    )
    return Stretched(mask[..., None], rows, columns)
