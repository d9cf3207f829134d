"""Reading a source in the quickest way that the browser has, which takes an await.

`getImageData` converts, and allocates on every call. So whatever can be drawn is taken as a
VideoFrame, whose bytes can be copied as they are. Where those would not be the right pixels, it is
drawn after all.
"""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any

import numpy as np

from pixlift.browser.canvas import CANVASES
from pixlift.browser.runtime import JsException, class_of, has, js
from pixlift.browser.sources import ahead, video_frames
from pixlift.browser.sources.find import check_still_open, find_source
from pixlift.browser.sources.pixels import HeldPixels, Source, StreamedPixels
from pixlift.browser.sources.streamed import DrawnPixels
from pixlift.browser.sources.video import take_frame
from pixlift.browser.sources.yuv import YuvPixels
from pixlift.limits import check_limit

_taken: Counter[str] = Counter(planes=0, bytes=0)
_drawn: Counter[str] = Counter()


class _ObstacleError(Exception):
    """The source has to be drawn. The message is the reason."""


def tally() -> dict[str, Any]:
    """How many sources were read in each way."""
    return {**_taken, "drawn": _drawn.total(), "why_drawn": dict(_drawn)}


def owned(pixels: Source) -> Source:
    """Pixels in the Python heap."""
    return HeldPixels(pixels.read(4)) if isinstance(pixels, StreamedPixels) else pixels


@asynccontextmanager
async def captured(pixels: Source, *, opaque: bool = False) -> AsyncIterator[Source]:
    """The same pixels as they are now, in a form that is good inside the block.

    Args:
        opaque: it is known that no pixel is translucent.
    """
    if not isinstance(pixels, DrawnPixels):
        yield pixels
        return
    async with AsyncExitStack() as held:
        still = pixels
        try:
            if not has("VideoFrame"):
                raise _ObstacleError("no VideoFrame")
            still = await _still(pixels, held)
            best = await _copy(still, held, opaque=opaque)
            _taken["planes" if isinstance(best, YuvPixels) else "bytes"] += 1
        except (_ObstacleError, JsException) as error:
            # Drawing it then either works, or gives the error that any other read would.
            best = still
            _drawn[error.name if isinstance(error, JsException) else str(error)] += 1
        check_still_open(pixels)
        yield best


async def _still(pixels: DrawnPixels, held: AsyncExitStack) -> DrawnPixels:
    """A VideoFrame or an ImageBitmap, which does not change during an await."""
    if pixels.kind in ("VideoFrame", "ImageBitmap"):
        return pixels
    if pixels.kind == "HTMLVideoElement":
        frame = held.enter_context(closing(take_frame(pixels.drawable)))
        return DrawnPixels(frame, "VideoFrame", pixels.height, pixels.width)
    # An img is drawn first, which sizes it and converts its colours as any other read does.
    canvas = pixels.drawable if pixels.kind in CANVASES else pixels.context().canvas
    bitmap = held.enter_context(closing(await js.createImageBitmap(canvas)))
    return DrawnPixels(bitmap, "ImageBitmap", pixels.height, pixels.width)


async def _copy(still: DrawnPixels, held: AsyncExitStack, *, opaque: bool) -> Source:
    frame, is_video = still.drawable, still.kind == "VideoFrame"
    if not is_video:
        frame = held.enter_context(closing(js.VideoFrame.new(frame, timestamp=0)))
    layout = video_frames.Layout(frame)
    if layout.obstacle:
        raise _ObstacleError(layout.obstacle)
    if layout.turn.size(*layout.size) != (still.height, still.width):
        raise _ObstacleError("scaled for display")
    if not (is_video or layout.is_srgb):
        raise _ObstacleError("not sRGB")
    pixels = await held.enter_async_context(video_frames.copied(frame, layout))
    if opaque or not layout.may_be_premultiplied:
        return pixels
    # Nothing says whether these colours have been multiplied by alpha, and browsers differ.
    rgba = pixels.frame if isinstance(pixels, HeldPixels) else pixels.read(4)
    if _is_opaque(rgba) or (is_video and _has_colour_above_alpha(rgba)):
        return HeldPixels(rgba)
    raise _ObstacleError("translucent")


def _is_opaque(rgba: Any) -> bool:
    return bool(np.bitwise_and.reduce(rgba.view(np.uint32), axis=None) >> 24 == 255)


def _has_colour_above_alpha(rgba: Any) -> bool:
    return any((rgba[..., channel] > rgba[..., 3]).any() for channel in range(3))


@asynccontextmanager
async def read_ahead(value: Any) -> AsyncIterator[None]:
    """Inside the block, ops read a VideoFrame or an ImageBitmap from a snapshot of it.

    Nobody has asked for its pixels yet, so whatever goes wrong is left for the op to raise.
    """
    found = None
    if class_of(value) in ("VideoFrame", "ImageBitmap"):
        with suppress(ValueError, MemoryError):
            if pixels := find_source(value):
                check_limit("source", (pixels.height, pixels.width, 4), 1)
                async with captured(pixels) as best:
                    found = None if isinstance(best, DrawnPixels) else owned(best)
    with ahead.standing_for(value, found):
        yield
