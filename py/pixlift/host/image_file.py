"""The part of reading an image file that is the same whoever decodes it."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np

from pixlift.core import Array, Orientation, check_limit, warn
from pixlift.core.transparency import deep_over_white, laid_over
from pixlift.formats.images import png_pixels
from pixlift.formats.images.detection import naming
from pixlift.formats.images.headers import Edit, Header, TruncatedError
from pixlift.formats.images.jpeg import MOST_SCANS
from pixlift.formats.images.png import GREY, PngHeader
from pixlift.formats.images.png_pixels import Unfilter


def undecodable(name: str, kind: str, decoder: str) -> OSError:
    return OSError(
        f"cannot decode {name}: it is a damaged {kind}, "
        f"or one too large or of too rare a kind for {decoder}"
    )


class ImageFile(ABC):
    has_background = False  # in the read that is under way

    def __init__(self, name: str, header: Header, length: int) -> None:
        self.name, self.header, self._length = name, header, length
        self.orientation = Orientation.of_exif(header.orientation)

    async def read(
        self, channels: int, dtype: np.dtype[Any], *, color_profile: bool, background: Array | None
    ) -> Array:
        """`background` goes under any transparency. Under 16-bit values, white does."""
        header, self.has_background = self.header, background is not None
        self._check_limits(channels, dtype)
        if background is None or not header.may_have_alpha:
            return await self._stored(channels, dtype, color_profile=color_profile)
        if dtype == np.uint16 and isinstance(header, PngHeader) and header.depth == 16:
            self._check_limits(4, dtype)
            return deep_over_white(await self._stored(4, dtype, color_profile=False), channels)
        rgba = await self._stored(4, np.dtype(np.uint8), color_profile=color_profile)
        return laid_over(rgba, background, channels).astype(dtype, copy=False)

    async def _stored(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        pixels = await self._upright(channels, dtype, color_profile=color_profile)
        check_limit(self.name, pixels.shape, dtype.itemsize)
        return pixels.astype(dtype, copy=False)

    @abstractmethod
    async def _upright(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        """The pixels, as `dtype` or as bytes."""

    def _check_limits(self, channels: int, dtype: np.dtype[Any]) -> None:
        """From the header alone, so that a small file cannot keep a decoder at work for nothing."""
        header = self.header
        if header.size:
            check_limit(self.name, (*header.size, 4), 1)
            check_limit(self.name, (*header.size, channels), dtype.itemsize)
        if header.scans > MOST_SCANS:
            raise ValueError(f"{self.name} is a JPEG that is over the limit of {MOST_SCANS} scans")
        with naming(self.name):
            if self._length < header.least_bytes:
                raise TruncatedError

    def _our_png(
        self, header: PngHeader, channels: int, dtype: np.dtype[Any], unfilter: Unfilter
    ) -> Array:
        upright = np.empty((*self.orientation.size(*header.size), channels), dtype)
        with naming(self.name):
            png_pixels.decode(header, self.orientation.stored(upright), unfilter)
        return upright

    def _warn_if_scaled(self, header: PngHeader, dtype: np.dtype[Any]) -> None:
        if header.depth == 16 and header.colour_type == GREY and dtype == np.uint8:
            warn(
                f"{self.name} is 16-bit grey, and has been scaled to bytes. "
                "For its values, pass dtype=np.uint16"
            )

    async def _whole(self, decode: Callable[[list[Edit]], Awaitable[Array]]) -> Array:
        """The picture, if it is the same with each of the header's endings."""
        endings = self.header.endings
        # Checksums, so that only one picture is held at a time.
        checksums = [zlib.crc32((await decode([ending])).data) for ending in endings[1:]]
        picture = await decode(endings[:1])
        with naming(self.name):
            if any(checksum != zlib.crc32(picture.data) for checksum in checksums):
                raise TruncatedError
        return picture
