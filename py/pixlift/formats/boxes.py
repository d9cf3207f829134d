"""The boxes of the ISO base media file format, of which MP4, MOV, AVIF and HEIC are made."""

import struct
from collections.abc import Iterator
from typing import NamedTuple


class Box(NamedTuple):
    """Its places are counted from the start of the file."""

    kind: bytes
    start: int
    body_start: int
    stop: int  # as its header says, which may be past the end of its parent
    body: memoryview  # as much of it as has been read and lies within its parent

    def after(self, count: int) -> "Box":
        """Without the bytes that come before its children."""
        return self._replace(body_start=self.body_start + count, body=self.body[count:])

    def children(self) -> Iterator["Box"]:
        at, stop = 0, self.body_start + len(self.body)
        while child := box_at(self.body[at:], self.body_start + at, stop):
            yield child
            at = child.stop - self.body_start

    def find(self, *path: bytes) -> list["Box"]:
        found = [self]
        for kind in path:
            found = [child for each in found for child in each.children() if child.kind == kind]
        return found

    def content(self, *path: bytes) -> bytes:
        """The body of the first box at this path, or nothing."""
        return b"".join(box.body for box in self.find(*path)[:1])


def box_at(data: memoryview, start: int, parent_stop: int) -> Box | None:
    """None unless `data`, which lies `start` bytes into the file, begins with a header."""
    size, kind, long_size = struct.unpack(">I4sQ", bytes(data[:16]).ljust(16, b"\xff"))
    size, header_size = (long_size, 16) if size == 1 else (size or parent_stop - start, 8)
    if len(data) < 8 or size < header_size:
        return None
    return Box(kind, start, start + header_size, start + size, data[header_size:size])
