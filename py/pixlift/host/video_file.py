"""What a host gives for a video: a file's bytes, a demuxer, a decoder, an encoder and a muxer.

Their libraries differ in what they do with edit lists, hidden frames, colours and damage. So they
only pass packets and pictures along, and the count, index, time and colour of frames are decided
by the same code on every host.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from pixlift.core import Bytes, Source
from pixlift.formats.video.bitstream import Kind, Setup
from pixlift.formats.video.container import Container
from pixlift.formats.video.timeline import Demuxed


class Received(NamedTuple):
    room: int  # for how many more packets the decoder asks
    stamp: int | None = None  # of a frame that it has given


class Track(Protocol):
    """A demuxer and a decoder for the video of one recording."""

    decoder_name: str

    async def demux(self) -> Demuxed | None:
        """The next packet that is not empty, unless the rest cannot be had."""

    async def start(self, setup: Setup, kind: Kind) -> None:
        """Start decoding afresh, at a key frame of this kind."""

    def send(self, data: bytes, stamp: int, *, is_key: bool) -> None: ...

    def flush(self) -> None:
        """No packet follows, until the next start."""

    async def receive(self, unwanted: int | None) -> Received | None:
        """None once all is flushed. Nobody will ask for a picture with the `unwanted` stamp."""

    def picture(self) -> Source:
        """The frame that was last received, upright, to keep."""

    def close(self) -> None: ...


class Sound(Protocol):
    """The packets of a recording's sound track. Their ticks are microseconds."""

    coding: object  # if two have the same, their packets can go into one track

    async def demux(self) -> Demuxed | None:
        """With no edit list applied."""

    def close(self) -> None: ...


class VideoFile(Protocol):
    name: str  # to use in messages
    size: int

    async def read(self, start: int, stop: int) -> bytes: ...

    async def open_track(self, container: Container) -> Track: ...

    async def open_sound(self, container: Container, codecs: Sequence[str]) -> Sound:
        """As it is stored if its codec is one of these, and otherwise converted to one."""

    def close(self) -> None: ...


class Encoding(NamedTuple):
    size: tuple[int, int]  # both sides are even
    pixel_aspect: Fraction
    quality: int  # 1 to 100
    matrix: int  # of the planes, which have limited range


class VideoOutput(Protocol):
    """An encoder and a muxer. Nobody sees the file until it is finished. Times are in seconds."""

    maker: str  # to use in messages

    async def can_encode(self, codec: str, encoding: Encoding) -> bool: ...

    async def start(self, codec: str, encoding: Encoding, fps: float, sound: Sound | None) -> None:
        """`fps` is a guess, on which no frame's time depends."""

    def add_sound(self, data: bytes, time: float, duration: float) -> None: ...

    async def add_frame(self, planes: Sequence[Bytes], time: float, duration: float) -> None:
        """Contiguous Y, U and V, in 4:2:0. It waits while the encoder is behind."""

    async def finish(self) -> Any:
        """The file."""

    def close(self) -> None:
        """Discard it, unless it is finished."""
