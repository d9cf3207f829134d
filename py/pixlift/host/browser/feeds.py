"""Live video as Frames. worker/video.js is the feed, on a page and for a worker alike."""

from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from functools import partial
from itertools import count
from typing import Any

from pixlift.core import Frame, foreign_class, type_name
from pixlift.core.errors import BrokenSourceError
from pixlift.host.browser.canvas import read_failure
from pixlift.host.browser.runtime import JsException
from pixlift.host.browser.site import video_script
from pixlift.host.browser.sources.capture import receive


def frames(value: Any) -> AsyncGenerator[Frame, None]:
    kind = foreign_class(value)
    if kind == "RemoteVideo":  # which is how one on the page arrives in a worker
        return _read(value.open)
    if kind not in ("HTMLVideoElement", "MediaStream", "CanvasCaptureMediaStream"):
        raise TypeError(
            f"video_or_stream is {type_name(value)}; expected a video or a MediaStream. "
            "To stream a video to a worker, pass live(video): a bare video arrives as one Frame"
        )
    if kind != "HTMLVideoElement" and not value.getVideoTracks().length:
        raise ValueError("video_or_stream is a MediaStream with no video track")
    return _read(partial(video_script().Feed.new, value))


async def _read(open_feed: Callable[[], Any]) -> AsyncGenerator[Frame, None]:
    with closing(open_feed()) as feed:
        for index in count():
            if not (taken := await _next(feed)):
                return
            yield await receive(taken, index)


async def _next(feed: Any) -> Any:
    try:
        return await feed.next()
    except JsException as error:
        if error.name == "BrokenVideoError":
            raise BrokenSourceError(error.message) from None
        if error.name == "CallEndedError":
            raise RuntimeError(error.message) from None
        raise read_failure(error) from None
