"""Choosing who decodes a file: the browser where it is exact, and for other PNGs, we do."""

from contextlib import closing, suppress
from typing import Any, Self

import numpy as np

from pixlift.core import Array, Bytes, HeldPixels, Source, check_limit, kernels, warn
from pixlift.formats.images import png_pixels, png_writer
from pixlift.formats.images.detection import inspect_file, naming
from pixlift.formats.images.headers import Edit, Header, edited
from pixlift.formats.images.png import PngHeader
from pixlift.host.browser import canvas, decode, heic, site
from pixlift.host.browser.files import OpenFile
from pixlift.host.image_file import ImageFile


def _unfilter(filtered: Array, above: Array, pixel_bytes: int) -> Array:
    return kernels.unfilter(filtered=filtered, above=above, pixel_bytes=pixel_bytes)


class BrowserFile(ImageFile):
    def __init__(self, file: OpenFile, header: Header, head: bytes) -> None:
        """`head` is at least as much of the file as has edits."""
        super().__init__(file.name, header, file.size)
        self.file, self.head = file, head

    @classmethod
    async def of(cls, given: Any) -> Self:
        file = await OpenFile.of("file", given, lambda size: check_limit("file", (size,), 1))
        return cls(file, *await inspect_file(file.name, file.size, file.read))

    async def _upright(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        header = self.header
        if isinstance(header, PngHeader) and not (color_profile and header.profile_edits):
            pixels = await self._plain_png(header, channels)
            if pixels is None:
                pixels = self._our_png(header, channels, dtype, _unfilter)
                self._warn_if_scaled(header, dtype)
                return pixels
        elif header.format == "SVG":
            pixels = await decode.read_svg(self.name, self.file.blob, channels)
        elif header.format == "HEIC":
            pixels = await self._heic(channels, color_profile=color_profile)
        else:
            pixels = await self._whole_picture(channels, color_profile=color_profile)
        if isinstance(header, PngHeader):
            self._check_rows(header, pixels)
        return pixels

    async def _bitmap(self, *edits: Edit, color_profile: bool = False) -> Any:
        header = self.header
        hidden = [] if color_profile else header.profile_edits or []
        blob = self.file.starting_with(*edited(self.head, [*header.edits, *hidden, *edits]))
        return await decode.decode(self.name, blob, header, color_profile=color_profile)

    async def _plain_png(self, header: PngHeader, channels: int) -> Bytes | None:
        """None unless the browser reads it exactly."""
        if not header.is_plain or canvas.is_noisy():
            return None
        way = decode.through_a_frame if header.may_have_alpha else decode.as_opaque
        if header.may_have_alpha and not await decode.keeps_transparency(way):
            return None
        with suppress(OSError), closing(await self._bitmap()) as bitmap:
            return await way(bitmap, lambda found: found.read_upright(self.orientation, channels))
        return None  # we may manage where it fails, and if not, we can tell why

    def _check_rows(self, header: PngHeader, upright: Bytes) -> None:
        """Where the rows run out, WebKit and Firefox leave the rest blank without a word."""
        last = self.orientation.stored(upright)[-1]
        if header.is_interlaced or last.max() == 0 or last[..., :3].min() == 255:
            with naming(self.name):
                png_pixels.check_rows(header)

    async def _whole_picture(self, channels: int, *, color_profile: bool) -> Bytes:
        async def picture_with(ending: list[Edit]) -> Bytes:
            with closing(await self._bitmap(*ending, color_profile=color_profile)) as bitmap:
                return await self._pixels_of(bitmap, channels)

        return await self._whole(picture_with)

    async def _heic(self, channels: int, *, color_profile: bool) -> Bytes:
        if not (url := site.url_of("heic")):
            with suppress(OSError):  # Safari has a decoder
                return await self._whole_picture(channels, color_profile=color_profile)
            raise OSError(
                f"cannot decode {self.name}: it is HEIC, which this browser did not read. "
                "To read it in any browser, add --heic to `pixlift build` or `pixlift serve`"
            )
        content = await self.file.content()
        if not (color_profile and self.header.profile):
            return await heic.decode(self.name, content, url, channels)
        # A browser converts only the colours of a file, so it gets the picture as a PNG.
        rgba = await heic.decode(self.name, content, url, 4)
        tagged = await self.of(png_writer.encode(rgba[..., :3], self.header.profile))
        rgba[..., :3] = await tagged.read(3, rgba.dtype, color_profile=True, background=None)
        return np.ascontiguousarray(rgba[..., :channels])

    async def _pixels_of(self, bitmap: Any, channels: int) -> Bytes:
        def upright(pixels: Source) -> Bytes:
            return pixels.read_upright(self.orientation, channels)

        check_limit(self.name, (bitmap.height, bitmap.width, 4), 1)
        if not self.header.may_have_alpha:
            return await decode.as_opaque(bitmap, upright)
        for way in (decode.through_a_frame, decode.through_webgl):
            found = await way(bitmap, upright) if await decode.keeps_transparency(way) else None
            if found is not None:
                return found
        rgba = decode.drawn(bitmap).read(4)
        # Over a background, that rounding is lost in the next.
        if not (self.has_background or kernels.is_opaque(rgba=rgba)):
            warn(
                f"{self.name} has transparency, and this browser rounds the colours there. "
                "A PNG with color_profile=False is exact"
            )
        return upright(HeldPixels(rgba))
