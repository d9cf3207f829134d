"""What a video element shows now. worker/video.js does the same for a worker."""

from typing import Any

from pixlift.browser.canvas import new_canvas
from pixlift.browser.runtime import JsException, has, js

_HAVE_CURRENT_DATA = 2


def has_frame(video: Any) -> bool:
    """Whether it can be read. In Chromium, one that says it is ready may still draw nothing."""
    if video.readyState < _HAVE_CURRENT_DATA or not video.videoWidth:
        return False
    try:
        if has("VideoFrame"):
            js.VideoFrame.new(video).close()
    except JsException as error:
        if error.name == "InvalidStateError":
            # A video that has only preloaded decodes no frame until something asks for one.
            if request := getattr(video, "requestVideoFrameCallback", None):
                video.cancelVideoFrameCallback(request(js.Boolean))
            return False
    return True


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
