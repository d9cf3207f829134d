"""What a Preprocessor returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels, webgpu
from pixlift.core import Array, check_limit
from pixlift.core.arguments.arrays import as_array
from pixlift.core.arguments.geometry import refuse_fractions
from pixlift.core.arguments.scalars import as_flag, as_integer
from pixlift.geometry.batches import Batch, BatchItem
from pixlift.geometry.plans import Size
from pixlift.host.engine import GpuTensor

# The batches that a GPU may make, and that the CPU has not, the oldest first. Each holds Frames,
# which are larger than it is, so only a few wait.
_waiting: WeakKeyDictionary["Prepared", Batch] = WeakKeyDictionary()
_MOST_WAITING = 8


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model's input, and the way back from its coordinates to the image's.

    Attributes:
        batch: the model's input. `row`, in the methods below, chooses one of its items.
    """

    batch: Array
    _canvas: Size = field(repr=False)
    _image_sizes: list[Size] = field(repr=False)
    _items: list[BatchItem] = field(repr=False)

    if not TYPE_CHECKING:  # which would take it that every attribute exists

        def __getattr__(self, name):
            if name == "batch" and self in _waiting:
                vars(self)["batch"] = _on_cpu(_waiting[self])
                del _waiting[self]
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy has the batch, and no Frame."""
        return {"batch": self.batch, **vars(self)}

    @property
    def _shape(self) -> tuple[int, ...]:
        return (_waiting.get(self) or self.batch).shape

    @property
    def _dtype(self) -> np.dtype[Any]:
        return (_waiting.get(self) or self.batch).dtype

    def _on_gpu(self) -> GpuTensor | None:
        """The batch as a new tensor for the caller to release, or None if `batch` is to be used.

        Once that has been read it may have been changed, so it alone counts.
        """
        if not (self in _waiting and (backend := webgpu.running())):
            return None
        from pixlift.backends.webgpu.prepare import made

        return made(backend, _waiting[self])

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """int64 (B, 2): the height and width of each item's picture, before it was padded."""
        return np.array([[*map(len, item.window())] for item in self._items], np.int64).reshape(
            -1, 2
        )

    @cached_property
    def pixel_mask(self) -> NDArray[np.int64]:
        """int64 (B, h, w): 1 where an item has its picture, and 0 in the padding."""
        check_limit("pixel_mask", (len(self._items), *self._canvas), 8)
        masks = np.zeros((len(self._items), *self._canvas), np.int64)
        for mask, (ys, xs) in zip(masks, map(BatchItem.window, self._items), strict=True):
            if ys and xs:
                mask[ys.start : ys.stop, xs.start : xs.stop] = 1
        return masks

    @cached_property
    def matrices(self) -> NDArray[np.float64]:
        """(B, 3, 3): from the image to each item, as `warp` takes them."""
        return np.array([item.matrix() for item in self._items], np.float64).reshape(-1, 3, 3)

    def boxes_to_source(
        self, boxes: Any, row: int = 0, *, clip: bool = True
    ) -> NDArray[np.float32]:
        """Map (..., 4) x1, y1, x2, y2 from the pixels of item `row` of the batch to the image's.

        From a warped item, each box bounds its four corners. `clip` holds the result to the image.
        """
        row, given = self._number(row), _as_coordinates("boxes", boxes, 4)
        refuse_fractions("boxes", given.reshape(-1, 4))
        if not self._items[row].warp:
            return self._mapped(given, row, clip)
        corners = self._mapped(given[..., [[0, 1], [2, 1], [2, 3], [0, 3]]], row, clip)
        return np.concatenate([corners.min(axis=-2), corners.max(axis=-2)], axis=-1)

    def points_to_source(
        self, points: Any, row: int = 0, *, clip: bool = True
    ) -> NDArray[np.float32]:
        """As `boxes_to_source`, for (..., 2) x, y. The corner of the first pixel is 0, 0."""
        row = self._number(row)
        return self._mapped(_as_coordinates("points", points, 2), row, clip)

    def masks_to_source(
        self,
        masks: Any,
        row: int = 0,
        *,
        method: str = "bilinear",
        fill: Any = 0,
        argmax: bool = False,
    ) -> Array:
        """Bring masks or logits from item `row` of the batch back to the image's size.

        Args:
            masks: (h, w) or (K, h, w), at any resolution, covering the whole item and its padding.
            method: "bilinear" takes floats, bool and uint8, and gives float32. "nearest" keeps any
                dtype.
            fill: the value where the item did not look.
            argmax: give which of the K is greatest, as int32, and -1 where the item did not look.
                The K planes are never held at full size.

        Returns:
            (H, W) or (K, H, W).
        """
        from pixlift.preprocess.masks import to_source  # most apps have no masks

        row = self._number(row)
        size = self._image_sizes[row]
        return to_source(masks, self._items[row], self._canvas, size, method, fill, argmax)

    def _number(self, row: Any) -> int:
        if not self._items:
            raise ValueError("row cannot be mapped: the batch is empty")
        return as_integer("row", row, 0, len(self._items) - 1)

    def _mapped(self, given: Array, row: int, clip: bool) -> NDArray[np.float32]:
        points = self._items[row].to_source().apply(given.reshape(-1, 2))
        if as_flag("clip", clip):
            points = np.clip(points, 0, self._image_sizes[row][::-1])
        with np.errstate(over="ignore"):
            return points.astype(np.float32).reshape(given.shape)


def prepared_from(batch: Batch) -> Prepared:
    """The batch is made now, unless a GPU may make it later."""
    sizes = [(image.shape[0], image.shape[1]) for image, items in batch.parts for _ in items]
    if backend := webgpu.running():
        from pixlift.backends.webgpu.prepare import takes

        if takes(backend, batch):
            prepared = Prepared.__new__(Prepared)
            vars(prepared).update(_canvas=batch.canvas, _image_sizes=sizes, _items=batch.items)
            _waiting[prepared] = batch
            if len(_waiting) > _MOST_WAITING:
                _ = next(iter(_waiting)).batch
            return prepared
    return Prepared(_on_cpu(batch), batch.canvas, sizes, batch.items)


def _on_cpu(batch: Batch) -> Array:
    array, rest = batch.empty()
    for image, items in batch.parts:
        out, rest = rest[: len(items)], rest[len(items) :]
        kernels.prepare(image=image, items=items, normalisation=batch.normalisation, out=out)
    return array


def _as_coordinates(name: str, value: Any, columns: int) -> Array:
    given = as_array(name, value)
    if given.shape == (0,):
        given = given.reshape(0, columns)
    if given.shape[-1:] != (columns,):
        raise ValueError(f"{name} has shape {given.shape}; expected (..., {columns}), x first")
    return given
