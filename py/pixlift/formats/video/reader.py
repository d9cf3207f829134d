"""A video file's frames, from all of its recordings, and the words for what goes wrong."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, closing
from typing import Generic, NamedTuple

from pixlift.core.errors import UnsupportedError
from pixlift.formats.video import matroska, mp4
from pixlift.formats.video.container import Container, Read
from pixlift.formats.video.decoding import Decoding, Host, Picture, Selection
from pixlift.formats.video.errors import CutShortError, DamageError, NoVideoError
from pixlift.formats.video.timeline import Packet, Timeline

_CONVERT = "To convert it: ffmpeg -i INPUT -c:v libx264 -pix_fmt yuv420p converted.mp4"


class Shown(NamedTuple, Generic[Picture]):
    packet: Packet
    picture: Picture
    alpha: Picture | None  # a picture whose luma is the alpha


class Reader(ExitStack, Generic[Picture]):
    """Closing it takes no await, so that also happens when a loop that was left is collected."""

    def __init__(
        self,
        name: str,
        size: int,
        read: Read,
        open_host: Callable[[Container], Awaitable[Host[Picture]]],
    ) -> None:
        super().__init__()
        self._hosts = ExitStack()  # of the current recording
        self._name, self._size, self._read, self._open_host = name, size, read, open_host
        self._index, self._time = 0, 0.0  # at which the current recording begins
        self._decoding: Decoding[Picture] | None = None

    async def frames(self, selection: Selection) -> AsyncIterator[Shown[Picture]]:
        self.enter_context(self._hosts)
        try:
            start: int | None = 0
            while start is not None:
                container = await self._container(start)
                timeline, self._decoding = await self._open(container, selection)
                alpha = None
                if container.has_alpha:
                    every_frame = Selection(selection.start, selection.stop, 1)
                    alpha = aiter((await self._open(container, every_frame, of_alpha=True))[1])
                async for packet, picture in self._decoding:
                    matte = await _of(packet, alpha) if alpha and packet.has_alpha else None
                    yield Shown(packet, picture, matte)
                if self._decoding.has_stopped:
                    return
                self._hosts.close()
                self._index, self._time = timeline.next_index, timeline.end_time
                self._decoding, start = None, await container.next_recording()
            if not self._index:
                raise ValueError(f"{self._name} has no frame that can be shown")
        except (DamageError, UnsupportedError, NoVideoError) as error:
            raise ValueError(f"{self._name} {self._words_for(error)}") from None

    async def _container(self, start: int) -> Container:
        head = await self._read(start, start + 8)
        container: Container
        if head[4:] in mp4.FIRST_BOXES:
            container = mp4.Mp4(self._read, start, self._size)
        elif head.startswith(matroska.SIGNATURE):
            container = matroska.Matroska(self._read, start, self._size)
        else:
            found = f"starts with {head!r}" if head else "is empty"
            raise UnsupportedError(f"is not an MP4, MOV or WebM file: it {found}")
        await container.read_header()
        return container

    async def _open(
        self, container: Container, selection: Selection, *, of_alpha: bool = False
    ) -> tuple[Timeline, Decoding[Picture]]:
        try:
            host = self._hosts.enter_context(closing(await self._open_host(container)))
        except DamageError:
            await container.check_length()
            raise
        timeline = Timeline(container, host.demux, self._index, self._time, of_alpha=of_alpha)
        return timeline, Decoding(host, timeline, selection)

    def _words_for(self, error: Exception) -> str:
        index = self._decoding.index if self._decoding else self._index
        if isinstance(error, NoVideoError):
            return "has no video track"
        if isinstance(error, UnsupportedError):
            return f"{error}. {_CONVERT}"
        if isinstance(error, CutShortError):
            return f"ends early, after {index} frames: {error}"
        return f"is damaged at or after frame {index}: {error}"


async def _of(packet: Packet, frames: AsyncIterator[tuple[Packet, Picture]]) -> Picture:
    async for other, picture in frames:
        if other.number == packet.number:
            return picture
    raise DamageError("the transparency of a frame cannot be decoded")
