"""The browser's objects that are sources, and whether each has pixels to give."""

from collections.abc import Callable
from typing import Any

from pixlift.core import Source, check_limit
from pixlift.core.errors import BrokenSourceError, NotReadyError
from pixlift.core.sources import check_length, find_source, raw_pixels, raw_source
from pixlift.host.browser.canvas import canvas_of, check_canvas_size
from pixlift.host.browser.heap import bytes_of_member
from pixlift.host.browser.runtime import JsProxy, class_of, has, js
from pixlift.host.browser.site import video_script
from pixlift.host.browser.sources.streamed import DrawnPixels, HalfFloatPixels, TypedPixels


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
    if not video_script().hasFrame(video):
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


@raw_pixels.register(JsProxy)
def _raw_pixels(data: Any, height: int, width: int) -> Source:
    kind = class_of(data)
    if kind == "ArrayBuffer":
        data = js.Uint8Array.new(data if data.byteLength else 0)
    elif kind not in ("Uint8ClampedArray", "Uint8Array"):
        return raw_pixels.dispatch(object)(data, height, width)  # which says what is wrong with it
    check_length(data.length, height, width)
    return TypedPixels(data, height, width)


def _image_data_pixels(pixels: Any) -> Source:
    height, width = pixels.height, pixels.width
    if getattr(pixels, "pixelFormat", None) == "rgba-float16":
        halves = bytes_of_member(pixels, "data")
        check_length(halves.length // 2, height, width)
        return HalfFloatPixels(halves, height, width)
    data = pixels.data
    check_length(data.length, height, width)
    return TypedPixels(data, height, width)


@find_source.register(JsProxy)
def _find_source(value: Any, *, display_size: bool = False) -> Source | None:
    kind = class_of(value)
    if kind in _DRAWABLES and has(kind):
        height, width = _DRAWABLES[kind](value)
        if display_size and kind == "HTMLImageElement":
            height, width = value.height, value.width
            if not (height and width):
                raise ValueError(f"source is displayed at {height}×{width}, with no pixels")
        return DrawnPixels(value, kind, height, width)
    if kind == "ImageData":
        pixels = _image_data_pixels(value)
        if getattr(value, "colorSpace", "srgb") == "srgb":
            return pixels
        return DrawnPixels(canvas_of(value), "OffscreenCanvas", pixels.height, pixels.width)
    if kind != "Symbol" and (data := getattr(value, "data", None)) is not None:
        return raw_source(data, getattr(value, "height", None), getattr(value, "width", None))
    return None


def check_still_open(pixels: DrawnPixels) -> None:
    if pixels.kind in ("VideoFrame", "ImageBitmap"):
        _DRAWABLES[pixels.kind](pixels.drawable)
