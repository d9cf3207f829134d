"""Decoding image files through Pillow, to the bytes that a browser gives."""

import io
import struct
import zlib
from typing import Any, Self

import numpy as np

from pixlift.arguments.arrays import Array
from pixlift.codecs.formats import read_header
from pixlift.codecs.headers import Edit, edited
from pixlift.codecs.png import PngHeader
from pixlift.codecs.reading import EVERY_BROWSERS, ImageFile, undecodable
from pixlift.desktop import profiles
from pixlift.desktop.extra import library
from pixlift.desktop.files import open_file
from pixlift.limits import check_limit

# Pillow reads many more, which would pass an app's tests and then fail for its visitors.
_FORMATS = (*EVERY_BROWSERS, "AVIF")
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
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name, read_header(name, data))
        self._data = data

    @classmethod
    def of(cls, file: Any) -> Self:
        _pillow()  # first, so that the lack of it does not depend on the file
        name, content = open_file("file", file)
        with content:
            check_limit("file", (content.seek(0, io.SEEK_END),), 1)
            content.seek(0)
            return cls(name, content.read())

    async def _upright(self, channels: int, dtype: np.dtype[Any], *, color_profile: bool) -> Array:
        header = self.header
        if not isinstance(header, PngHeader):
            endings = [[ending] for ending in header.endings] or [[]]
            stored = self._whole([self._rgba(end, color_profile=color_profile) for end in endings])
            return self.turn.upright(stored)[..., :channels].copy()
        # Pillow has no 16-bit colour, and lets rows be missing. So it only undoes the filters.
        if color_profile and header.profile_edits:
            rgba = self._our_png(header, 4, dtype, _unfilter)
            rgba[..., :3] = profiles.png_in_srgb(self.name, header, rgba[..., :3])
            return np.ascontiguousarray(rgba[..., :channels])
        pixels = self._our_png(header, channels, dtype, _unfilter)
        self._warn_if_scaled(header, dtype)
        return pixels

    def _rgba(self, ending: list[Edit], *, color_profile: bool) -> Array:
        pillow, kind = _pillow(), self.header.format
        if kind == "SVG":
            raise OSError(f"cannot decode {self.name}: it is SVG, which only a page can draw")
        if kind not in _FORMATS:
            raise undecodable(self.name, kind, "pixlift")
        head, rest = edited(self._data, [*self.header.edits, *ending])
        pillow.init()
        if kind.upper() not in pillow.OPEN:  # AVIF, before Pillow 11.3
            raise undecodable(self.name, kind, "this Pillow")
        # Image.open has a lower size limit than ours, and warns of a JPEG's other pictures.
        jpeg = _pillow("JpegImagePlugin").JpegImageFile
        start = jpeg if kind == "JPEG" else pillow.OPEN[kind.upper()][0]
        try:
            image = start(io.BytesIO(head + self._data[rest:]))
        except (*_DAMAGE, pillow.DecompressionBombError) as error:
            raise undecodable(self.name, kind, "Pillow") from error
        check_limit(self.name, (image.height, image.width, 4), 1)
        try:
            image.load()
            if kind == "AVIF":  # whose turn Pillow gives as EXIF
                _pillow("ImageOps").exif_transpose(image, in_place=True)
        except _DAMAGE as error:
            raise undecodable(self.name, kind, "Pillow") from error
        rgba = np.array(image.convert("RGBA"))
        if color_profile and (profile := image.info.get("icc_profile")):
            rgba[..., :3] = profiles.in_srgb(image, profile)
        return rgba
