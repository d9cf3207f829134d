"""Live video, one newest frame at a time.

A feed has `await next()`, which gives a frame that the caller must close, or None at the end.
Frames are pulled and never pushed, so a slow consumer misses frames and nothing queues.

worker/video.js has VideoFeed again, for the page's end of a worker's feed, where there is no
Python. A page's Python cannot count on that file, so there are two, and one suite tests both.
"""

import asyncio
from typing import Any, Protocol

from pixlift.browser.canvas import read_failure
from pixlift.browser.runtime import JsException, class_of, has, is_js, js, require, type_name
from pixlift.browser.sources.find import BrokenSourceError
from pixlift.browser.sources.video import has_frame, take_frame

# How soon the end of a video is noticed, and its next frame where the browser does not announce it.
_ANNOUNCED_POLL, _UNANNOUNCED_POLL = 0.1, 1 / 60


class Feed(Protocol):
    async def next(self) -> Any: ...

    def close(self) -> None: ...


class PageFeed:
    """Frames that the page's PythonWorker sends when it is asked for one."""

    def __init__(self, remote: Any) -> None:
        self._remote = remote

    async def next(self) -> Any:
        try:
            return await self._remote.next() or None
        except JsException as error:
            if error.name == "BrokenVideoError":
                raise BrokenSourceError(error.message) from None
            raise read_failure(error) from None

    def close(self) -> None:
        """The page lets go of the video when the call ends."""


class VideoFeed:
    """Frames of a video element in this thread."""

    def __init__(self, video: Any, *, owned: bool = False) -> None:
        self._video, self._owned = video, owned
        self._announces = bool(getattr(video, "requestVideoFrameCallback", None))
        self._time: float | None = None  # of the last frame given out
        self._signal: Any = None
        self._request: int | None = None
        self._presented: asyncio.Future[Any] | None = None

    @classmethod
    def of_stream(cls, stream: Any) -> "VideoFeed":
        if not stream.getVideoTracks().length:
            raise ValueError("video_or_stream is a MediaStream with no video track")
        video = require("document", "playing a MediaStream").createElement("video")
        video.muted, video.playsInline, video.srcObject = True, True, stream
        js.Promise.allSettled(js.Array.of(video.play()))  # it rejects if we stop before it starts
        return cls(video, owned=True)

    def _has_ended(self) -> bool:
        if self._video.error:
            raise BrokenSourceError(f"the video is broken: {self._video.error.message}")
        stream = self._video.srcObject
        if stream and hasattr(stream, "getVideoTracks"):
            return all(track.readyState == "ended" for track in stream.getVideoTracks())
        was_unloaded = self._time is not None and not (stream or self._video.networkState)
        return bool(self._video.ended or was_unloaded)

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
            # A promise's own resolve function is the callback, so there is no proxy to destroy.
            self._signal = js.Promise.withResolvers()
            self._request = self._video.requestVideoFrameCallback(self._signal.resolve)
            self._presented = asyncio.ensure_future(self._signal.promise)
        try:
            if has("VideoFrame"):
                return take_frame(self._video)
            return await js.createImageBitmap(self._video)
        except JsException as error:
            raise read_failure(error) from None

    def close(self) -> None:
        if self._signal is not None:
            self._video.cancelVideoFrameCallback(self._request)
            self._signal.resolve()
        if self._owned:
            self._video.srcObject = None


def open_feed(value: Any) -> Feed:
    if isinstance(value, PageFeed):
        return value
    kind = class_of(value) if is_js(value) else None
    if kind == "HTMLVideoElement":
        return VideoFeed(value)
    if kind in ("MediaStream", "CanvasCaptureMediaStream"):
        return VideoFeed.of_stream(value)
    raise TypeError(
        f"video_or_stream is {type_name(value)}; expected a video or a MediaStream. "
        "To stream a video to a worker, pass live(video): a bare video arrives as one snapshot"
    )
