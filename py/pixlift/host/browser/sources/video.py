"""What a video element shows now. worker/video.js does the same for a worker."""

from contextlib import closing
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.host.browser import heap
from pixlift.host.browser.canvas import still_of
from pixlift.host.browser.runtime import JsException, has, js

_HAVE_CURRENT_DATA = 2


def _covers(frame: Any, seconds: float) -> bool:
    """Whether it is the frame that a seek is going to."""
    return bool(0 <= round(seconds * 1e6) - frame.timestamp < (frame.duration or 0))


def _thumbnail(source: Any) -> NDArray[np.int_]:
    """A few of its pixels, as (64, 4)."""
    pixels = still_of(source, 8, 8).getImageData(0, 0, 8, 8)
    return heap.from_typed_array(pixels.data).reshape(-1, 4).astype(int)


def _draws_something(video: Any) -> bool:
    try:
        return bool(_thumbnail(video).any())
    except JsException:
        return False


def has_frame(video: Any) -> bool:
    """Whether reading it gives the frame of its current time.

    `readyState` does not tell: Chromium's runs both ahead of the frame and behind it, and during a
    seek every browser has the old frame.
    """
    if not (video.readyState and video.videoWidth):
        return False
    is_current = not video.seeking
    try:
        if has("VideoFrame"):
            with closing(js.VideoFrame.new(video)) as frame:
                is_current = is_current or _covers(frame, video.currentTime)
    except JsException as error:
        if error.name == "InvalidStateError":
            # A video that has only preloaded decodes no frame until something asks for one.
            if request := getattr(video, "requestVideoFrameCallback", None):
                video.cancelVideoFrameCallback(request(js.Boolean))
            return False
    return is_current and (video.readyState >= _HAVE_CURRENT_DATA or _draws_something(video))


@cache
def _unrotated() -> Any:
    """From a video to the URL of a file that was found to have no rotation."""
    return js.WeakMap.new()


def _is_upright(frame: Any, video: Any) -> bool:
    """Only Chromium's frames carry their rotation.

    Elsewhere, planes are worth a comparison with what the video draws, which tells nothing of a
    picture that is the same upside down.
    """
    if (frame.displayWidth, frame.displayHeight) != (video.videoWidth, video.videoHeight):
        return False
    if hasattr(frame, "rotation"):
        return True
    if video.srcObject:  # a phone may be turned at any moment, and its size stays as it was
        stored, shown = _thumbnail(frame), _thumbnail(video)
        return bool(abs(stored - shown).sum() <= abs(stored[::-1] - shown).sum())
    if _unrotated().get(video) == video.currentSrc:
        return True
    if not str(frame.format).startswith(("I4", "NV")):
        return False
    stored, shown = _thumbnail(frame), _thumbnail(video)
    if (stored != shown).any() or (stored == shown[::-1]).all():
        return False
    _unrotated().set(video, video.currentSrc)
    return True


def take_frame(video: Any) -> Any:
    """An upright VideoFrame, which the caller must close."""
    frame = js.VideoFrame.new(video)
    if _is_upright(frame, video):
        return frame
    timestamp = frame.timestamp
    frame.close()
    canvas = still_of(video, video.videoHeight, video.videoWidth).canvas
    return js.VideoFrame.new(canvas, timestamp=timestamp)
