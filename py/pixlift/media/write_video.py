"""write_video: frames as an MP4 or a WebM file, with the sound of another."""

import asyncio
import math
from bisect import bisect_right
from contextlib import ExitStack, closing
from fractions import Fraction
from os import PathLike
from pathlib import PurePath
from typing import Any, NamedTuple, Self

from pixlift.core import Frame, Source, type_name, warn
from pixlift.core.arguments.scalars import as_choice, as_integer, as_number_within
from pixlift.core.colour import BT601, BT709
from pixlift.core.sources import open_source
from pixlift.host import host
from pixlift.host.video_file import Encoding
from pixlift.media.video_info import Survey, survey
from pixlift.media.video_planes import Planes, begin_planes, fitted, own_matrix, resized
from pixlift.media.video_reader import Reader
from pixlift.media.video_sound import Soundtrack


class _Format(NamedTuple):
    suffixes: tuple[str, ...]
    codecs: tuple[str, ...]  # the best first
    sound_codecs: tuple[str, ...]  # those that players take in it
    earliest_sound: float  # before 0, it can hide the packets from this second on


# AV1 is no choice, as its encoder crashes WebKitGTK, and other browsers have VP9.
_FORMATS = {
    "mp4": _Format(
        (".mp4", ".m4v", ".mov"),
        ("H.264", "VP9"),
        ("aac", "opus", "mp3", "flac", "ac3", "eac3"),
        -math.inf,
    ),
    "webm": _Format((".webm", ".mkv"), ("VP9", "VP8"), ("opus", "vorbis"), -0.0075),
}
_USUAL_QUALITY, _USUAL_FPS, _HIGHEST_LIKELY_FPS = 80, 30, 120
_LEAST_STEP = 0.001  # WebM counts in milliseconds
_MOST_DRIFT = 0.25


def write_video(
    path: str | PathLike[str] | None = None,
    *,
    like: Any = None,
    fps: float | None = None,
    format: str = "mp4",
    quality: int | None = None,
) -> "VideoWriter":
    """Write a video file, in `async with write_video() as video`, by `await video.write(frame)`.

    The file exists once the block has ended. If that raises or is cancelled, there is none, and
    one that was at `path` stays as it was. [Writing video](video.md) has the rules for times,
    sizes and sound. The desktop needs the `desktop` extra for this.

    Args:
        path: where the file goes on the desktop, which is by default a new temporary file. In a
            browser, it only names the File. If it ends in ".webm", so is the format.
        like: the video that the frames came from, as `read_video` takes it. Its sound is copied,
            and its pixels' shape is kept. Nothing else of it is.
        fps: show the frames at this rate, from 0. Without it, a Frame keeps its `time`.
        format: "mp4" or "webm".
        quality: 1 to 100. By default it is 80.

    Returns:
        A writer. `write` takes a Frame or anything that `draw` takes, and waits while the encoder
        is behind. `codec` is its name, such as "H.264", from the first frame on. `file` is a File
        in a browser and a Path on the desktop, once the block has ended. Both are None until then.
    """
    as_choice("format", format, _FORMATS)
    if path is not None:
        if not isinstance(path, str | PathLike):
            raise TypeError(
                f"path is {type_name(path)}; expected a file's name. "
                "To keep a video's sound, pass it as like="
            )
        suffix = PurePath(path).suffix.lower()
        format = "webm" if suffix in _FORMATS["webm"].suffixes else format
        if suffix and suffix not in _FORMATS[format].suffixes:
            raise ValueError(f"path ends in {suffix}; expected .{format}, as format is {format!r}")
    fps = None if fps is None else as_number_within("fps", fps, _LEAST_STEP, 1 / _LEAST_STEP)
    quality = _USUAL_QUALITY if quality is None else as_integer("quality", quality, 1, 100)
    return VideoWriter(path, like, fps, format, quality)


class _Clock:
    """When each frame is shown."""

    def __init__(self, fps: float | None, like: Survey | None) -> None:
        self._fps, self._like = fps, like
        self.count, self.first, self.last = 0, 0.0, -math.inf
        self._asked = 0.0  # the time that the last frame would have had, if that had been free

    def next(self, own: float | None) -> float:
        if self._fps:
            time = self.count / self._fps
        elif own is not None:
            time = own
        else:
            time = self._next_of_like() if self._like else math.inf
            time = time if time < math.inf else max(self.last + self._step(), 0)
        if not self._asked <= time < math.inf:
            raise ValueError(
                f"frame {self.count} has a time of {time:g} s, and the video has reached "
                f"{self._asked:g} s. Times cannot go back; to ignore them, pass fps="
            )
        self._asked, self.last = time, max(time, self.last + _LEAST_STEP)
        self.first, self.count = self.first if self.count else time, self.count + 1
        return self.last

    def _next_of_like(self) -> float:
        times = self._like.times if self._like else []
        place = bisect_right(times, self._asked) if self.count else 0
        return times[place] if place < len(times) else math.inf

    def _step(self) -> float:
        """The mean so far."""
        if self.count > 1 and not self._fps:
            return (self.last - self.first) / (self.count - 1)
        return 1 / (self._fps or (self._like and self._like.info.fps) or _USUAL_FPS)

    def likely_fps(self) -> float:
        """From the first frames, whose step may be rounded, or far from the usual one."""
        if self._like and (rate := self._like.info.fps) and not self._fps:
            return rate / max(round(self._step() * rate), 1)
        return self._fps or min(1 / self._step(), _HIGHEST_LIKELY_FPS)

    def sound_span(self, stop: float, *, is_last: bool) -> tuple[float, float]:
        """That of the frames. What is heard before or after all of `like`'s pictures goes along."""
        if self._fps or not self._like:
            return self.first, stop
        has_end = is_last and stop >= self._like.info.duration
        return self.first if self.first > self._like.times[0] else 0, math.inf if has_end else stop

    def stop(self) -> float:
        """The last frame lasts for the mean step, or until that of `like` ends."""
        stop = self.last + self._step()
        if self._like and not self._fps and self.last < self._like.info.duration:
            stop = min(max(stop, self._next_of_like()), self._like.info.duration)
        return max(stop, self.last + _LEAST_STEP)


