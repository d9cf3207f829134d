"""What a video's container says that demuxers pass over: its edits, and that it is cut short."""

import struct
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, Self

Read = Callable[[int, int], Awaitable[bytes]]

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_EBML, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_BLOCK_SIZE = 1 << 16
_NORMAL_RATE = 1 << 16


class Edit(NamedTuple):
    """The part of an MP4's track that is shown."""

    delay: float  # seconds before it
    skip: int  # the tick of the track at which it begins
    duration: float | None  # seconds, or 0 for all. None in a fragmented file: it only moves times
    position: int  # of its box's name in the file


class _Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    stop: int


class Container:
    """An MP4, MOV, WebM or Matroska file. It also words the errors, for every decoder."""

    def __init__(self, name: str, size: int, read: Read) -> None:
        self.name, self._size, self._read = name, size, read
        self._block_start, self._block = 0, b""
        self.is_mp4 = False
        self.edit: Edit | None = None

    @classmethod
    async def of(cls, name: str, size: int, read: Read) -> Self:
        self = cls(name, size, read)
        head = await self._bytes(0, 8)
        self.is_mp4 = head[4:] in _FIRST_BOXES
        if not (self.is_mp4 or head.startswith(_EBML)):
            found = f"starts with {head!r}" if size else "is empty"
            raise ValueError(f"{name} is not an MP4, MOV or WebM file: it {found}")
        if self.is_mp4:
            try:
                self.edit = await self._find_edit()
            except (struct.error, ZeroDivisionError):
                raise await self.failure("damaged", "its edit list is unreadable", 0) from None
        return self

    async def failure(self, kind: str, detail: str, index: int) -> ValueError:
        """The error for what a decoder met in place of the frame `index`."""
        if kind == "codec":
            return ValueError(f"{self.name} has video in {detail}. 8-bit 4:2:0 H.264 is safest")
        if error := await self.early_end(index):
            return error
        if kind == "no video":
            return ValueError(f"{self.name} has no video track")
        return ValueError(f"{self.name} is damaged at or after frame {index}: {detail}")

    async def early_end(self, count: int) -> ValueError | None:
        promised = await (self._mp4_size() if self.is_mp4 else self._matroska_size())
        if promised <= self._size:
            return None
        return ValueError(
            f"{self.name} ends early, after {count} frames: "
            f"it has {self._size} bytes of at least {promised}"
        )

    async def _bytes(self, start: int, count: int) -> bytes:
        """Headers lie close together, and each read of a Blob takes a turn of the event loop."""
        at = start - self._block_start
        if not 0 <= at <= len(self._block) - count:
            at, self._block_start = 0, start
            self._block = await self._read(start, start + max(count, _BLOCK_SIZE))
        return self._block[at : at + count]

    async def _boxes(self, start: int, stop: int) -> AsyncIterator[_Box]:
        while start + 8 <= min(stop, self._size):
            head = (await self._bytes(start, 16)).ljust(16, b"\xff")
            size, kind, long_size = struct.unpack(">I4sQ", head)
            size, skip = (long_size, 16) if size == 1 else (size or stop - start, 8)
            if size < skip:
                return
            yield _Box(kind, start + skip, start + size)
            start += size

    async def _children(self, box: _Box, *path: bytes) -> list[_Box]:
        found = [box]
        for kind in path:
            found = [b for f in found async for b in self._boxes(f.start, f.stop) if b.kind == kind]
        return found

    async def _content(self, box: _Box, *path: bytes) -> bytes:
        """Of the first box at this path, if there is one."""
        for _, start, stop in await self._children(box, *path):
            return await self._bytes(start, min(stop - start, _BLOCK_SIZE))
        return b""

    async def _find_edit(self) -> Edit | None:
        """Of the first video track."""
        async for movie in self._boxes(0, self._size):
            if movie.kind == b"moov":
                break
        else:
            return None
        if movie.stop > self._size:
            return None
        header = await self._content(movie, b"mvhd")
        (scale,) = struct.unpack_from(">I", header, 20 if header[:1] == b"\1" else 12)
        for track in await self._children(movie, b"trak"):
            if (await self._content(track, b"mdia", b"hdlr"))[8:12] == b"vide":
                for box in await self._children(track, b"edts", b"elst"):
                    edit = self._edit_in(await self._content(box), scale, box.start - 4)
                    is_fragmented = await self._children(movie, b"mvex")
                    return edit._replace(duration=None) if edit and is_fragmented else edit
                break
        return None

    def _edit_in(self, table: bytes, scale: int, position: int) -> Edit | None:
        entry = struct.Struct(">Qqi" if table[:1] == b"\1" else ">Iii")
        delay, edit = 0, None
        for number in range(int.from_bytes(table[4:8])):
            duration, media_time, rate = entry.unpack_from(table, 8 + number * entry.size)
            if media_time == -1:
                delay += duration
            elif edit or rate != _NORMAL_RATE:
                raise ValueError(
                    f"{self.name} has an edit list that joins several parts or changes their "
                    "speed, which is not supported. Encode it again"
                )
            else:
                edit = Edit(delay / scale, media_time, duration / scale, position)
        return edit

    async def _mp4_size(self) -> int:
        """Whatever a phone has appended after the boxes is no part of the video."""
        size = 0
        async for kind, _, stop in self._boxes(0, self._size):
            if kind in (b"moov", b"moof", b"mdat"):
                size = stop if kind != b"moof" else stop + 8  # an mdat has to follow
        return size

    async def _matroska_size(self) -> int:
        """A recorder leaves the sizes of the segment and its clusters unknown: we step inside."""
        at = 0
        while at < self._size:
            head = await self._bytes(at, 12)
            id_length = 9 - head[0].bit_length()
            if id_length > 4:
                break
            if len(head) <= id_length:
                return at + id_length + 1
            length = 9 - head[id_length].bit_length()
            unknown = (1 << 7 * length) - 1
            size = int.from_bytes(head[id_length : id_length + length]) & unknown
            at += id_length + length + (0 if size == unknown else size)
            if head.startswith(_SEGMENT) and size != unknown:
                break
        return at
