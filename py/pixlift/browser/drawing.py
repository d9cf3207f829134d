"""Putting pixels on the caller's canvas, by way of an ImageData."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from pixlift.browser import heap
from pixlift.browser.canvas import CANVASES, check_canvas_size, resize
from pixlift.browser.runtime import JsException, class_of, is_js, require, type_name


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


def put_image_data(pixels: Any, canvas: Any) -> None:
    check_canvas_size("image", pixels.height, pixels.width)
    try:
        # Kept off the GPU: WebKitGTK crashes when a worker draws again and again on one there.
        context = canvas.getContext("2d", willReadFrequently=True)
        if not context:
            raise ValueError("canvas has a context that is not 2D; draw on a canvas of its own")
        resize(canvas, pixels.height, pixels.width)
        context.putImageData(pixels, 0, 0)
    except JsException as error:
        raise ValueError(f"canvas cannot be drawn on; was it transferred? {error}") from error
