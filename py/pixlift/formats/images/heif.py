"""The boxes of an AVIF or a HEIC file, which are both HEIF."""

import math
import struct
from collections.abc import Iterator

from pixlift.formats.boxes import Box
from pixlift.formats.images.headers import Header, TruncatedError

_VERSION_AND_FLAGS = 4
_NEEDED = (b"meta", b"moov", b"mdat")
# These items are made of others, on a canvas whose size follows so many bytes of their data.
_CANVAS_PLACES = {b"grid": 4, b"iovl": 10}


class _Numbers:
    """Reads one big-endian number after another."""

    def __init__(self, content: memoryview) -> None:
        self._content, self._at = content, 0

    def take(self, length: int) -> int:
        self._at += length
        if self._at > len(self._content):
            raise ValueError("a box is too short")
        return int.from_bytes(self._content[self._at - length : self._at])


def _item_kinds(meta: Box) -> Iterator[tuple[int, bytes]]:
    for listing in meta.find(b"iinf"):
        is_long = _Numbers(listing.body).take(1) > 0
        for entry in listing.after(_VERSION_AND_FLAGS + (4 if is_long else 2)).find(b"infe"):
            version = _Numbers(entry.body).take(1)
            if version >= 2:
                yield struct.unpack_from(">4xI2x4s" if version > 2 else ">4xH2x4s", entry.body)


def _item_starts(file: memoryview, meta: Box) -> Iterator[tuple[int, memoryview]]:
    """Each item's number, and the first extent of its data."""
    within_meta = memoryview(meta.content(b"idat"))
    for listing in meta.find(b"iloc"):
        take = _Numbers(listing.body).take
        version = take(_VERSION_AND_FLAGS) >> 24
        offset_bytes, length_bytes = divmod(take(1), 16)
        base_bytes, index_bytes = divmod(take(1), 16)
        number_bytes, index_bytes = 4 if version > 1 else 2, index_bytes if version else 0
        for _ in range(take(number_bytes)):
            item, store = take(number_bytes), within_meta if version and take(2) else file
            take(2)  # which file it is in
            base, extents = take(base_bytes), take(2)
            if extents:
                take(index_bytes)
                start, length = base + take(offset_bytes), take(length_bytes)
                take((extents - 1) * (index_bytes + offset_bytes + length_bytes))
                yield item, store[start : start + length if length else None]


def _canvas_sizes(file: memoryview, meta: Box) -> Iterator[tuple[int, ...]]:
    places = {
        item: _CANVAS_PLACES[kind] for item, kind in _item_kinds(meta) if kind in _CANVAS_PLACES
    }
    for item, content in _item_starts(file, meta) if places else ():
        if item in places:
            is_long = _Numbers(content).take(2) & 1
            yield struct.unpack_from(">II" if is_long else ">HH", content, places[item])


def read_header(data: bytes, kind: str) -> Header:
    """Its size is the largest that any of its pictures, canvases or tracks has."""
    file, header = Box(b"", 0, 0, len(data), memoryview(data)), Header(kind)
    # Phones put data of their own after the last box, which may look like one that is cut short.
    if any(box.kind in _NEEDED and box.stop > len(data) for box in file.children()):
        raise TruncatedError
    tracks = file.find(b"moov", b"trak", b"tkhd")
    sizes = [struct.unpack(">H2xH2x", box.body[-8:]) for box in tracks]  # a width and a height
    for meta in (box.after(_VERSION_AND_FLAGS) for box in file.find(b"meta")):
        extents = meta.find(b"iprp", b"ipco", b"ispe")
        sizes += [struct.unpack_from(">4xII", box.body) for box in extents]
        sizes += _canvas_sizes(file.body, meta)
        for colours in meta.find(b"iprp", b"ipco", b"colr"):
            if colours.content()[20:24] == b"RGB ":  # the picture's comes before any gain map's
                header.profile = header.profile or colours.content()[4:]
    if not sizes:
        raise ValueError("it does not say how large its picture is")
    width, height = max(sizes, key=math.prod)
    header.size = height, width
    return header
