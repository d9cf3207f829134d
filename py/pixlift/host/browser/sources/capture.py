"""Reading a source in the quickest way that the browser has, which takes an await.

`getImageData` converts, and allocates on every call. So whatever can be drawn is taken as a
VideoFrame, whose bytes can be copied as they are. Where those would not be the right pixels, it is
drawn after all.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from pixlift.core import Frame, HeldPixels, Source, StreamedPixels, frame_of, kernels
from pixlift.core.arguments.images import check_source
from pixlift.core.sources import open_source
from pixlift.core.yuv import YuvPixels
from pixlift.host.browser.canvas import new_canvas
from pixlift.host.browser.runtime import JsException, has, js
from pixlift.host.browser.site import video_script
from pixlift.host.browser.sources import video_frames
from pixlift.host.browser.sources.find import check_still_open
from pixlift.host.browser.sources.streamed import DrawnPixels
from pixlift.host.browser.sources.video_colours import by_its_file

T = TypeVar("T")

_taken: Counter[str] = Counter(planes=0, bytes=0)
_drawn: Counter[str] = Counter()


class _ObstacleError(Exception):
    """The source has to be drawn. The message is the reason."""


def tally() -> dict[str, Any]:
    """How many sources were read in each way."""
    return {**_taken, "drawn": _drawn.total(), "why_drawn": dict(_drawn)}


async def capture(
    pixels: Source, use: Callable[[Source], T], *, straight: bool = False, url: str | None = None
) -> T:
    """Call `use` with the pixels as they are now, in a form that is good during that call.

    Args:
        straight: it is known that no colour has been multiplied by an alpha below 1.
        url: of the file that a video element was playing, if this is a frame of one.
    """
    if not isinstance(pixels, DrawnPixels):
        return use(pixels)

    def checked(copied: Source) -> Source:
        if form.may_be_premultiplied and not straight:
            copied = _unless_premultiplied(copied, is_video=pixels.is_video)
        still.close()  # Firefox copies a whole canvas if a frame of it outlasts this task
        return copied

    label = None
    if pixels.kind == "HTMLVideoElement":
        url = pixels.drawable.currentSrc
    with closing(_Still(pixels)) as still, ExitStack() as buffers:
        try:
            frame = still.take_frame()
            form = video_frames.FrameFormat(frame)
            label = form.colour
            _check_usable(form, pixels)
            best = await video_frames.copy_of(frame, form, checked, buffers)
            _taken["planes" if isinstance(best, YuvPixels) else "bytes"] += 1
        except (_ObstacleError, JsException) as error:
            _drawn[error.name if isinstance(error, JsException) else str(error)] += 1
            # WebKit cannot copy RGBX or BGRX. Drawing either works, or gives any read's error.
            best = await still.drawn()
        if url and label:
            best = await by_its_file(best, label, url)
        check_still_open(pixels)
        return use(best)


class _Still:
    """A source as it is at one moment, which does not change during an await."""

    def __init__(self, pixels: DrawnPixels) -> None:
        self._pixels = pixels
        self._frame: Any = None
        self._bitmap: Any = None  # the promise of one

    def take_frame(self) -> Any:
        pixels, source = self._pixels, self._pixels.drawable
        if pixels.kind == "VideoFrame":
            return source
        if not has("VideoFrame"):
            raise _ObstacleError("no VideoFrame")
        if pixels.kind == "HTMLVideoElement":
            self._frame = video_script().uprightFrame(source)
            pixels.time = video_script().timeOf(self._frame, source)
            return self._frame
        if pixels.kind == "HTMLImageElement":  # a canvas sizes it, and converts its colours
            if pixels.is_tiled:
                raise _ObstacleError("a large img")
            source = pixels.context().canvas
        elif not _reads_back_frames():
            raise _ObstacleError("no frames from the GPU")
        self._frame = js.VideoFrame.new(source, timestamp=0)
        if pixels.kind != "ImageBitmap" and _darkens_translucent_frames():
            self._bitmap = js.createImageBitmap(source)  # in case it has to be drawn
        return self._frame

    async def drawn(self) -> DrawnPixels:
        pixels = self._pixels
        if self._bitmap:
            return DrawnPixels(await self._bitmap, "ImageBitmap", pixels.height, pixels.width)
        if self._frame and pixels.kind != "ImageBitmap":
            return DrawnPixels(self._frame, "VideoFrame", pixels.height, pixels.width)
        return pixels

    def close(self) -> None:
        if self._frame:
            self._frame.close()
        if self._bitmap:
            self._bitmap.add_done_callback(_close_result)
        self._frame = self._bitmap = None


@cache
def _reads_back_frames() -> bool:
    """Whether a frame can be made of a canvas or a bitmap, which may lie on the GPU.

    WebKit's has stale or swapped pixels, but only by a race, which no probe would meet. So we ask
    for a feature that it lacks and the others have: a copy in another format.
    """
    planes = js.Uint8Array.new(6)
    with closing(
        js.VideoFrame.new(planes, format="I420", codedWidth=2, codedHeight=2, timestamp=0)
    ) as frame:
        try:
            return bool(frame.allocationSize(format="RGBA") == 16)
        except JsException:
            return False


@cache
def _darkens_translucent_frames() -> bool:
    """Chromium does, when it draws those of a canvas that is not on the GPU.

    In Firefox, which does not, a bitmap of a canvas is a slow copy.
    """
    canvas = new_canvas("reading a canvas")
    context = canvas.getContext("2d", willReadFrequently=True)
    context.fillStyle = "#ffffff80"
    context.fillRect(0, 0, 1, 1)
    with closing(js.VideoFrame.new(canvas, timestamp=0)) as frame:
        context.clearRect(0, 0, 1, 1)
        context.drawImage(frame, 0, 0)
    return list(context.getImageData(0, 0, 1, 1).data) != [255, 255, 255, 128]


def _close_result(bitmap: Any) -> None:
    if not (bitmap.cancelled() or bitmap.exception()):
        bitmap.result().close()


def _check_usable(form: video_frames.FrameFormat, pixels: DrawnPixels) -> None:
    if form.obstacle:
        raise _ObstacleError(form.obstacle)
    if form.display_size != (pixels.height, pixels.width):
        raise _ObstacleError("scaled for display")
    if not (pixels.is_video or form.is_srgb):
        raise _ObstacleError("not sRGB")


def _unless_premultiplied(pixels: Source, *, is_video: bool) -> Source:
    """Nothing says whether a frame's colours have been multiplied by alpha, and browsers differ."""
    if isinstance(pixels, StreamedPixels):
        rgb = pixels.order.rgb_of(stored := pixels.fetch_all())
    else:
        rgb = (stored := pixels.read(4))[..., :3]
    if kernels.is_opaque(rgba=stored):
        return HeldPixels(rgb)
    if is_video and any((rgb[..., channel] > stored[..., 3]).any() for channel in range(3)):
        return HeldPixels(np.dstack([rgb, stored[..., 3]]))
    raise _ObstacleError("translucent")


async def receive(taken: Any, index: int | None = None) -> Frame:
    """From worker/video.js's `Taken`. It is closed at once, as a camera has few buffers."""
    with closing(taken.picture) as picture:
        pixels = check_source("source", open_source(picture))
        return await capture(pixels, partial(frame_of, time=taken.time, index=index), url=taken.url)
