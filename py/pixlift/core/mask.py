"""A value for each pixel of a picture, kept small until it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from pixlift.core.arguments.arrays import as_array, as_float32
from pixlift.core.arguments.labels import as_labels, classes_named
from pixlift.core.limits import check_limit
from pixlift.core.values import Array, Bytes

# A mask's rows and columns, outside which it is 0.
Window = tuple[slice, slice]
Bounds = tuple[float, float, float, float]  # left, top, right and bottom
# Of classes that are held as bytes. The last byte is left for a pixel that has no class.
MOST_BYTE_CLASSES = 255


class Logits(NamedTuple):
    """An object's floats at the model's resolution. Its mask is where they are above 0."""

    values: Callable[[], Array]
    bounds: Bounds  # in the picture, over which they are stretched


class ClassMap(NamedTuple):
    """Classes from 0 to 254, as drawing takes them."""

    values: Bytes  # (H, W), read-only, and the same object each time
    areas: Array | None  # how many pixels each class has, by its number, if they were counted


class HeldClasses:
    """A class for each pixel, as uint8 only if they are from 0 to 254. A call gives a copy."""

    areas: Array | None = None

    def __init__(self, values: Array, areas: Array | None = None) -> None:
        self.values, self.areas = values, areas

    def __call__(self) -> Array:
        return self.values.copy()


@dataclass(frozen=True, eq=False)
class Chosen:
    """What `of` records. A call gives whether each pixel's class is among the numbers."""

    classes: "Mask"
    numbers: list[int]

    def __call__(self) -> Array:
        held = self.classes._classes()
        values = self.classes._expand() if held is None else held.values
        found = values == self.numbers[0]
        for number in self.numbers[1:]:
            found |= values == number
        return np.asarray(found)


class Mask(NDArrayOperatorsMixin):
    """A value for each pixel of a picture: a class, a share, a depth, or a bool for one object.

    A model's Mask is held at the model's resolution, and an object's only within its box.
    `np.asarray(mask)` is a new array at the picture's size, and operators, as in `mask > 0.5`, give
    arrays too. `blend`, `annotate` and `find_regions` take a Mask as it is.

    Args:
        array: the (H, W) values to copy: bool, integer classes, or floats.
        labels: the name of each class.

    Attributes:
        shape: the picture's (H, W).
        dtype: bool, int32 or float32.
        labels: the name of each class, by its number, or None.

    >>> np.asarray(Mask([[0, 1, 1]], labels=["sky", "tree"]).of("tree"))
    array([[False,  True,  True]])
    """

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    labels: list[str] | None
    _expand: Callable[[], Array]  # gives a new array of the window, and can be pickled
    _window: Window | None = None  # None is the whole picture
    _coarse: Array | None = None  # the model's floats, which are stretched over the whole picture
    _logits: Logits | None = None
    _is_depth = False

    def __init__(self, array: Any, labels: Sequence[str] | None = None) -> None:
        values = as_array("array", array)
        if values.ndim != 2 or not values.size:
            raise ValueError(f"array has shape {values.shape}; expected (H, W), with some pixels")
        self.shape = values.shape[0], values.shape[1]
        self.labels = None if labels is None else as_labels(labels)
        if values.dtype.kind == "b":
            self.dtype, self._window = values.dtype, _bounds(values)
            inside = values[self._window]
            self._expand = partial(_unpacked, np.packbits(inside), inside.shape)
            return
        if values.dtype.kind == "f":
            held = as_float32("array", values).copy()
            self.dtype, self._expand = held.dtype, partial(np.array, held)
            return
        least, most = int(values.min()), int(values.max())
        if least < -(2**31) or most >= 2**31:
            raise ValueError("array has classes that int32 cannot hold")
        held = values.astype(np.uint8 if least >= 0 and most < MOST_BYTE_CLASSES else np.int32, "C")
        self.dtype, self._expand = np.dtype(np.int32), HeldClasses(held)

    def of(self, *classes: str | int) -> "Mask":
        """A Mask of bool, which is true where the class is any of these labels or numbers."""
        if self.dtype.kind != "i":
            raise TypeError(f"this Mask holds {self.dtype}, and no classes to choose from")
        return mask_of(self.shape, bool, Chosen(self, classes_named(classes, self.labels)))

    def _classes(self) -> ClassMap | None:
        """None unless it holds classes, and they fit in bytes."""
        if not isinstance(held := self._expand, HeldClasses) or held.values.dtype != np.uint8:
            return None
        held.values.flags.writeable = False  # here, as a pickle forgets it
        return ClassMap(held.values, held.areas)

    def _chosen(self) -> Chosen | None:
        """None unless `of` made it."""
        return self._expand if isinstance(self._expand, Chosen) else None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a Mask cannot be made an array without a copy")
        check_limit("the Mask, at the picture's size,", self.shape, self.dtype.itemsize)
        if self._window is None:
            return np.asarray(self._expand(), dtype or self.dtype)
        whole = np.zeros(self.shape, dtype or self.dtype)
        if (inside := whole[self._window]).size:
            inside[:] = self._expand()
        return whole

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, Mask) for out in options.get("out", ())):
            raise TypeError("a Mask never changes; work on np.asarray(mask)")
        if isinstance(where := options.get("where"), Mask):
            options["where"] = np.asarray(where)
        arrays = (np.asarray(one) if isinstance(one, Mask) else one for one in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __repr__(self) -> str:
        return f"<pixlift.Mask of {self.dtype}, of shape {self.shape}>"


def mask_of(
    shape: tuple[int, int],
    dtype: DTypeLike,
    expand: Callable[[], Array],
    *,
    window: Window | None = None,
    labels: list[str] | None = None,
    coarse: Array | None = None,
    logits: Logits | None = None,
    is_depth: bool = False,
) -> Mask:
    """A Mask whose values are worked out when they are read. See its private attributes."""
    mask = Mask.__new__(Mask)
    mask.shape, mask.dtype, mask.labels = shape, np.dtype(dtype), labels
    mask._expand, mask._window, mask._coarse = expand, window, coarse
    mask._logits, mask._is_depth = logits, is_depth
    return mask


def _bounds(values: Array) -> Window:
    rows, columns = (np.flatnonzero(values.any(axis=other)).tolist() for other in (1, 0))
    if not rows:
        return slice(0, 0), slice(0, 0)
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _unpacked(bits: Array, shape: tuple[int, ...]) -> Array:
    return np.unpackbits(bits, count=shape[0] * shape[1]).view(bool).reshape(shape)
