"""A source that has been checked, and the forms in which a kernel can get its pixels."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core import kernels
from pixlift.core.limits import row_strips
from pixlift.core.orientation import Orientation
from pixlift.core.transparency import laid_over
from pixlift.core.values import Array, Bytes, Strips

# Copies `count` rows from `top` on to an address in the heap.
Fetcher = Callable[[int, int, int], None]


class Source(ABC):
    """Pixels of R, G, B and A. As an array, a source is (height, width, 3).

    Reading one gives the numbers that it stores, those of erased pixels too. What is meant for a
    model or a screen is read from `shown()`.
    """

    dtype = np.dtype(np.uint8)
    ndim = 3
    alpha: Bytes | None = None  # where that is a plane of its own
    is_raw = False  # it is an ImageData or raw data, which some ops take as they take an array
    is_drawn = False  # it is a picture of the browser's, which is read by drawing it
    is_video = False  # and that picture is a video or one of its frames
    time: float | None = None  # of that frame, in seconds

    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.shape = (height, width, 3)

    @property
    def may_have_alpha(self) -> bool:
        return self.alpha is not None

    def shown(self) -> "Source":
        """The picture as it looks, which is over white."""
        return (self._over_white if self.may_have_alpha else None) or self

    @cached_property
    def _over_white(self) -> "Source | None":
        """None if it is opaque. It is kept, as a Frame may be used many times."""
        if self.alpha is None or self.alpha.min() == 255:
            return None
        return HeldPixels(laid_over(self.read(4)))

    def owned(self) -> "Source":
        """The same pixels, in memory that nothing else changes."""
        return self

    def read(
        self, channels: int = 3, dtype: DTypeLike = np.uint8, out: Array | None = None
    ) -> Array:
        """The first `channels`, in a new array or in `out`, which may have any strides."""
        if out is None:
            out = np.empty((self.height, self.width, channels), dtype)
        kernels.copy(image=self, out=out)
        return out

    def read_upright(self, orientation: Orientation, channels: int) -> Bytes:
        upright = np.empty((*orientation.size(self.height, self.width), channels), np.uint8)
        self.read(channels, out=orientation.stored(upright))
        return upright

    def opaque_strips(self) -> Strips:
        """Their alpha is 255."""
        spans = row_strips(self.height, self.width)  # tall ones, as each costs Python
        rgba = np.empty((spans[0][1], self.width, 4), np.uint8)
        for top, bottom in spans:
            yield top, kernels.copy(image=self.rgb_rows(top, bottom), out=rgba[: bottom - top])

    @abstractmethod
    def rgb_rows(self, top: int, bottom: int) -> "Bytes | Source":
        """Some rows, without their alpha."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self.read(), dtype)


class HeldPixels(Source):
    """Pixels that are in the Python heap already, and are used where they lie.

    `frame` is RGBA, or a view of the RGB of opaque pixels.
    """

    def __init__(self, frame: Bytes, *, is_borrowed: bool = False) -> None:
        super().__init__(*frame.shape[:2])
        self.frame, self.is_borrowed = frame, is_borrowed

    @property
    def may_have_alpha(self) -> bool:
        return bool(self.frame.shape[2] == 4)

    @cached_property
    def _over_white(self) -> Source | None:
        return None if kernels.is_opaque(rgba=self.frame) else HeldPixels(laid_over(self.frame))

    def owned(self) -> Source:
        return HeldPixels(self.frame.copy()) if self.is_borrowed else self

    def rgb_rows(self, top: int, bottom: int) -> Bytes:
        return self.frame[top:bottom, :, :3]


class Order(NamedTuple):
    """How the four bytes of a pixel differ from the RGBA that is to be read."""

    blue_first: bool = False
    no_alpha: bool = False
    over_white: bool = False  # they have yet to be laid over it

    def rgb_of(self, stored: Bytes) -> Bytes:
        if self.over_white and not kernels.is_opaque(rgba=stored):
            stored = laid_over(stored)
        return stored[..., 2::-1] if self.blue_first else stored[..., :3]


RGBA = Order()


class StreamedPixels(Source):
    """Four bytes to a pixel, which lie in JavaScript until they are asked for."""

    order = RGBA

    @property
    def may_have_alpha(self) -> bool:
        return not (self.order.no_alpha or self.order.over_white)

    def shown(self) -> Source:
        """Each strip is laid over white as it arrives."""
        shown = copy.copy(self)
        shown.order = self.order._replace(over_white=not self.order.no_alpha)
        return shown

    def owned(self) -> Source:
        is_opaque = self.order.no_alpha
        return HeldPixels(self.order.rgb_of(self.fetch_all()) if is_opaque else self.read(4))

    @abstractmethod
    def fetcher(self) -> Fetcher:
        """Raises now if the pixels cannot be read, before anything has been written."""

    def rgb_rows(self, top: int, bottom: int) -> Bytes:
        stored = np.empty((bottom - top, self.width, 4), np.uint8)
        self.fetcher()(top, bottom - top, stored.ctypes.data)
        return self.order.rgb_of(stored)

    def fetch_all(self, out: Bytes | None = None) -> Bytes:
        """The bytes as they are, in a contiguous (height, width, 4) array."""
        if out is None:
            out = np.empty((self.height, self.width, 4), np.uint8)
        self.fetcher()(0, self.height, out.ctypes.data)
        return out

    def read(
        self, channels: int = 3, dtype: DTypeLike = np.uint8, out: Array | None = None
    ) -> Array:
        is_plain = (channels, np.dtype(dtype), self.order) == (4, self.dtype, RGBA)
        if is_plain and (out is None or out.flags.c_contiguous):
            return self.fetch_all(out)
        return super().read(channels, dtype, out)
