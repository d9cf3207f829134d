"""A video file's frames on the desktop, from PyAV."""

import asyncio
import io
import math
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from pixlift.browser.sources.pixels import Bytes, FileFrame, HeldPixels, Source
from pixlift.browser.sources.yuv import Blocks, YuvPixels, colours_of, narrowed
from pixlift.codecs.containers import Container
from pixlift.desktop.extra import library
from pixlift.desktop.files import open_file
from pixlift.geometry.turns import Turn
from pixlift.limits import check_limit

# WebCodecs' names for FFmpeg's numbers. 2 is "unspecified".
_MATRICES = {1: "bt709", 2: None, 5: "bt470bg", 6: "smpte170m", 9: "bt2020-ncl"}
_FULL_RANGE = 2
_PLANAR = re.compile(r"yuv[aj]?(420|422|444)p(?:(\d+)le)?")
_SHIFTS = {"420": (1, 1), "422": (0, 1), "444": (0, 0)}


class _UnreadableError(Exception):
    """Its arguments are a kind and a detail, for `Container.failure`."""


def _samples(plane: Any, bits: int) -> Bytes:
    stored = np.frombuffer(plane, np.uint8 if bits == 8 else "<u2")
    rows = stored.reshape(plane.height, -1)[:, : plane.width]
    return rows.copy() if bits == 8 else narrowed(rows, bits)


def _pixels(frame: Any, turn: Turn) -> Source:
    check_limit("a frame", (frame.height, frame.width, 4), 1)
    planar = _PLANAR.fullmatch(frame.format.name)
    if not planar or frame.colorspace not in _MATRICES:
        return HeldPixels(turn.upright(frame.to_ndarray(format="rgb24")).copy())
    y, u, v = (_samples(plane, int(planar[2] or 8)) for plane in frame.planes[:3])
    down, across = map(Blocks, _SHIFTS[planar[1]])
    colours = colours_of(_MATRICES[frame.colorspace], frame.color_range == _FULL_RANGE)
    chroma = np.stack([u, v]).transpose(1, 2, 0)
    return YuvPixels(y[..., None], chroma, None, (down, across), colours).turned(turn)


def _turn(frame: Any) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return Turn() if matrix is None else Turn.of_matrix(np.frombuffer(matrix, np.int32).tolist())


class VideoFile(ExitStack):
    async def open(self, file: Any, start: float, stop: float, every: int) -> None:
        self._av = library("av", "read_video")
        name, self._file = open_file("file", file)
        self.enter_context(self._file)
        self._container = await Container.of(name, self._file.seek(0, io.SEEK_END), self._read)
        self._index, self._has_run_out = 0, False
        self._frames = self._wanted(start, stop, every)
        self.callback(self._frames.close)

    async def next(self) -> FileFrame | None:
        await asyncio.sleep(0)  # so that other tasks run, and this one can be cancelled
        try:
            frame = next(self._frames, None)
        except _UnreadableError as error:
            kind, detail = error.args
            raise await self._container.failure(kind, detail, self._index) from None
        except self._av.FFmpegError as error:
            raise await self._container.failure("damaged", error.strerror, self._index) from None
        if frame or not self._has_run_out:
            return frame
        if early := await self._container.early_end(self._index):
            raise early
        return None

    async def _read(self, start: int, stop: int) -> bytes:
        self._file.seek(start)
        return self._file.read(stop - start)

    def _wanted(self, start: float, stop: float, every: int) -> Generator[FileFrame, None, None]:
        self._file.seek(0)
        form = "mp4" if self._container.is_mp4 else "matroska"
        with self._av.open(self._file, "r", form, metadata_errors="replace") as demuxer:
            stream, turn, count = self._stream(demuxer), None, 0
            for packet in self._packets(demuxer, stream, start):
                for frame in stream.decode(packet):
                    if frame.pts is None:
                        raise _UnreadableError("damaged", "a frame has no time")
                    if frame.time >= stop:
                        return
                    if frame.time >= start:
                        if frame.is_corrupt:
                            raise _UnreadableError("damaged", "the decoder reports errors")
                        turn = turn or _turn(frame)
                        if count % every == 0:
                            yield FileFrame(_pixels(frame, turn), self._index, frame.time)
                        self._index, count = self._index + 1, count + 1

    def _stream(self, demuxer: Any) -> Any:
        cover = self._av.stream.Disposition.attached_pic
        stream = next((s for s in demuxer.streams.video if not s.disposition & cover), None)
        if stream is None:
            raise _UnreadableError("no video", "")
        if stream.codec_context is None:
            raise _UnreadableError("codec", "a codec that PyAV cannot decode")
        stream.thread_type = "AUTO"
        return stream

    def _packets(self, demuxer: Any, stream: Any, start: float) -> Iterator[Any]:
        """From the last key frame before `start` on, and then None. It counts earlier frames."""
        held: list[Any] | None = []
        first_key, is_vp8 = math.inf, stream.codec_context.name == "vp8"
        for packet in demuxer.demux(stream):
            if packet.is_corrupt:
                self._has_run_out = True
                yield None
                raise _UnreadableError("damaged", "a packet is incomplete")
            if not packet.size:
                continue
            time = float((packet.pts or 0) * stream.time_base)
            if packet.is_keyframe:
                first_key = min(first_key, time)
            # VP8 alone has packets that show no frame.
            is_hidden = packet.is_discard or (is_vp8 and not memoryview(packet)[0] & 16)
            self._index += max(first_key, 0) <= time < start and not is_hidden
            if held is None:
                yield packet
                continue
            if packet.is_keyframe and time <= start:
                held.clear()
            held.append(packet)
            if time >= start:
                yield from held
                held = None
        self._has_run_out = True
        yield None
