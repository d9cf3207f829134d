"""The headers of a BMP, and of an ICO, whose pictures are BMPs or PNGs."""

import struct
from typing import NamedTuple

from pixlift.formats.images import png
from pixlift.formats.images.headers import Edit, Header

_OLDEST_HEADER = 12
_RUNS, _OTHER_FILES = (1, 2), (4, 5)
# A run is 255 pixels in two bytes. A file may also skip pixels, of which we allow so many.
_MOST_PIXELS_IN_A_BYTE, _MOST_SKIPPED = 128, 1 << 22
_ENTRY = struct.Struct("<BB4xH4xI")


class _Entry(NamedTuple):
    """One picture in an icon's directory, where a side of 0 stands for 256."""

    width: int
    height: int
    depth: int
    start: int

    def rank(self) -> tuple[int, int]:
        return (self.width or 256) * (self.height or 256), self.depth


def _bitmap(data: bytes, start: int, *, has_mask: bool = False) -> Header:
    """`least_bytes` is of its pixels alone. A mask counts as the lower half of the height."""
    if struct.unpack_from("<I", data, start)[0] == _OLDEST_HEADER:
        width, height, depth, coding = *struct.unpack_from("<HH2xH", data, start + 4), 0
    else:
        width, height, depth, coding = struct.unpack_from("<Ii2xHI", data, start + 4)
    if coding in _OTHER_FILES:
        raise ValueError("it holds a file of another format")
    height = abs(height) >> has_mask
    if coding in _RUNS:
        least = (height * width - _MOST_SKIPPED) // _MOST_PIXELS_IN_A_BYTE
    else:  # the last row may lack its padding
        least = (height - 1) * 4 * ((width * depth + 31) // 32) + (width * depth + 7) // 8
    return Header("BMP", (height, width), least_bytes=max(least, 0))


def read_header(data: bytes) -> Header:
    header = _bitmap(data, 14)
    header.least_bytes += struct.unpack_from("<I", data, 10)[0]
    return header


def read_icon_header(data: bytes) -> Header:
    """Decoders get a directory of the best picture alone, which is the one that is checked."""
    places = range(6, 6 + _ENTRY.size * struct.unpack_from("<H", data, 4)[0], _ENTRY.size)
    entries = {place: _Entry(*_ENTRY.unpack_from(data, place)) for place in places}
    if not entries:
        raise ValueError("it has no picture")
    place, best = max(entries.items(), key=lambda item: item[1].rank())
    if data.startswith(png.SIGNATURE, best.start):
        picture: Header = png.read_header(data[best.start :])
    else:
        picture = _bitmap(data, best.start, has_mask=True)
    directory = Edit(4, 6 + _ENTRY.size, b"\1\0" + data[place : place + _ENTRY.size])
    least = best.start + picture.least_bytes
    return Header("ICO", picture.size, least_bytes=least, edits=[directory])
