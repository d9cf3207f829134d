"""Putting pixels on the caller's canvas."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from pixlift.browser import heap
from pixlift.browser.canvas import (
    CANVASES,
    VIDEOS,
    check_alpha_plane,
    check_canvas_size,
    erased_video,
    read_failure,
    resize,
    still_of,
    try_to_draw,
)
from pixlift.browser.runtime import JsException, class_of, is_js, require
from pixlift.core.values import type_name


def require_canvas(canvas: object) -> None:
    if not (is_js(canvas) and class_of(canvas) in CANVASES):
        raise TypeError(f"canvas is {type_name(canvas)}; expected a canvas or an OffscreenCanvas")


def new_image_data(height: int, width: int) -> Any:
    try:
        return require("ImageData", "to_pixels").new(width, height)
    except JsException as error:
        raise MemoryError(f"the browser has no room for a {height}×{width} image") from error


@lru_cache(maxsize=1)
def spare_image_data(height: int, width: int) -> Any:
    """One to reuse. Touching a new one's memory takes longer than all else in drawing a frame."""
    return new_image_data(height, width)


def fill_image_data(pixels: Any, strips: Iterable[tuple[int, NDArray[Any]]]) -> Any:
    """Copy in strips of RGBA, each given with its top row."""
    data, row_bytes = pixels.data, pixels.width * 4
    for top, rgba in strips:
        heap.copy_to_js(data, top * row_bytes, rgba)
    return pixels


@contextmanager
def plain_context(canvas: Any, size: tuple[int, int] | None = None) -> Iterator[Any]:
    """The canvas's 2D context, at `size`, free for a while of the caller's own settings."""
    if size:
        check_canvas_size("image", *size)
    try:
        # Kept off the GPU: WebKitGTK crashes when a worker draws again and again on one there.
        context = canvas.getContext("2d", willReadFrequently=True)
    except JsException as error:
        raise ValueError(f"canvas cannot be drawn on; was it transferred? {error}") from error
    if not context:
        raise ValueError("canvas has a context that is not 2D; draw on a canvas of its own")
    if size:
        resize(canvas, *size)
    context.save()
    try:
        context.resetTransform()
        context.globalAlpha, context.globalCompositeOperation = 1, "source-over"
        context.shadowColor = "transparent"
        if hasattr(context, "filter"):  # in WebKit, setting it would make it seem to be there
            context.filter = "none"
        yield context
    finally:
        context.restore()


def put_image_data(pixels: Any, canvas: Any) -> None:
    with plain_context(canvas, (pixels.height, pixels.width)) as context:
        context.putImageData(pixels, 0, 0)


def draw_directly(drawable: Any, height: int, width: int, canvas: Any) -> None:
    """The browser draws it, over white."""
    check_alpha_plane(drawable)
    with plain_context(canvas, (height, width)) as context:
        context.fillStyle = "white"
        if drawable == canvas:
            context.globalCompositeOperation = "destination-over"
        context.fillRect(0, 0, width, height)
        try:
            if drawable != canvas and not try_to_draw(context, drawable, 0, 0, width, height):
                context.fillRect(0, 0, width, height)
                context.drawImage(still_of(drawable, height, width).canvas, 0, 0)
        except JsException as error:
            raise read_failure(error) from None
        if class_of(drawable) in VIDEOS and erased_video() == "copied":
            context.globalCompositeOperation = "destination-over"
            context.fillRect(0, 0, width, height)
