"""What a Preprocessor returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.arguments.arrays import Array, as_array
from pixlift.arguments.scalars import as_integer
from pixlift.geometry.batches import Row
from pixlift.geometry.plans import Size
from pixlift.limits import check_limit


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model's input in `batch`, and the way back from its coordinates to the image's."""

    batch: Array
    _canvas: Size = field(repr=False)
    _image_sizes: list[Size] = field(repr=False)
    _rows: list[Row] = field(repr=False)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """(B, 2): the height and width of each row's picture, before it was padded."""
        sizes = [(len(job.rows.outputs), len(job.columns.outputs)) for _, job, _ in self._rows]
        return np.array(sizes, np.int64).reshape(-1, 2)

    @cached_property
    def pixel_mask(self) -> NDArray[np.int64]:
        """(B, h, w): 1 where a row has its picture, and 0 in the padding."""
        check_limit("pixel_mask", (len(self._rows), *self._canvas), 8)
        masks = np.zeros((len(self._rows), *self._canvas), np.int64)
        for mask, (_, job, (down, across)) in zip(masks, self._rows, strict=True):
            if (ys := job.rows.outputs) and (xs := job.columns.outputs):
                mask[down + ys.start : down + ys.stop, across + xs.start : across + xs.stop] = 1
        return masks

    def boxes_to_source(self, boxes: Any, row: int = 0) -> NDArray[np.float32]:
        """Map (..., 4) x1, y1, x2, y2 from the pixels of one row of the batch to the image's.

        The result is clipped to the image.
        """
        return self._to_source("boxes", boxes, 4, row)

    def points_to_source(self, points: Any, row: int = 0) -> NDArray[np.float32]:
        """As `boxes_to_source`, for (..., 2) x, y. The corner of the first pixel is 0, 0."""
        return self._to_source("points", points, 2, row)

    def _to_source(self, name: str, value: Any, columns: int, row: int) -> NDArray[np.float32]:
        if not self._rows:
            raise ValueError("row cannot be mapped: the batch has no rows")
        row = as_integer("row", row, 0, len(self._rows) - 1)
        transform = self._rows[row].to_source()
        given = as_array(name, value)
        if given.shape == (0,):
            given = given.reshape(0, columns)
        if given.shape[-1:] != (columns,):
            raise ValueError(f"{name} has shape {given.shape}; expected (..., {columns}), x first")
        clipped = np.clip(transform.apply(given.reshape(-1, 2)), 0, self._image_sizes[row][::-1])
        return clipped.astype(np.float32).reshape(given.shape)
