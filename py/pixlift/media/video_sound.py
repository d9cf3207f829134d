"""Which packets of a file's sound go into a new video, and when each is heard."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from pixlift.core import UnsupportedError
from pixlift.formats.video.container import Container
from pixlift.formats.video.errors import DamageError
from pixlift.host.video_file import Sound, VideoFile, VideoOutput

# A decoder needs so many seconds of what came before, in order to give the right sound.
_PRE_ROLL = 0.08
# No packet is longer. Where the next comes later than that, the sound has a gap.
_LONGEST_PACKET = 0.25


class _Edit(NamedTuple):
    """The packets from the second `first` to the second `stop` are heard `shift` later."""

    first: float
    stop: float
    shift: float


class _Packet(NamedTuple):
    data: bytes
    time: float
    stop: float


class _Recording:
    """The packets that its edits let one hear, at the times of read_video's frames."""

    def __init__(self, sound: Sound, edits: Sequence[_Edit]) -> None:
        self.sound, self._edits = sound, deque(edits)
        self._held: tuple[bytes, float] | None = None
        self._duration = 0.02

    async def _stored(self) -> _Packet | None:
        """Each lasts until the next, as Matroska does not say."""
        while True:
            following, held = await self.sound.demux(), self._held
            self._held = following and (following.data, following.tick / 1e6)
            if held:
                data, time = held
                if self._held and 0 < self._held[1] - time <= _LONGEST_PACKET:
                    self._duration = self._held[1] - time
                return _Packet(data, time, time + self._duration)
            if not following:
                return None

    async def next(self) -> _Packet | None:
        while packet := await self._stored():
            while self._edits and packet.time >= self._edits[0].stop:
                self._edits.popleft()
            if not self._edits:
                break
            first, stop, shift = self._edits[0]
            if packet.stop > first - _PRE_ROLL:
                stop = min(packet.stop, stop) if len(self._edits) == 1 else packet.stop
                return _Packet(packet.data, packet.time + shift, stop + shift)
        return None


def _edits(container: Container, start: float) -> list[_Edit]:
    edits, timescale = container.sound_edits()
    if any(edit.speed != 1 for edit in edits):
        raise UnsupportedError("plays its sound at another speed, at which it cannot be copied")
    return [
        _Edit(e.first / timescale, e.stop / timescale, start + (e.delay - e.first) / timescale)
        for e in edits
    ]


class Soundtrack:
    """The sound of a file's recordings, one after another. It is copied as the frames come."""

    shift = 0.0  # how much later all of it is heard in the new video

    def __init__(self, file: VideoFile) -> None:
        self._name, self._file = file.name, file
        self._recordings: deque[_Recording] = deque()
        self._next: _Packet | None = None
        self._reached = -math.inf  # where the last packet that was copied ends

    async def add(self, container: Container, start: float, codecs: Sequence[str]) -> None:
        edits = _edits(container, start)
        self._recordings.append(_Recording(await self._file.open_sound(container, codecs), edits))
        if self._recordings[-1].sound.coding != self._recordings[0].sound.coding:
            raise UnsupportedError("holds recordings whose sound is coded in different ways")

    @property
    def sound(self) -> Sound | None:
        return self._recordings[0].sound if self._recordings else None

    async def copy(
        self, output: VideoOutput, span: tuple[float, float], earliest: float, *, is_last: bool
    ) -> None:
        """What is left of the sound in that span of the new video, and is not before `earliest`."""
        start, stop = span
        while packet := await self._peek():
            time, end = packet.time + self.shift, packet.stop + self.shift
            if (time if is_last else end) >= stop - 1e-4:
                return
            # At a cut, a packet is left out if most of its time is taken, so errors do not add up.
            is_free = (time + end) / 2 > self._reached
            if end > start - _PRE_ROLL and time >= earliest and is_free:
                output.add_sound(packet.data, time, min(end, stop) - time)
                self._reached = end
            self._next = None

    async def _peek(self) -> _Packet | None:
        while self._recordings and not self._next:
            try:
                self._next = await self._recordings[0].next()
            except DamageError as error:
                raise ValueError(f"{self._name} has damaged sound: {error}") from None
            if not self._next:
                self._recordings.popleft().sound.close()
        return self._next

    def close(self) -> None:
        while self._recordings:
            self._recordings.pop().sound.close()
