"""Working a tile at a time, so that NumPy's temporary arrays stay small whatever the shapes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MOST_VALUES = 16 << 10


def tiles(
    rows: range, columns: range, channels: int, reach: tuple[float, float] = (1, 1)
) -> Iterator[tuple[range, range]]:
    """Parts of a rectangle of outputs, which are `reach` inputs apart, down and across."""
    if (
        len(rows) * len(columns) * channels * max(1, *reach) <= _MOST_VALUES
        or len(rows) == len(columns) == 1
    ):
        if rows and columns:
            yield rows, columns
        return
    by_rows = len(rows) > len(columns)
    longer = rows if by_rows else columns
    for half in (longer[: len(longer) // 2], longer[len(longer) // 2 :]):
        yield from tiles(*((half, columns) if by_rows else (rows, half)), channels, reach)


def span(indices: range, offset: int = 0) -> slice:
    return slice(indices.start + offset, indices.stop + offset)


class Region(NamedTuple):
    """An (H, W, C) image, seen from `corner` on. Given `pad`, that is the pixel all round it."""

    image: Array
    corner: tuple[int, int] = (0, 0)
    pad: Array | None = None

    def take(self, rows: Array, columns: Array) -> Array:
        """The pixels where these cross."""
        ys, xs = rows[:, None] + self.corner[0], columns + self.corner[1]
        if self.pad is None:
            return np.asarray(self.image[ys, xs])
        inner_ys, inner_xs = ys.clip(0, len(self.image) - 1), xs.clip(0, self.image.shape[1] - 1)
        is_inside = (ys == inner_ys) & (xs == inner_xs)
        return np.where(is_inside[..., None], self.image[inner_ys, inner_xs], self.pad)


def as_batch(image: Any) -> Array:
    """An NHWC array of an image or a batch. An array is not copied, however it lies."""
    array = np.asarray(image)
    return array[None] if array.ndim == 3 else array
