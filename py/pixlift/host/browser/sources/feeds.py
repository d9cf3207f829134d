"""Live video, one newest frame at a time.

A feed has `await next()`, which gives a frame that the caller must close, or None at the end.
Frames are pulled and never pushed, so a slow consumer misses frames and nothing queues.

worker/video.js has VideoFeed again, for the page's end of a worker's feed, where there is no
Python. A page's Python cannot count on that file, so there are two, and one suite tests both.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from functools import partial
from typing import Any, Protocol

from pixlift.core.errors import BrokenSourceError
from pixlift.core.values import type_name
from pixlift.host.browser.canvas import read_failure
from pixlift.host.browser.runtime import JsException, class_of, has, is_js, js, require, settled
from pixlift.host.browser.sources.capture import read_ahead
from pixlift.host.browser.sources.video import has_frame, take_frame

# How soon the end of a video is noticed, and its next frame where the browser does not announce it.
_ANNOUNCED_POLL, _UNANNOUNCED_POLL = 0.1, 1 / 60


class Feed(Protocol):
    async def next(self) -> Any: ...

    def close(self) -> None: ...


class PageFeed:
    """What arrives in a worker for a video on the page. Each loop opens a feed of its own."""

    def __init__(self, remote: Any) -> None:
        self._remote = remote

    def open(self) -> Feed:
        return _PulledFeed(self._remote.open())


class _PulledFeed:
    """Frames that the page's PythonWorker sends when it is asked for one."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader

    async def next(self) -> Any:
        try:
            return await self._reader.next() or None
        except JsException as error:
            if error.name == "BrokenVideoError":
                raise BrokenSourceError(error.message) from None
            if error.name == "CallEndedError":
                raise RuntimeError(error.message) from None
            raise read_failure(error) from None

    def close(self) -> None:
        self._reader.close()


def _callback() -> tuple[Any, asyncio.Future[Any]]:
    """A JavaScript function, and a future that calling it settles. There is no proxy to destroy."""
    settlers = js.Array.new()
    promise = js.Promise.new(js.Array.prototype.push.bind(settlers))
    return settlers[0], asyncio.ensure_future(promise)


def _failure_of(future: asyncio.Future[Any]) -> BaseException | None:
    return future.exception() if future.done() and not future.cancelled() else None


class VideoFeed:
    """Frames of a video element in this thread."""

    def __init__(self, video: Any, playing: asyncio.Future[Any] | None = None) -> None:
        """`playing` is the task that starts it, if the video is our own."""
        self._video, self._playing = video, playing
        self._announces = bool(getattr(video, "requestVideoFrameCallback", None))
        self._time: float | None = None  # of the last frame given out
        self._on_frame: Any = None
        self._request: int | None = None
        self._presented: asyncio.Future[Any] | None = None

    @classmethod
    def of_stream(cls, stream: Any) -> "VideoFeed":
        video = require("document", "playing a MediaStream").createElement("video")
        video.muted, video.playsInline, video.srcObject = True, True, stream
        playing = asyncio.ensure_future(settled(video, "play"))
        playing.add_done_callback(_failure_of)  # or asyncio logs a refusal that no loop read
        return cls(video, playing)

    def _has_ended(self) -> bool:
        if self._video.error:
            raise BrokenSourceError(f"the video is broken: {self._video.error.message}")
        stream = self._video.srcObject
        if not (stream and hasattr(stream, "getVideoTracks")):
            was_unloaded = self._time is not None and not (stream or self._video.networkState)
            return bool(self._video.ended or was_unloaded)
        if all(track.readyState == "ended" for track in stream.getVideoTracks()):
            return True
        if self._playing and (refusal := _failure_of(self._playing)):
            raise BrokenSourceError(
                f"the browser refused to play the MediaStream ({refusal}). Start after a click, "
                "or pass a video that is playing it"
            )
        return False

    def _has_new_frame(self) -> bool:
        is_new = (
            self._presented.done() if self._presented else self._video.currentTime != self._time
        )
        return is_new and has_frame(self._video)

    async def next(self) -> Any:
        while not self._has_ended():
            if self._has_new_frame():
                return await self._take()
            if self._presented is None or self._presented.done():
                await asyncio.sleep(_UNANNOUNCED_POLL)
            else:
                await asyncio.wait([self._presented], timeout=_ANNOUNCED_POLL)
        return None

    async def _take(self) -> Any:
        self._time = self._video.currentTime
        if self._announces:
            self._on_frame, self._presented = _callback()
            self._request = self._video.requestVideoFrameCallback(self._on_frame)
        try:
            if has("VideoFrame"):
                return take_frame(self._video)
            return await settled(js, "createImageBitmap", self._video)
        except JsException as error:
            raise read_failure(error) from None

    def close(self) -> None:
        if self._on_frame is not None:
            self._video.cancelVideoFrameCallback(self._request)
            self._on_frame()
        if self._playing:
            self._playing.cancel()
            self._video.srcObject = None


def feed_opener(value: Any) -> Callable[[], Feed]:
    """It checks `value` now, and nothing plays until the result is called."""
    if isinstance(value, PageFeed):
        return value.open
    kind = class_of(value) if is_js(value) else None
    if kind == "HTMLVideoElement":
        return partial(VideoFeed, value)
    if kind in ("MediaStream", "CanvasCaptureMediaStream"):
        if not value.getVideoTracks().length:
            raise ValueError("video_or_stream is a MediaStream with no video track")
        return partial(VideoFeed.of_stream, value)
    raise TypeError(
        f"video_or_stream is {type_name(value)}; expected a video or a MediaStream. "
        "To stream a video to a worker, pass live(video): a bare video arrives as one snapshot"
    )


def frames(value: Any) -> AsyncGenerator[Any, None]:
    return _iterate(feed_opener(value))


async def _iterate(open_feed: Callable[[], Feed]) -> AsyncGenerator[Any, None]:
    with closing(open_feed()) as feed:
        while (frame := await feed.next()) is not None:
            with closing(frame), await read_ahead(frame):
                yield frame
