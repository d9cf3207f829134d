"""Which packets of a recording show a frame, in what order, and when."""

import heapq
import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from pixlift.core import Colour
from pixlift.formats.video.av1 import Av1
from pixlift.formats.video.bitstream import Bitstream, Kind, Setup
from pixlift.formats.video.container import Container, SampleDescription
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.h264 import H264
from pixlift.formats.video.hevc import Hevc
from pixlift.formats.video.vpx import Vp8, Vp9

BITSTREAMS: dict[str, type[Bitstream]] = {
    "H.264": H264,
    "HEVC": Hevc,
    "VP8": Vp8,
    "VP9": Vp9,
    "AV1": Av1,
}
# By how many places the order of decoding may differ from that of showing.
_LOOKAHEAD = 32


class Demuxed(NamedTuple):
    """A packet as the file stores it, with no edit list applied."""

    tick: int
    is_key: bool
    data: bytes
    alpha: bytes  # a packet of a second video, whose luma is this frame's alpha


@dataclass
class Packet:
    number: int  # its place in the file
    tick: int
    data: bytes  # empty if it cannot be decoded, or there is nothing in it to decode
    kind: Kind
    shows: bool  # whether decoding it gives a frame. An edit list may yet hide that
    setup: Setup
    has_alpha: bool
    is_doubtful: bool = False  # whether damage may have taken a frame from just before it
    rank: int | None = None  # its place among the frames that decoding gives
    earlier: int = 0  # how many of those the packets before it give
    index: int = 0  # its place among the frames that are shown
    time: float | None = None  # None if it is not shown, and infinite after the last edit


class Timeline:
    """A recording's packets in the order of decoding, each with its place and its time.

    Damage ends them, and is then in `damage`, as the frames before it are still to be given.
    """

    def __init__(
        self,
        container: Container,
        demux: Callable[[], Awaitable[Demuxed | None]],
        first_index: int,
        first_time: float,
        *,
        of_alpha: bool = False,
    ) -> None:
        self.container, self._demux, self._of_alpha = container, demux, of_alpha
        self.next_index, self._first_time, self.end_time = first_index, first_time, first_time
        self.damage: DamageError | None = None
        self._edits = deque(container.edits)
        self._origin: int | None = None  # the tick that is shown where the current edit begins
        self._next_rank = 0
        self._last: Packet | None = None
        self._shortest_step = math.inf
        self._latest_time = first_time

    @property
    def is_trimmed(self) -> bool:
        """Whether a packet so far lies after the last edit."""
        return not self._edits

    def stop_time(self, usual_duration: float) -> float:
        """When the last frame ends. It lasts for the usual seconds if the file does not say."""
        edit = self.container.edits[-1]
        ticks = edit.delay + (edit.stop - edit.first) / edit.speed
        edit_stop = self._first_time + ticks / self.container.timescale
        duration = self.container.last_duration / edit.speed or usual_duration
        return edit_stop if self.is_trimmed else min(self._latest_time + duration, edit_stop)

    async def __aiter__(self) -> AsyncIterator[Packet]:
        window: deque[Packet] = deque()
        unplaced: list[tuple[int, int, int, Packet]] = []
        placed: set[int] = set()
        group = earlier = 0

        def release() -> Packet:
            nonlocal earlier
            packet = window.popleft()
            while packet.number not in placed:
                first = heapq.heappop(unplaced)[-1]
                self._place(first)
                placed.add(first.number)
            placed.remove(packet.number)
            packet.earlier, earlier = earlier, earlier + packet.shows
            return packet

        try:
            async for packet in self._parsed():
                # Times order only frames that may be reordered, as they can jump back at a join.
                group += packet.kind == Kind.CLOSED or not packet.setup.may_reorder
                heapq.heappush(unplaced, (group, packet.tick, packet.number, packet))
                window.append(packet)
                if len(window) > _LOOKAHEAD:
                    yield release()
        except DamageError as error:
            self.damage = error
            # The packets after the one that is shown last fill in the frames before it.
            last = max(unplaced)[-1].number if unplaced else 0
            for packet in window:
                packet.is_doubtful = packet.setup.may_reorder and packet.number >= last
        while window:
            yield release()

    async def _stored(self) -> AsyncIterator[tuple[SampleDescription, Demuxed]]:
        """From the demuxer, as many packets as the container lists, and no more."""
        shift = 0
        async for run in self.container.runs():
            for place in range(run.length):
                if (demuxed := await self._demux()) is None:
                    await self.container.check_length()
                    raise DamageError("it lists frames that are not in it")
                if place == 0 and run.first_tick is not None:
                    shift = run.first_tick - demuxed.tick
                yield run.description, demuxed._replace(tick=demuxed.tick + shift)

    async def _parsed(self) -> AsyncIterator[Packet]:
        bitstream: Bitstream | None = None
        setup: Setup | None = None  # of the last key frame
        earliest = math.inf  # a frame before this tick depends on what is not in the file
        number = 0
        async for description, demuxed in self._stored():
            number += 1
            data, tick = demuxed.alpha if self._of_alpha else demuxed.data, demuxed.tick
            if not data:
                continue
            if self._of_alpha:
                description = description._replace(colour=Colour())
            if bitstream is None or bitstream.description != description:
                bitstream = BITSTREAMS.get(description.codec, Bitstream)(description)
            data, kind, shows = bitstream.parse(data, is_key=demuxed.is_key)
            if kind != Kind.DELTA:
                starts_afresh, setup = bitstream.setup != setup, bitstream.setup
                earliest = tick if starts_afresh and kind != Kind.CLOSED else -math.inf
            elif tick < earliest:
                data, shows = b"", False
            yield Packet(number, tick, data, kind, shows, bitstream.setup, bool(demuxed.alpha))

    def _place(self, packet: Packet) -> None:
        """Packets come here in the order of showing."""
        time = self._time_of(packet.tick)
        if not packet.shows:
            return
        packet.rank, self._next_rank = self._next_rank, self._next_rank + 1
        packet.index = self.next_index
        step = packet.tick - self._last.tick if self._last else 0
        if packet.is_doubtful and self._last and not step < 1.5 * self._shortest_step < math.inf:
            return  # a frame is missing here, so the index of this one is not known
        if step > 0:
            self._shortest_step = min(self._shortest_step, step)
        self._last, packet.time = packet, time
        if time is not None and time < math.inf:
            self.next_index += 1
            self._latest_time = max(self._latest_time, time)
            self.end_time = time + max(step, 1) / self.container.timescale

    def _time_of(self, tick: int) -> float | None:
        """As in FFmpeg, an edit shows the frames that begin within it."""
        while self._edits and tick >= self._edits[0].stop:
            self._edits.popleft()
            self._origin = None
        if not self._edits:
            return math.inf
        edit = self._edits[0]
        if tick < edit.first:
            return None
        if self._origin is None:
            self._origin = tick if edit.snaps else edit.first
        ticks = edit.delay + (tick - self._origin) / edit.speed
        return self._first_time + ticks / self.container.timescale
