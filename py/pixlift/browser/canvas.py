"""Canvases: making one, reading through the shared scratch one, and drawing on the caller's."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from pixlift.browser import heap
from pixlift.browser.runtime import JsException, class_of, has, is_js, js, require, type_name

CANVASES = ("HTMLCanvasElement", "OffscreenCanvas")

_scratch: Any = None
_shown: object = None  # stands for the picture that the scratch canvas holds


def new_canvas(purpose: str) -> Any:
    if has("OffscreenCanvas") or not has("document"):
        return require("OffscreenCanvas", purpose).new(1, 1)
    return js.document.createElement("canvas")


def new_canvases(purpose: str) -> Iterator[Any]:
    """One of each kind that there is here. In WebKit only an element may have WebGL."""
    yield new_canvas(purpose)
    if has("OffscreenCanvas") and has("document"):
        yield js.document.createElement("canvas")


def _resize(canvas: Any, height: int, width: int) -> None:
    # Assigning a size reallocates and resets the canvas, even if it is the same size.
    if canvas.width != width or canvas.height != height:
        canvas.width, canvas.height = width, height


def scratch_showing(drawable: Any, height: int, width: int, token: object) -> Any:
    """The scratch 2D context, showing `drawable` and nothing else. It draws once per `token`."""
    global _scratch, _shown
    if _scratch is None:
        _scratch = new_canvas("reading this source").getContext("2d", willReadFrequently=True)
    if _shown is not token:
        _shown = None
        _resize(_scratch.canvas, height, width)
        _scratch.clearRect(0, 0, width, height)
        _scratch.drawImage(drawable, 0, 0, width, height)
        _shown = token
    return _scratch


def read_failure(error: JsException) -> Exception:
    """The Python error for one that the browser raised while a source was read."""
    global _scratch, _shown
    _scratch = _shown = None  # in Firefox, a canvas that was tainted once stays so
    if error.name == "SecurityError":
        return PermissionError(
            "source holds pixels from another origin. Set crossOrigin = 'anonymous' on the img or "
            "video before its src, and have that server send Access-Control-Allow-Origin"
        )
    kind = TypeError if error.name == "TypeError" else ValueError
    return kind(f"the browser cannot read source: {error}")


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
    try:
        context = canvas.getContext("2d")
        if not context:
            raise ValueError("canvas has a context that is not 2D; draw on a canvas of its own")
        _resize(canvas, pixels.height, pixels.width)
        context.putImageData(pixels, 0, 0)
    except JsException as error:
        raise ValueError(f"canvas cannot be drawn on; was it transferred? {error}") from error
