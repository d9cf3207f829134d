"""Live video as Frames. worker/video.js is the feed, on a page and for a worker alike."""

from collections.abc import AsyncGenerator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Any

from pixlift.core import Frame, foreign_class, type_name
from pixlift.core.errors import BrokenSourceError
from pixlift.host.browser.canvas import read_failure
from pixlift.host.browser.runtime import JsException
from pixlift.host.browser.site import video_script
from pixlift.host.browser.sources.capture import receive


@dataclass
class PageFeed:
    """What arrives in a worker for a video on the page: worker/remote.js's stand-in for a feed."""

    feed: Any


def frames(value: Any) -> AsyncGenerator[Frame, None]:
    if isinstance(value, PageFeed):
        return _read(value.feed)
    kind = foreign_class(value)
    if kind not in ("HTMLVideoElement", "MediaStream", "CanvasCaptureMediaStream"):
        raise TypeError(
            f"video_or_stream is {type_name(value)}; expected a video or a MediaStream. "
            "To stream a video to a worker, pass live(video): a bare video arrives as one Frame"
        )
    if kind != "HTMLVideoElement" and not value.getVideoTracks().length:
        raise ValueError("video_or_stream is a MediaStream with no video track")
    return _read(video_script().Feed.new(value))


async def _read(feed: Any) -> AsyncGenerator[Frame, None]:
    with closing(feed.open()) as reader:
        for index in count():
            if not (taken := await _next(reader)):
                return
            yield await receive(taken, index)


async def _next(reader: Any) -> Any:
    try:
        return await reader.next()
    except JsException as error:
        if error.name == "BrokenVideoError":
            raise BrokenSourceError(error.message) from None
        if error.name == "CallEndedError":
            raise RuntimeError(error.message) from None
        raise read_failure(error) from None
