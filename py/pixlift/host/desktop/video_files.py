"""A video file's packets and frames on the desktop, from PyAV."""

import asyncio
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from pixlift.core import (
    MOST_BYTES,
    Array,
    Colour,
    HeldPixels,
    Source,
    UnsupportedError,
    check_limit,
)
from pixlift.core.yuv import Planes, pixels_of_planes
from pixlift.formats.video.bitstream import Kind, Setup
from pixlift.formats.video.container import Container
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.timeline import BITSTREAMS, Demuxed
from pixlift.host.desktop import library
from pixlift.host.desktop.files import open_file
from pixlift.host.video_file import Received

_FULL_RANGE = 2
_PLANAR = re.compile(r"(?:yuv[aj]?(420|422|444)p|gray)(?:(\d+)le)?")
_SHIFTS = {"420": (1, 1), "422": (0, 1), "444": (0, 0), None: (1, 1)}
_LIMIT = {"max_pixels": str(MOST_BYTES // 4)}
# Packets and times as the file stores them.
_UNEDITED = {"ignore_editlist": "1"}
_AS_STORED = _UNEDITED | {"fflags": "+noparse+nofillin"}
_ALPHA_ID = (1).to_bytes(8)


class _Tail:
    """A file from `start` on, with a position of its own."""

    def __init__(self, file: BinaryIO, start: int) -> None:
        self._file, self._start, self._at = file, start, 0

    def read(self, size: int = -1) -> bytes:
        self._file.seek(self._start + self._at)
        self._at += len(data := self._file.read(size))
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        end = self._file.seek(0, io.SEEK_END) - self._start
        self._at = max(min((0, self._at, end)[whence] + offset, end), 0)
        return self._at

    def tell(self) -> int:
        return self._at


def _samples(plane: Any, bits: int) -> Array:
    stored = np.frombuffer(plane, np.uint8 if bits == 8 else "<u2")
    return stored.reshape(plane.height, -1)[:, : plane.width, None].copy()


def _planes(frame: Any) -> Planes | None:
    if not (planar := _PLANAR.fullmatch(frame.format.name)):
        return None
    bits = int(planar[2] or 8)
    luma, *others = (_samples(plane, bits) for plane in frame.planes)
    if not others:  # grey
        others = [np.full_like(luma[::2, ::2], 1 << bits - 1)] * 2
    chroma = np.stack(others[:2])[..., 0].transpose(1, 2, 0)
    return Planes(luma, chroma, others[2] if others[2:] else None, _SHIFTS[planar[1]], bits)


def _open(av: Any, file: BinaryIO, container: Container, options: dict[str, str]) -> Any:
    tail, demuxer = _Tail(file, container.start), container.demuxer
    try:
        return av.open(tail, "r", demuxer, options=options | _LIMIT, metadata_errors="replace")
    except av.FFmpegError as error:
        raise DamageError(error.strerror) from None


class DesktopSound:
    _packets: Iterator[Any]
    stream: Any
    coding: object

    def __init__(
        self, av: Any, file: BinaryIO, container: Container, codecs: Sequence[str]
    ) -> None:
        self._av, self._input = av, _open(av, file, container, _UNEDITED)
        streams = dict(enumerate(self._input.streams.audio))
        self.stream = stored = container.sound and streams.get(container.sound.place)
        if stored is None or stored.codec_context is None:
            self.close()
            raise UnsupportedError("has sound that PyAV can neither copy nor convert")
        self._packets = (packet for packet in self._input.demux(stored) if packet.size)
        if stored.codec.canonical_name not in codecs:
            # A stream describes its packets to a muxer only once it has begun to write.
            self._nowhere = av.open(io.BytesIO(), "w", "null")
            encoder = "aac" if "aac" in codecs else "libopus"
            layout = "mono" if stored.channels == 1 else "stereo"
            self.stream = self._nowhere.add_stream(encoder, 48_000, layout=layout)
            self._nowhere.start_encoding()
            self._packets = self._converted(stored)
        coder = self.stream.codec_context
        self.coding = coder.name, coder.sample_rate, coder.channels, coder.extradata

    def _converted(self, stored: Any) -> Iterator[Any]:
        for frame in self._input.decode(stored):
            yield from self.stream.encode(frame)
        yield from self.stream.encode()

    async def demux(self) -> Demuxed | None:
        try:
            packet = next((each for each in self._packets if each.pts is not None), None)
        except self._av.FFmpegError as error:
            raise DamageError(error.strerror) from None
        if packet is None:
            return None
        return Demuxed(round(packet.pts * packet.time_base * 10**6), True, bytes(packet), b"")

    def close(self) -> None:
        self._input.close()


class _Track:
    decoder_name = "PyAV"

    def __init__(self, av: Any, file: BinaryIO, container: Container) -> None:
        self._av, self._orientation = av, container.orientation
        self._input = _open(av, file, container, _AS_STORED)
        cover = av.stream.Disposition.attached_pic
        self._stream = next(
            (s for s in self._input.streams.video if not s.disposition & cover), None
        )
        if self._stream is None:
            self.close()
            raise DamageError("its video track is unreadable")
        for other in self._input.streams:
            if other is not self._stream:
                other.discard = av.stream.Discard.all
        self._packets = self._input.demux(self._stream)
        self._decoder = self._stream.codec_context
        self._unsent: deque[Any] = deque()  # None flushes
        self._frames: deque[Any] = deque()

    async def demux(self) -> Demuxed | None:
        await asyncio.sleep(0)  # so that other tasks run, and this one can be cancelled
        try:
            packet = next((each for each in self._packets if each.size), None)
        except self._av.FFmpegError:
            return None
        if packet is None or packet.is_corrupt:
            return None
        additional = bytes(packet.get_sidedata("matroska_block_additional"))
        alpha = additional[8:] if additional.startswith(_ALPHA_ID) else b""
        tick = -1 if packet.pts is None else packet.pts  # FFmpeg drops Matroska's negative times
        return Demuxed(tick, packet.is_keyframe, bytes(packet), alpha)

    async def start(self, setup: Setup, kind: Kind) -> None:
        decoder, codec = self._decoder, setup.description.codec
        if decoder is None:
            raise UnsupportedError(f"has video in {codec}, which {self.decoder_name} cannot decode")
        self._setup, self._is_flushed = setup, False
        if decoder.is_open:
            decoder.flush_buffers()
            return
        decoder.thread_type, decoder.options = "AUTO", dict(_LIMIT)
        if codec in BITSTREAMS:
            decoder.extradata = setup.config or None
            if kind != Kind.RECOVERY:  # as in Chromium. It would otherwise paint over damage
                decoder.options["err_detect"] = "explode"

    def send(self, data: bytes, stamp: int, *, is_key: bool) -> None:
        packet = self._av.Packet(len(data))
        packet.update(data)
        packet.pts, packet.is_keyframe = stamp, is_key
        self._unsent.append(packet)

    def flush(self) -> None:
        self._unsent.append(None)

    async def receive(self, unwanted: int | None) -> Received | None:
        await asyncio.sleep(0)
        while self._unsent and not self._frames:
            packet = self._unsent.popleft()
            self._is_flushed = packet is None
            try:
                self._frames += self._decoder.decode(packet)
            except self._av.FFmpegError as error:
                raise DamageError(f"the decoder failed ({error.strerror})") from None
        if not self._frames:
            return None if self._is_flushed else Received(1)
        self._frame = self._frames.popleft()
        if self._frame.is_corrupt:
            raise DamageError("the decoder reports errors")
        return Received(0, self._frame.pts)

    def picture(self) -> Source:
        frame, colour = self._frame, self._setup.colour
        check_limit("a frame", (frame.height, frame.width, 4), 1)
        if self._setup.description.codec not in BITSTREAMS:
            # FFmpeg takes grey that names no range for full.
            is_grey = len(frame.planes) == 1 and not frame.color_range
            is_full = frame.color_range == _FULL_RANGE or is_grey
            named = Colour(frame.color_primaries, frame.color_trc, frame.colorspace, is_full)
            colour = named.over(colour)
        if planes := _planes(frame):
            return pixels_of_planes(planes, colour, self._orientation)
        has_alpha = any(component.is_alpha for component in frame.format.components)
        stored = frame.to_ndarray(format="rgba" if has_alpha else "rgb24")
        return HeldPixels(self._orientation.upright(stored).copy())

    def close(self) -> None:
        self._input.close()


class DesktopVideo:
    def __init__(self, file: Any) -> None:
        self._av = library("av", "reading a video file")
        self.name, self._file = open_file("file", file)
        self.size = self._file.seek(0, io.SEEK_END)

    async def read(self, start: int, stop: int) -> bytes:
        self._file.seek(start)
        return self._file.read(stop - start)

    async def open_track(self, container: Container) -> _Track:
        return _Track(self._av, self._file, container)

    async def open_sound(self, container: Container, codecs: Sequence[str]) -> DesktopSound:
        return DesktopSound(self._av, self._file, container, codecs)

    def close(self) -> None:
        self._file.close()
