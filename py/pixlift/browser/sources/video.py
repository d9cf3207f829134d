"""What a video element shows now. worker/video.js does the same for a worker."""

from contextlib import closing
from typing import Any

from pixlift.browser.canvas import new_canvas
from pixlift.browser.runtime import JsException, has, js

_HAVE_CURRENT_DATA = 2


def _covers(frame: Any, seconds: float) -> bool:
    """Whether it is the frame that a seek is going to."""
    return bool(0 <= round(seconds * 1e6) - frame.timestamp < (frame.duration or 0))


def _draws_something(video: Any) -> bool:
    context = new_canvas("reading this video").getContext("2d", willReadFrequently=True)
    try:
        context.drawImage(video, 0, 0, 1, 1)
        return bool(context.getImageData(0, 0, 1, 1).data[3])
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


def take_frame(video: Any) -> Any:
    """An upright VideoFrame, which the caller must close."""
    frame = js.VideoFrame.new(video)
    size = video.videoWidth, video.videoHeight
    is_same_size = (frame.displayWidth, frame.displayHeight) == size
    if is_same_size and (hasattr(frame, "rotation") or video.srcObject):
        return frame
    # This browser's frames leave out a file's rotation, and only drawing the video applies it.
    timestamp = frame.timestamp
    frame.close()
    canvas = new_canvas("reading this video")
    canvas.width, canvas.height = size
    canvas.getContext("2d", willReadFrequently=True).drawImage(video, 0, 0, *size)
    return js.VideoFrame.new(canvas, timestamp=timestamp)
