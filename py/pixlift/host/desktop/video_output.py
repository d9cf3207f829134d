"""Writing a video file on the desktop, through PyAV."""

import asyncio
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.core.colour import BT709
from pixlift.host.desktop import library
from pixlift.host.desktop.files import path_of
from pixlift.host.video_file import Encoding

_TICKS = 90_000  # in a second
_LIMITED_RANGE = 1
_LONGEST_SIDE = 16_384
# Each codec's encoder, its rate factors at a quality of 0 and of 100, and its other options.
# With no reordering, each packet's duration is that of its frame.
_ENCODERS = {
    "H.264": ("libx264", 42, 12, {"preset": "veryfast", "bf": "0"}),
    "VP9": ("libvpx-vp9", 63, 6, {"b": "0", "cpu-used": "5", "row-mt": "1", "g": "120"}),
}
# FFmpeg would delay all tracks so that the sound's priming begins at 0, and round an edit to 1 ms.
_MUXING = {"avoid_negative_ts": "disabled", "movie_timescale": str(_TICKS), "movflags": "faststart"}


class DesktopOutput:
    """The file is written in a hidden folder beside its place, and moved there when it is whole."""

    maker = "PyAV"
    _file: Any = None

    def __init__(self, path: str | os.PathLike[str] | None, format: str) -> None:
        self._av, self._format = library("av", "writing a video file"), format
        self._path = None if path is None else path_of(path)
        self._place = place = self._path and self._path.resolve()  # through any link
        if place and place.is_dir():
            raise IsADirectoryError(f"path is the folder {path}; expected a file's name")
        if place and not place.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {place.parent}")
        folder = tempfile.mkdtemp(prefix=".pixlift-", dir=place and place.parent)
        self._unfinished = Path(folder, "unfinished")
        self._durations: deque[int] = deque()  # of the frames that are in the encoder

    async def can_encode(self, codec: str, encoding: Encoding) -> bool:
        is_there = codec in _ENCODERS and _ENCODERS[codec][0] in self._av.codecs_available
        return is_there and max(encoding.size) <= _LONGEST_SIDE

    async def start(self, codec: str, encoding: Encoding, fps: float, sound: Any) -> None:
        name, worst, best, options = _ENCODERS[codec]
        factor = round(worst + (best - worst) * encoding.quality / 100)
        self._file = self._av.open(self._unfinished, "w", self._format, container_options=_MUXING)
        self._video = self._file.add_stream(name, options=options | {"crf": str(factor)})
        coder = self._video.codec_context
        coder.height, coder.width = encoding.size
        coder.pix_fmt, coder.sample_aspect_ratio = "yuv420p", encoding.pixel_aspect
        coder.time_base, coder.thread_type = Fraction(1, _TICKS), "AUTO"
        # H.264 chooses its level by this, and without it a WebM's last frame has no duration.
        coder.framerate = Fraction(fps).limit_denominator(1001)
        coder.color_primaries = coder.color_trc = BT709
        coder.colorspace, coder.color_range = encoding.matrix, _LIMITED_RANGE
        if sound:
            self._sound = self._file.add_stream_from_template(sound.stream)
            self._sound.time_base = Fraction(1, self._sound.sample_rate)

    def add_sound(self, data: bytes, time: float, duration: float) -> None:
        packet, rate = self._av.Packet(data), self._sound.sample_rate
        packet.stream, packet.time_base, packet.is_keyframe = self._sound, Fraction(1, rate), True
        packet.pts = packet.dts = round(time * rate)
        packet.duration = round(duration * rate)
        self._file.mux(packet)

    async def add_frame(self, planes: Sequence[Bytes], time: float, duration: float) -> None:
        await asyncio.sleep(0)  # so that other tasks run, and this one can be cancelled
        samples = np.concatenate(planes, axis=None).reshape(-1, self._video.width)
        frame = self._av.VideoFrame.from_ndarray(samples, "yuv420p")
        frame.pts, frame.time_base = round(time * _TICKS), Fraction(1, _TICKS)
        self._durations.append(round(duration * _TICKS))
        self._encode(frame)

    def _encode(self, frame: Any) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.popleft()
            self._file.mux(packet)

    async def finish(self) -> Path:
        self._encode(None)
        self._file.close()
        if self._place is None:
            handle, name = tempfile.mkstemp(f".{self._format}", "video-")
            os.close(handle)
            self._place = Path(name)
        with suppress(FileNotFoundError):
            shutil.copymode(self._place, self._unfinished)
        self._unfinished.replace(self._place)
        return self._path or self._place

    def close(self) -> None:
        if self._file is not None:
            with suppress(self._av.FFmpegError):
                self._file.close()
        shutil.rmtree(self._unfinished.parent)
