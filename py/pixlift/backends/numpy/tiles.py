"""Working a tile at a time, so that NumPy's temporary arrays stay small whatever the shapes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pixlift.core import Array

MOST_VALUES = 16 << 10


def tiles(rows: range, columns: range, values: float) -> Iterator[tuple[range, range]]:
    """Parts of a rectangle of pixels, each of which needs so many `values`."""
    count = len(rows) * len(columns)
    if count > 1 and count * values > MOST_VALUES:
        by_rows = len(rows) > len(columns)
        longer = rows if by_rows else columns
        for half in (longer[: len(longer) // 2], longer[len(longer) // 2 :]):
            yield from tiles(half if by_rows else rows, columns if by_rows else half, values)
    elif count:
        yield rows, columns


def span(indices: range, offset: int = 0) -> slice:
    return slice(indices.start + offset, indices.stop + offset)


class Region(NamedTuple):
    """An (H, W, C) image, seen from `corner` on. Given `pad`, that is the pixel all round it."""

    image: Array
    corner: tuple[int, int] = (0, 0)
    pad: Array | None = None

    def take(self, rows: Array, columns: Array) -> Array:
        """The pixels where these cross."""
        ys, xs = rows + self.corner[0], columns + self.corner[1]
        if self.pad is None:
            return np.asarray(self.image[ys[:, None], xs])
        pixels = np.tile(self.pad, (len(ys), len(xs), 1))
        down, across = (
            np.flatnonzero((places >= 0) & (places < length))
            for places, length in ((ys, self.image.shape[0]), (xs, self.image.shape[1]))
        )
        pixels[down[:, None], across] = self.image[ys[down, None], xs[across]]
        return pixels