class VideoWriter:
    """What `write_video` gives. It is finished if it has a `file`."""

    file: Any = None
    codec: str | None = None

    def __init__(
        self,
        path: str | PathLike[str] | None,
        like: Any,
        fps: float | None,
        format: str,
        quality: int,
    ) -> None:
        self._path, self._like, self._fps = path, like, fps
        self._format, self._quality = format, quality
        self._state = "new"
        self._turn = asyncio.Lock()
        self._sound: Soundtrack | None = None
        self._has_drifted = False
        # A frame waits here until the next one tells how long it lasts.
        self._waiting: tuple[Planes, float] | None = None

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise RuntimeError("this writer has been used; call write_video again")
        self._state, found = "closed", None
        with ExitStack() as self._closing, ExitStack() as reading:
            output = await host.create_video(self._path, self._format)
            self._output = self._closing.enter_context(closing(output))
            if self._like is not None:
                file = await host.open_video(self._like)
                found = await survey(reading.enter_context(Reader(file)))
                self._sound = reading.enter_context(closing(Soundtrack(file)))
                for start, container in found.recordings:
                    if container.sound:
                        await self._sound.add(container, start, _FORMATS[self._format].sound_codecs)
            self._reading, self._closing = reading.pop_all(), self._closing.pop_all()
        self._aspect = found.info.pixel_aspect if found else 1.0
        self._clock, self._like, self._state = _Clock(self._fps, found), None, "open"
        return self

    async def write(self, frame: Any) -> None:
        frame = frame if isinstance(frame, Frame) else Frame(frame)
        async with self._turn:
            self._check_open()
            pixels, time = open_source(frame).shown(), self._clock.next(frame.time)
            self._state = "failed"  # unless all of this is done
            if not self._waiting:
                await self._choose_encoding(pixels, frame.time)
            pixels = resized(fitted(pixels, self._size), self._stored)
            planes = await begin_planes(pixels, self._encoding.matrix)
            await self._send(time, is_last=False)
            self._waiting, self._state = (planes, time), "open"
        self._check_drift(frame.time, time)

    def _check_open(self) -> None:
        if self._state == "failed":
            raise RuntimeError("this video cannot be finished, as a write failed or was cancelled")
        if self._state != "open":
            raise RuntimeError("write needs to be inside `async with write_video(...) as video:`")

    def _check_drift(self, own: float | None, time: float) -> None:
        sound = self._sound
        if self._fps and sound and sound.sound and own is not None and not self._has_drifted:
            self._has_drifted = abs(own + sound.shift - time) > _MOST_DRIFT
            if self._has_drifted:
                warn(
                    f"at fps={self._fps:g}, the frames are out of step with the sound of like. "
                    "Leave fps out to keep their times"
                )

    async def _choose_encoding(self, pixels: Source, own_time: float | None) -> None:
        self._size = height, width = pixels.height, pixels.width
        aspect = Fraction(self._aspect).limit_denominator(1000)
        if self._format == "webm":  # PyAV cannot state a pixel's shape there
            width, aspect = max(round(width * aspect), 1), Fraction(1)
        self._stored, even = (height, width), (height + height % 2, width + width % 2)
        encoding = Encoding(even, aspect, self._quality, own_matrix(pixels) or BT709)
        codecs = _FORMATS[self._format].codecs
        for codec in codecs:
            if await self._output.can_encode(codec, encoding):
                break
        else:
            (other,) = _FORMATS.keys() - {self._format}
            raise RuntimeError(
                f"{self._output.maker} has no usable encoder of {' or '.join(codecs)} for "
                f"{height}×{width} frames, which format={self._format!r} needs. "
                f"Try format={other!r}, or smaller frames"
            )
        if codec != codecs[0]:
            warn(
                f"the video is in {codec}, which fewer players take, as {self._output.maker} "
                f"has no usable encoder of {codecs[0]} for {height}×{width} frames"
            )
        # VP8's frames have no room for a label, and decoders take them for BT.601.
        self._encoding = encoding._replace(matrix=BT601) if codec == "VP8" else encoding
        self.codec = codec
        if self._sound and self._fps:
            self._sound.shift = -(own_time or 0.0)

    async def _send(self, stop: float, *, is_last: bool) -> None:
        """The frame that waits, and the sound up to its end."""
        if not self._waiting:
            return
        planes, time = self._waiting
        if time == self._clock.first:
            fps, sound = self._clock.likely_fps(), self._sound.sound if self._sound else None
            await self._output.start(str(self.codec), self._encoding, fps, sound)
        if self._sound:
            span = self._clock.sound_span(stop, is_last=is_last)
            earliest = _FORMATS[self._format].earliest_sound
            await self._sound.copy(self._output, span, earliest, is_last=is_last)
        await self._output.add_frame(await planes(), time, stop - time)

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None:
                async with self._turn:
                    await self._finish()
        finally:
            self._state, self._waiting, self._sound = "closed", None, None
            with self._closing:
                self._reading.close()
            del self._output  # a finished writer may be kept as a result

    async def _finish(self) -> None:
        self._check_open()
        if not self._waiting:
            raise ValueError("no frame was written, so there is no video")
        await self._send(self._clock.stop(), is_last=True)
        self._reading.close()  # `path` may be that very file
        self.file = await self._output.finish()
