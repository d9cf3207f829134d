"""What a host gives for reading a video: the file's bytes, a demuxer and a decoder.

Their libraries differ in what they do with edit lists, hidden frames, colours and damage. So they
only pass packets and pictures along, and the count, index, time and colour of frames are decided
by the same code on every host.
"""

from typing import NamedTuple, Protocol

from pixlift.core import Source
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


class VideoFile(Protocol):
    name: str  # to use in messages
    size: int

    async def read(self, start: int, stop: int) -> bytes: ...

    async def open_track(self, container: Container) -> Track: ...

    def close(self) -> None: ...
