"""What a container says of its first video track, and that demuxers drop or disagree on."""

import math
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple

from pixlift.core import Colour, Orientation, check_limit
from pixlift.formats.video.errors import CutShortError

Read = Callable[[int, int], Awaitable[bytes]]

_BLOCK_SIZE = 1 << 18


class SampleDescription(NamedTuple):
    """How some of a track's packets are coded."""

    codec: str  # as people call it
    size: tuple[int, int]
    colour: Colour
    config: bytes


class Edit(NamedTuple):
    """A stretch of a track that is shown. All but `speed` are in ticks."""

    delay: int = 0  # when it is shown
    first: int = 0
    stop: float = math.inf
    speed: float = 1.0
    snaps: bool = False  # whether its first frame is shown at `delay`, even if that starts later


class Run(NamedTuple):
    """Packets in a row, none of them empty."""

    description: SampleDescription
    length: int
    first_tick: int | None = None  # where demuxers may shift it


class SoundTrack(NamedTuple):
    """The one that a player would play."""

    place: int  # among the sound tracks
    listed_place: int  # among those that Mediabunny lists, which is not all


class Container(ABC):
    """One recording, which begins `start` bytes into a file. Most files hold only one."""

    demuxer: str  # FFmpeg's name for it
    timescale: float  # ticks in a second
    edits: Sequence[Edit] = (Edit(),)
    orientation: Orientation
    sound: SoundTrack | None = None
    has_alpha = False
    pixel_aspect = 0.0  # a stored pixel's width over its height, or 0 if it does not say
    last_duration = 0.0  # the last frame's seconds once `runs` has ended, or 0 if it does not say
    # Where the names lie of the boxes that we read ourselves, and those that say nothing of video.
    needless_boxes: Sequence[int] = ()
    needless_for_sound: Sequence[int] = ()  # the same, for the sound track

    def __init__(self, read: Read, start: int, file_size: int) -> None:
        self._read, self.start, self._size = read, start, file_size
        self._block_start, self._block = 0, b""
        self._next_start: int | None = None

    @abstractmethod
    async def read_header(self) -> None: ...

    @abstractmethod
    def runs(self) -> AsyncIterator[Run]:
        """All of the track's packets, and a DamageError where the file is broken.

        Demuxers pass over damage in silence, so we count what they should give.
        """

    def sound_edits(self) -> tuple[Sequence[Edit], float]:
        """Those of the sound track, and how many of their ticks are in a second."""
        return (Edit(),), 1

    async def next_recording(self) -> int | None:
        """Where another recording has been appended, once this one has been read."""
        return self._next_start

    async def check_length(self) -> None:  # noqa: B027
        """Raise a CutShortError if that is why a packet is missing, and `runs` cannot tell."""

    async def _bytes(self, start: int, count: int) -> bytes:
        """Fewer at the end. Headers lie close together, and each read of a Blob takes an await."""
        at = start - self._block_start
        if not 0 <= at <= len(self._block) - count:
            at, self._block_start = 0, start
            self._block = await self._read(start, start + max(count, _BLOCK_SIZE))
        return self._block[at : at + count]

    async def _whole(self, start: int, stop: int) -> bytes:
        self._check_within(stop)
        check_limit("a video's header", (stop - start,), 1)
        return await self._bytes(start, stop - start)

    def _check_within(self, stop: int) -> None:
        if stop > self._size:
            raise CutShortError(self._size, stop)
