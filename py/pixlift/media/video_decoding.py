"""Decoding the wanted frames of a recording, and checking that each is the one that it seems."""

import math
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from pixlift.core import Source, UnsupportedError, check_limit
from pixlift.formats.video.bitstream import Kind
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.timeline import Packet, Timeline
from pixlift.host.video_file import Track

# Frames that have come and are not given yet, by rank. One that is not wanted may have no picture.
_Arrived = list[tuple[int, Source | None]]

# A decoder gets times of our own, in microseconds, which tell its frames apart as a file's may not.
_STEP = 40_000
_MOST_OUT_OF_ORDER = 16
# Packets wait until it is known whether a later key frame will do. Past this, they are decoded.
_MOST_HELD_BYTES = 64 << 20
_PACKET_BYTES = 400  # beside its data


@dataclass
class Selection:
    start: float
    stop: float
    every: int
    count: int = 0  # of the frames so far from `start` on

    def has_begun_at(self, packet: Packet) -> bool:
        return packet.time is not None and packet.time >= self.start

    def has_ended_at(self, packet: Packet) -> bool:
        return packet.time is not None and packet.time >= self.stop

    def wants(self, packet: Packet) -> bool:
        """If it is the next to be shown."""
        return self.has_begun_at(packet) and self.count % self.every == 0


def _stamp(packet: Packet) -> int:
    if packet.rank is None:  # between two frames
        return (packet.earlier + 1) * _STEP - _STEP // 2 + packet.number % (_STEP // 4)
    return (packet.rank + 1) * _STEP


def _first_rank(key: Packet) -> int:
    """Of the frames that decoding gives from this key frame on."""
    return key.rank if key.kind == Kind.OPEN and key.rank is not None else key.earlier


async def _needed(timeline: Timeline, selection: Selection) -> AsyncIterator[Packet]:
    """The packets to decode: those from the last key frame that the first wanted frame allows."""
    held: deque[Packet] = deque()
    held_bytes, first_rank = 0, None
    async for packet in timeline:
        if not packet.data:
            continue
        if first_rank is not None:
            if packet.rank is None or packet.rank >= first_rank:
                yield packet
            continue
        is_early = packet.time is not None and packet.time <= selection.start
        if packet.kind == Kind.CLOSED or (packet.kind == Kind.OPEN and is_early):
            held, held_bytes = deque(), 0
        if not held or packet.rank is None or packet.rank >= _first_rank(held[0]):
            held.append(packet)
            held_bytes += len(packet.data) + _PACKET_BYTES
        if selection.has_begun_at(packet) or held_bytes > _MOST_HELD_BYTES:
            first_rank = _first_rank(held[0])
            while held:
                yield held.popleft()


class Decoding:
    """Each wanted frame, with the packet that has its index and its time.

    Some decoders drop a damaged frame without a word, so none is given until all before it came.
    """

    def __init__(self, track: Track, timeline: Timeline, selection: Selection) -> None:
        self._track, self._timeline, self._selection = track, timeline, selection
        self.has_stopped = False  # by the selection's stop
        self.index = timeline.next_index  # of the frame that is being waited for
        self._sent: dict[int, Packet] = {}  # by rank, until they have been given
        self._rank = 0  # of the frame that is being waited for
        self._times_reorder = False  # whether any has been out of the order of decoding

    async def __aiter__(self) -> AsyncIterator[tuple[Packet, Source]]:
        self._packets = _needed(self._timeline, self._selection)
        self._next = await anext(self._packets, None)
        while key := self._next:
            check_limit("a frame", (*key.setup.size, 4), 1)
            await self._track.start(key.setup, key.kind)
            self._rank, self._is_flushed = _first_rank(key), False
            self.index = max(self.index, key.index - ((key.rank or 0) - self._rank))
            try:
                async for packet, picture in self._frames(key):
                    if self._selection.has_ended_at(packet):
                        self.has_stopped = packet.time != math.inf
                        return
                    if picture is not None and self._selection.wants(packet):
                        yield packet, picture
                    self._selection.count += self._selection.has_begun_at(packet)
                    self.index = packet.index + (packet.time is not None)
            except DamageError as error:
                raise self._cause(error, key) from None
        self.index = self._timeline.next_index
        if self._timeline.damage:
            raise self._timeline.damage

    def _cause(self, error: DamageError, key: Packet) -> Exception:
        """A decoder's failure does not always mean damage."""
        decoder, codec = self._track.decoder_name, key.setup.description.codec
        if key.kind == Kind.RECOVERY and self._rank <= _MOST_OUT_OF_ORDER:
            return UnsupportedError(
                f"was cut from a longer video at a frame where {decoder} cannot start"
            )
        if self._rank == 0:
            return UnsupportedError(
                f"has {codec} of a kind that {decoder} cannot decode, unless it is damaged: {error}"
            )
        return error

    async def _frames(self, key: Packet) -> AsyncIterator[tuple[Packet, Source | None]]:
        """Those of one decoder, in order."""
        arrived: _Arrived = []
        await self._send(1, key)
        while True:
            awaited = self._sent.get(self._rank)
            if awaited and self._selection.has_ended_at(awaited):
                yield awaited, None
            is_unwanted = awaited and not arrived and not self._selection.wants(awaited)
            unwanted = _stamp(awaited) if awaited and is_unwanted else None
            received = await self._track.receive(unwanted)
            if received is None or len(arrived) > _MOST_OUT_OF_ORDER:
                break
            steps, between = divmod(received.stamp or 1, _STEP)
            if not between:
                picture = None if received.stamp == unwanted else self._track.picture()
                arrived.append((self._claim(steps - 1, arrived, key), picture))
            await self._send(received.room, key)
            if arrived and max(rank for rank, _ in arrived) < self._rank + len(arrived):
                for frame in self._in_order(arrived):
                    yield frame
                arrived.clear()
        if self._sent:
            raise DamageError("the decoder left out a frame")

    def _claim(self, rank: int, arrived: _Arrived, key: Packet) -> int:
        """The rank of a frame that has just come, which is that of its stamp if that is free."""
        free = self._sent.keys() - dict(arrived).keys()
        if rank in free:
            return rank
        if free and key.setup.may_reorder and not self._times_reorder:
            return min(free)  # WebKitGTK repeats a stamp, rather than let them run backwards
        raise UnsupportedError("has several frames in one packet")

    def _in_order(self, arrived: _Arrived) -> list[tuple[Packet, Source | None]]:
        """A run of frames with no gap, which may have come in another order than their times.

        If the file's times show its reordering, the decoder ignored that, as Safari's may.
        If they do not, the file lost it, as one made from a raw stream does.
        """
        if self._times_reorder:
            arrived = sorted(arrived, key=lambda frame: frame[0])
        first, self._rank = self._rank, self._rank + len(arrived)
        return [(self._sent.pop(rank), picture) for rank, (_, picture) in enumerate(arrived, first)]

    async def _send(self, count: int, key: Packet) -> None:
        """Up to the key frame that needs another decoder."""
        for _ in range(0 if self._is_flushed else count):
            packet = self._next
            if packet is None or (packet.kind != Kind.DELTA and packet.setup != key.setup):
                self._is_flushed = True
                self._track.flush()
                return
            if packet.rank is not None:
                self._sent[packet.rank] = packet
                self._times_reorder |= packet.rank != packet.earlier
            self._track.send(packet.data, _stamp(packet), is_key=packet.kind != Kind.DELTA)
            self._next = await anext(self._packets, None)
