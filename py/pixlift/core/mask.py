"""A value for each pixel of a picture, kept small until it is read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from pixlift.core.arguments.arrays import as_array, as_float32
from pixlift.core.arguments.labels import as_labels, classes_named
from pixlift.core.limits import check_limit
from pixlift.core.values import Array

# A mask's rows and columns, outside which it is 0.
Window = tuple[slice, slice]
Bounds = tuple[float, float, float, float]  # left, top, right and bottom


class Logits(NamedTuple):
    """An object's floats at the model's resolution. Its mask is where they are above 0."""

    values: Callable[[], Array]
    bounds: Bounds  # in the picture, over which they are stretched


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
        held = as_float32("array", values) if values.dtype.kind == "f" else values.astype(np.int32)
        if held.dtype.kind == "i" and not np.array_equal(held, values):
            raise ValueError("array has classes that int32 cannot hold")
        self.dtype, self._expand = held.dtype, partial(np.array, held.copy())

    def of(self, *classes: str | int) -> "Mask":
        """A Mask of bool, which is true where the class is any of these labels or numbers."""
        if self.dtype.kind != "i":
            raise TypeError(f"this Mask holds {self.dtype}, and no classes to choose from")
        numbers = classes_named(classes, self.labels)
        return mask_of(self.shape, bool, partial(_among, self, numbers))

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


def _among(classes: Mask, numbers: list[int]) -> Array:
    values, found = classes._expand(), np.zeros(classes.shape, bool)
    for number in numbers:
        found |= values == number
    return found
