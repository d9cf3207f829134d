"""Where each item of a batch comes from in its image."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import Array, Doubles, Normalisation
from pixlift.core.arguments.images import Image
from pixlift.geometry.plans import COPY, Axis, Job, Size
from pixlift.geometry.transforms import Transform
from pixlift.geometry.warps import Warp


class BatchItem(NamedTuple):
    """A rectangle of the image, resized into an item of the batch. Pairs are y and then x."""

    corner: Size  # of the rectangle, which may reach outside the image
    job: Job
    offset: Size  # of the whole resized rectangle in the item; negative where it is cropped
    warp: Warp | None = None  # its result stands for the image, and the rectangle is all of that
    warp_matrix: Doubles | None = None  # from the image to that result

    @classmethod
    def empty(cls, corner: Size, canvas: Size) -> "BatchItem":
        """All padding. Its coordinates lead back to one pixel."""
        return cls(corner, Job(COPY, *(Axis(1, side, range(0)) for side in canvas)), (0, 0))

    def corner_near(self, height: int, width: int) -> Size:
        """A rectangle that is far outside the image is the same as one that is just outside it."""
        (top, left), (_, rows, columns) = self.corner, self.job
        return min(max(top, -rows.old), height), min(max(left, -columns.old), width)

    def to_source(self) -> Transform:
        (top, left), (_, rows, columns), (down, across) = self.corner, self.job, self.offset
        resize = (
            Transform.shift(-across, -down)
            .then(Transform.scale(columns.old / columns.new, rows.old / rows.new))
            .then(Transform.shift(left, top))
        )
        return resize.then(Transform.of_centres(self.warp.inverse)) if self.warp else resize

    def matrix(self) -> Doubles:
        """From the image to the item, as `warp` takes it."""
        (top, left), (_, rows, columns), (down, across) = self.corner, self.job, self.offset
        resize = (
            Transform.shift(0.5 - left, 0.5 - top)
            .then(Transform.scale(columns.new / columns.old, rows.new / rows.old))
            .then(Transform.shift(across - 0.5, down - 0.5))
        )
        warped = self.warp_matrix
        return (resize if warped is None else Transform(warped).then(resize)).matrix

    def window(self) -> tuple[range, range]:
        """The part of the item that has picture, and no padding."""
        (_, rows, columns), (down, across) = self.job, self.offset
        return (
            range(down + rows.outputs.start, down + rows.outputs.stop),
            range(across + columns.outputs.start, across + columns.outputs.stop),
        )


@dataclass
class Batch:
    """All that is needed to make a model's input."""

    parts: list[tuple[Image, list[BatchItem]]]  # each image, with the items that come from it
    normalisation: Normalisation
    canvas: Size
    channels: int
    planar: bool  # it is NCHW
    dtype: np.dtype[Any]

    def __post_init__(self) -> None:
        self.items = [item for _, items in self.parts for item in items]
        sides = (self.channels, *self.canvas) if self.planar else (*self.canvas, self.channels)
        self.shape = len(self.items), *sides
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize

    def empty(self) -> tuple[Array, Array]:
        """An array for it, and an NHWC view of that."""
        array = np.empty(self.shape, self.dtype)
        return array, array.transpose(0, 2, 3, 1) if self.planar else array
