"""Image files through Pillow, decoded to the bytes that a browser gives, and encoded."""

import io
import struct
import zlib
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Array, Orientation, Strips, check_limit, kernels, row_strips
from pixlift.core.arguments.drawing import join_strips
from pixlift.formats.images.detection import read_header
from pixlift.formats.images.headers import Edit, edited
from pixlift.formats.images.png import PngHeader
from pixlift.host.desktop import library, profiles
from pixlift.host.desktop.files import read_file
from pixlift.host.image_file import ImageFile, undecodable

_ORIENTATION = 0x0112
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_DAMAGE = (OSError, SyntaxError, ValueError, RuntimeError, EOFError, LookupError, struct.error)


def _pillow(module: str = "Image") -> Any:
    return library(f"PIL.{module}", "read_image")


def _unfilter(filtered: Array, above: Array, pixel_bytes: int) -> Array:
    """A filter joins only bytes at one place in their pixels, so a deep pixel can go in halves."""
    step = pixel_bytes if pixel_bytes in _MODES else pixel_bytes // 2
    rows = np.vstack([np.pad(above, (1, 0)), filtered])  # the row above, with no filter
    pixels = rows[:, 1:].reshape(len(rows), -1, pixel_bytes)
    mode, size, parts = _MODES[step], (pixels.shape[1], len(rows)), []
    for start in range(0, pixel_bytes, step):
        part = np.hstack([rows[:, :1], pixels[..., start : start + step].reshape(len(rows), -1)])
        parts.append(_pillow().frombytes(mode, size, zlib.compress(part.data, 0), "zip", mode))
    return np.dstack(parts)[1:].reshape(len(filtered), -1)


class PillowFile(ImageFile):
    def __init__(self, file: Any) -> None:
        _pillow()  # first, so that the lack of it does not depend on the file
        name, self._data = read_file("file", file, lambda size: check_limit("file", (size,), 1))
        super().__init__(name, read_header(name, self._data), len(self._data))

    async def _upright(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        header = self.header
        if not isinstance(header, PngHeader):
            return await self._whole(partial(self._picture, channels, color_profile=color_profile))
        # Pillow has no 16-bit colour, and lets rows be missing. So it only undoes the filters.
        if color_profile and header.profile_edits:
            rgba = self._our_png(header, 4, dtype, _unfilter)
            rgba[..., :3] = profiles.png_in_srgb(self.name, header, rgba[..., :3])
            return np.ascontiguousarray(rgba[..., :channels])
        pixels = self._our_png(header, channels, dtype, _unfilter)
        self._warn_if_scaled(header, dtype)
        return pixels

    async def _picture(self, channels: int, ending: list[Edit], *, color_profile: bool) -> Array:
        """It is converted in strips, so that only Pillow's image and the result are held whole."""
        image, orientation = self._decoded(ending), self.orientation
        if self.header.format == "AVIF":  # whose turn Pillow gives as EXIF
            orientation = Orientation.of_exif(image.getexif().get(_ORIENTATION, 1))
        profile = image.info.get("icc_profile") if color_profile else None
        in_srgb = profiles.converter(image.mode, profile) if profile else None
        width, height = image.size
        upright = np.empty((*orientation.size(height, width), channels), np.uint8)
        for top, bottom in row_strips(height, width):
            # `crop` has a lower size limit than ours.
            strip = image.resize((width, bottom - top), _pillow().NEAREST, (0, top, width, bottom))
            rgba = np.array(strip.convert("RGBA"))
            if in_srgb:
                rgba[..., :3] = in_srgb(strip)
            kernels.copy(image=rgba, out=orientation.stored(upright)[top:bottom])
        return upright

    def _decoded(self, ending: list[Edit]) -> Any:
        pillow, kind = _pillow(), self.header.format
        if kind == "SVG":
            raise OSError(f"cannot decode {self.name}: it is SVG, which only a page can draw")
        head, rest = edited(self._data, [*self.header.edits, *ending])
        content = io.BytesIO(b"".join([head, memoryview(self._data)[rest:]]))
        start = self._opener()
        try:
            image = start(content)
        except (*_DAMAGE, pillow.DecompressionBombError) as error:
            raise undecodable(self.name, kind, "Pillow") from error
        check_limit(self.name, (image.height, image.width, 4), 1)
        try:
            image.load()
        except _DAMAGE as error:
            raise undecodable(self.name, kind, "Pillow") from error
        return image

    def _opener(self) -> Any:
        """Image.open has a lower size limit than ours, and warns of a JPEG's other pictures."""
        pillow, kind = _pillow(), self.header.format
        if kind == "HEIC":  # which libheif turns upright
            return library("pillow_heif", "reading HEIC").HeifImageFile
        if kind == "JPEG":
            return _pillow("JpegImagePlugin").JpegImageFile
        pillow.init()
        if kind.upper() not in pillow.OPEN:  # AVIF, in a build without libavif
            raise OSError(f"cannot decode {self.name}: it is {kind}, which this Pillow lacks")
        return pillow.OPEN[kind.upper()][0]


async def encode(strips: Strips, size: tuple[int, int], kind: str, quality: int) -> bytes:
    pillow = library("PIL.Image", f"format={kind!r}")
    image, file = pillow.fromarray(join_strips(strips, size)), io.BytesIO()
    # At the highest quality, browsers keep every colour sample, and make a WebP lossless.
    if kind == "jpeg":
        image = pillow.alpha_composite(pillow.new("RGBA", image.size, "white"), image)
        image.convert("RGB").save(
            file, kind, quality=quality, subsampling="4:4:4" if quality == 100 else "4:2:0"
        )
    else:
        image.save(file, kind, quality=quality, lossless=quality == 100)
    return file.getvalue()
