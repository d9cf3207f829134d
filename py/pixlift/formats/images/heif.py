"""The boxes of an AVIF or a HEIC file, which are both HEIF."""

import math
import struct
from collections.abc import Iterator

from pixlift.formats.images.headers import Header, TruncatedError

_VERSION_AND_FLAGS = 4
_NEEDED = (b"meta", b"moov", b"mdat")
# These items are made of others, on a canvas whose size follows so many bytes of their data.
_CANVAS_PLACES = {b"grid": 4, b"iovl": 10}


def _boxes(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each one's name and body. Phones put data of their own after the last."""
    at = 0
    while at + 8 <= len(content):
        (length, kind), body = struct.unpack_from(">I4s", content, at), at + 8
        if length == 1:
            (length,), body = struct.unpack_from(">Q", content, body), body + 8
        stop = at + length if length else len(content)
        if not body <= stop <= len(content):
            if kind in _NEEDED:
                raise TruncatedError
            return
        yield kind, content[body:stop]
        at = stop


def _inside(content: memoryview, *path: bytes) -> Iterator[memoryview]:
    """The body of each box that these names lead to."""
    for kind, body in _boxes(content):
        if kind == path[0]:
            yield from _inside(body, *path[1:]) if path[1:] else [body]


class _Numbers:
    """Reads one big-endian number after another."""

    def __init__(self, content: memoryview) -> None:
        self._content, self._at = content, 0

    def take(self, length: int) -> int:
        self._at += length
        if self._at > len(self._content):
            raise ValueError("a box is too short")
        return int.from_bytes(self._content[self._at - length : self._at])


def _item_kinds(meta: memoryview) -> Iterator[tuple[int, bytes]]:
    for listing in _inside(meta, b"iinf"):
        is_long = _Numbers(listing).take(1) > 0
        for entry in _inside(listing[_VERSION_AND_FLAGS + (4 if is_long else 2) :], b"infe"):
            version = _Numbers(entry).take(1)
            if version >= 2:
                yield struct.unpack_from(">4xI2x4s" if version > 2 else ">4xH2x4s", entry)


def _item_starts(file: memoryview, meta: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each item's number, and the first extent of its data."""
    within_meta = next(_inside(meta, b"idat"), file[:0])
    for listing in _inside(meta, b"iloc"):
        take = _Numbers(listing).take
        version = take(_VERSION_AND_FLAGS) >> 24
        (offset_bytes, length_bytes), (base_bytes, index_bytes) = (
            divmod(take(1), 16) for _ in "12"
        )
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


def _canvas_sizes(file: memoryview, meta: memoryview) -> Iterator[tuple[int, ...]]:
    places = {
        item: _CANVAS_PLACES[kind] for item, kind in _item_kinds(meta) if kind in _CANVAS_PLACES
    }
    for item, content in _item_starts(file, meta) if places else ():
        if item in places:
            is_long = _Numbers(content).take(2) & 1
            yield struct.unpack_from(">II" if is_long else ">HH", content, places[item])


def read_header(data: bytes, kind: str) -> Header:
    """Its size is the largest that any of its pictures, canvases or tracks has."""
    file, header = memoryview(data), Header(kind)
    sizes: list[tuple[int, ...]] = []  # each is a width and a height
    for box in _inside(file, b"meta"):
        meta = box[_VERSION_AND_FLAGS:]
        sizes += [
            struct.unpack_from(">4xII", one) for one in _inside(meta, b"iprp", b"ipco", b"ispe")
        ]
        sizes += _canvas_sizes(file, meta)
        for colours in _inside(meta, b"iprp", b"ipco", b"colr"):
            if bytes(colours[20:24]) == b"RGB ":  # the picture's comes before any gain map's
                header.profile = header.profile or bytes(colours[4:])
    sizes += [
        struct.unpack(">H2xH2x", one[-8:]) for one in _inside(file, b"moov", b"trak", b"tkhd")
    ]
    if not sizes:
        raise ValueError("it does not say how large its picture is")
    width, height = max(sizes, key=math.prod)
    header.size = height, width
    return header
