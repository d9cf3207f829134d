"""Telling sources apart, and checking that each has pixels to give."""

import asyncio
import math
import numbers
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pixlift.browser.canvas import canvas_of, check_canvas_size
from pixlift.browser.heap import bytes_of_member
from pixlift.browser.runtime import brief, class_of, has, is_js, js, type_name
from pixlift.browser.sources.ahead import held_for
from pixlift.browser.sources.pixels import CanvasStandIn, HeldPixels, Snapshot, Source, pixels_of
from pixlift.browser.sources.streamed import DrawnPixels, HalfFloatPixels, TypedPixels
from pixlift.browser.sources.video import has_frame
from pixlift.limits import check_limit

ACCEPTED = (
    "an ImageData, {data, width, height}, an OffscreenCanvas, a canvas, an img, a video, "
    "an ImageBitmap, a snapshot or a VideoFrame"
)
_POLL_SECONDS = 0.01


class NotReadyError(ValueError):
    """The source has no pixels yet, but may get some."""


class BrokenSourceError(OSError, ValueError):
    """The source could not be fetched or decoded, and so is not a usable value either."""


def _canvas_size(canvas: Any) -> tuple[int, int]:
    if not (canvas.width and canvas.height):
        raise ValueError(
            f"source is a canvas of size {canvas.height}×{canvas.width}, so it has no pixels; "
            "it was given no size, or has been transferred"
        )
    height, width = canvas.height, canvas.width
    check_limit("source", (height, width, 4), 1)
    check_canvas_size("source", height, width)
    return height, width


def _img_size(img: Any) -> tuple[int, int]:
    if not img.complete:
        raise NotReadyError("source is an img that is still loading")
    if img.naturalWidth and img.naturalHeight:
        return img.naturalHeight, img.naturalWidth
    if url := img.currentSrc or img.src:
        raise BrokenSourceError(f"source is a broken img: {url[:200]} did not load or decode")
    raise NotReadyError("source is an img with no src")


def _video_size(video: Any) -> tuple[int, int]:
    if video.error:
        raise BrokenSourceError(f"source is a broken video: {video.error.message}")
    if not has_frame(video):
        state = "is seeking" if video.seeking else "has no frame yet"
        raise NotReadyError(f"source is a video that {state}")
    return video.videoHeight, video.videoWidth


def _bitmap_size(bitmap: Any) -> tuple[int, int]:
    if not bitmap.width:
        raise ValueError("source is an ImageBitmap that has been closed or transferred")
    return bitmap.height, bitmap.width


def _frame_size(frame: Any) -> tuple[int, int]:
    if not frame.codedWidth:
        raise ValueError("source is a VideoFrame that has been closed or transferred")
    return frame.displayHeight, frame.displayWidth


_DRAWABLES: dict[str, Callable[[Any], tuple[int, int]]] = {
    "OffscreenCanvas": _canvas_size,
    "HTMLCanvasElement": _canvas_size,
    "HTMLImageElement": _img_size,
    "HTMLVideoElement": _video_size,
    "ImageBitmap": _bitmap_size,
    "VideoFrame": _frame_size,
}


def _side(name: str, value: Any) -> int:
    if type(value) is int and value > 0:
        return value
    if value is None:
        raise ValueError(f"source has data but no {name}; expected {{data, width, height}}")
    problem = f"source's {name} is {brief(value)}; expected a whole number above 0"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    number: Any = value
    if not (0 < number < math.inf and number % 1 == 0):
        raise ValueError(problem)
    return int(number)


def _check_length(length: int, height: int, width: int) -> None:
    if not length:
        raise ValueError("source's data is empty, or its buffer was detached by a transfer")
    if length != height * width * 4:
        raise ValueError(
            f"source's data has {length} values; expected {height * width * 4}, "
            f"as RGBA of height {height} and width {width}"
        )


def _python_pixels(data: Any, height: int, width: int) -> Source:
    expected = "expected a Uint8Array, a Uint8ClampedArray or something bytes-like"
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise TypeError(f"source's data is {type_name(data)}; {expected}") from None
    if view.format.lstrip("@=<>!") not in ("B", "c"):
        raise TypeError(f"source's data has items of format {view.format!r}; {expected}")
    _check_length(view.nbytes, height, width)
    flat = np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
    pixels = HeldPixels(flat.reshape(height, width, 4), is_borrowed=True)
    pixels.is_raw = True
    return pixels


def _raw_pixels(data: Any, height: Any, width: Any) -> Source:
    height, width = _side("height", height), _side("width", width)
    kind = class_of(data) if is_js(data) else None
    if kind == "ArrayBuffer":
        data, kind = js.Uint8Array.new(data if data.byteLength else 0), "Uint8Array"
    if kind not in ("Uint8ClampedArray", "Uint8Array"):
        return _python_pixels(data, height, width)
    _check_length(data.length, height, width)
    return TypedPixels(data, height, width)


def _image_data_pixels(pixels: Any) -> Source:
    height, width = pixels.height, pixels.width
    if getattr(pixels, "pixelFormat", None) == "rgba-float16":
        halves = bytes_of_member(pixels, "data")
        _check_length(halves.length // 2, height, width)
        return HalfFloatPixels(halves, height, width)
    data = pixels.data
    _check_length(data.length, height, width)
    return TypedPixels(data, height, width)


def find_source(value: Any, *, display_size: bool = False) -> Source | None:
    """`value` as a Source, or None if it is no kind of source. No pixel is read yet."""
    if is_js(value):
        kind = class_of(value)
        if kind in _DRAWABLES and has(kind):
            height, width = _DRAWABLES[kind](value)
            if display_size and kind == "HTMLImageElement":
                height, width = value.height, value.width
                if not (height and width):
                    raise ValueError(f"source is displayed at {height}×{width}, with no pixels")
            return held_for(value) or DrawnPixels(value, kind, height, width)
        if kind == "ImageData":
            pixels = _image_data_pixels(value)
            if getattr(value, "colorSpace", "srgb") == "srgb":
                return pixels
            return DrawnPixels(canvas_of(value), "OffscreenCanvas", pixels.height, pixels.width)
        if kind != "Symbol" and (data := getattr(value, "data", None)) is not None:
            return _raw_pixels(data, getattr(value, "height", None), getattr(value, "width", None))
    elif isinstance(value, Snapshot):
        return pixels_of(value)
    elif isinstance(value, Mapping) and "data" in value:
        pixels = _raw_pixels(value["data"], value.get("height"), value.get("width"))
        pixels.is_raw = not isinstance(value, CanvasStandIn)
        return pixels
    return None


def check_still_open(pixels: DrawnPixels) -> None:
    if pixels.kind in ("VideoFrame", "ImageBitmap"):
        _DRAWABLES[pixels.kind](pixels.drawable)


def open_source(value: Any, *, display_size: bool = False) -> Source:
    try:
        source = find_source(value, display_size=display_size)
    except NotReadyError as error:
        raise NotReadyError(f"{error}; await from_pixels_async to wait for it") from None
    if source is None:
        raise TypeError(f"source is {type_name(value)}; expected {ACCEPTED}")
    return source


async def when_ready(value: Any, timeout: float, *, display_size: bool = False) -> Source:
    """As `open_source`, once an img has loaded or a video has a frame."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return find_source(value, display_size=display_size) or open_source(value)
        except NotReadyError as error:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"after a timeout of {timeout:g} s, {error}") from None
        await asyncio.sleep(_POLL_SECONDS)
