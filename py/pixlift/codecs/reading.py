"""The part of reading an image file that is the same whoever decodes it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from pixlift.codecs import png_pixels
from pixlift.codecs.formats import naming
from pixlift.codecs.headers import Header, TruncatedError
from pixlift.codecs.png import GREY, PngHeader
from pixlift.codecs.png_pixels import Array, Unfilter
from pixlift.codecs.transparency import deep_over_white, laid_over
from pixlift.geometry.turns import Turn
from pixlift.limits import check_limit
from pixlift.registry import warn

EVERY_BROWSERS = ("PNG", "JPEG", "WebP", "GIF", "BMP", "ICO")


def undecodable(name: str, kind: str | None, decoder: str) -> OSError:
    if kind is None:
        why = f"it is not in a format that {decoder} reads"
    elif kind in EVERY_BROWSERS:
        why = f"it is a damaged {kind}, or one too large or of too rare a kind for {decoder}"
    else:
        why = f"it is {kind}, which {decoder} did not read; expected a PNG, a JPEG or a WebP"
    return OSError(f"cannot decode {name}: {why}")


class ImageFile(ABC):
    has_background = False  # in the read that is under way

    def __init__(self, name: str, header: Header) -> None:
        self.name, self.header, self.turn = name, header, Turn.of_exif(header.orientation)

    async def read(
        self, channels: int, dtype: np.dtype[Any], *, color_profile: bool, background: Array | None
    ) -> Array:
        """`background` goes under any transparency. Under 16-bit values, white does."""
        header, self.has_background = self.header, background is not None
        if background is None or not header.may_have_alpha:
            return await self._stored(channels, dtype, color_profile=color_profile)
        if dtype == np.uint16 and isinstance(header, PngHeader) and header.depth == 16:
            return deep_over_white(await self._stored(4, dtype, color_profile=False), channels)
        rgba = await self._stored(4, np.dtype(np.uint8), color_profile=color_profile)
        self._check_size(rgba.shape[:2], channels, dtype)
        return laid_over(rgba, background, channels).astype(dtype, copy=False)

    async def _stored(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        if self.header.size:
            self._check_size(self.header.size, channels, dtype)
        pixels = await self._upright(channels, dtype, color_profile=color_profile)
        self._check_size(pixels.shape[:2], channels, dtype)
        return pixels.astype(dtype, copy=False)

    @abstractmethod
    async def _upright(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        """The pixels, as `dtype` or as bytes."""

    def _check_size(self, size: tuple[int, ...], channels: int, dtype: np.dtype[Any]) -> None:
        check_limit(self.name, (*size, 4), 1)
        check_limit(self.name, (*size, channels), dtype.itemsize)

    def _our_png(
        self, header: PngHeader, channels: int, dtype: np.dtype[Any], unfilter: Unfilter
    ) -> Array:
        upright = np.empty((*self.turn.size(*header.size), channels), dtype)
        with naming(self.name):
            png_pixels.decode(header, self.turn.stored(upright), unfilter)
        return upright

    def _warn_if_scaled(self, header: PngHeader, dtype: np.dtype[Any]) -> None:
        if header.depth == 16 and header.colour_type == GREY and dtype == np.uint8:
            warn(
                f"{self.name} is 16-bit grey, and has been scaled to bytes. "
                "For its values, pass dtype=np.uint16"
            )

    def _whole(self, pictures: list[Array]) -> Array:
        """The picture, if it is the same with each of the header's endings."""
        with naming(self.name):
            if not all(np.array_equal(pictures[0], other) for other in pictures[1:]):
                raise TruncatedError
        return pictures[0]
