"""Putting pixels on a canvas: the caller's, or one that the browser then encodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pixlift.core import Strips, foreign_class, type_name
from pixlift.core.arguments.drawing import rgba_strips
from pixlift.core.arguments.images import Image
from pixlift.host.browser import heap, site
from pixlift.host.browser.canvas import (
    CANVASES,
    check_canvas_size,
    new_canvas,
    paint,
    read_failure,
    resize,
)
from pixlift.host.browser.runtime import Exports, JsException, js, js_object, require, settled
from pixlift.host.browser.sources.streamed import DrawnPixels


class Awaited(NamedTuple):
    """What a GPU was to draw on a canvas, until it is known whether it has."""

    token: object
    image: Image
    canvas: Any


awaited: dict[int, Awaited] = {}  # the last for each canvas, by its js_id
_screen_scripts: Exports | None = None


def require_canvas(canvas: object) -> None:
    if foreign_class(canvas) not in CANVASES:
        raise TypeError(f"canvas is {type_name(canvas)}; expected a canvas or an OffscreenCanvas")


def _new_image_data(height: int, width: int) -> Any:
    try:
        return require("ImageData", "to_pixels").new(width, height)
    except JsException as error:
        raise MemoryError(f"the browser has no room for a {height}×{width} image") from error


# One to reuse. Touching a new one's memory takes longer than all else in drawing a frame.
_spare_image_data = lru_cache(maxsize=1)(_new_image_data)


def _filled(pixels: Any, strips: Strips) -> Any:
    data, row_bytes = pixels.data, pixels.width * 4
    for top, rgba in strips:
        heap.copy_to_js(data, top * row_bytes, rgba)
    return pixels


def image_data(strips: Strips, size: tuple[int, int]) -> Any:
    return _filled(_new_image_data(*size), strips)


def screen_scripts() -> Any:
    """What worker/screen/index.js exports, or None without a site, or until it has loaded."""
    global _screen_scripts
    if not _screen_scripts and (module := getattr(site.services(), "screen", None)):
        _screen_scripts = Exports(module)
    return _screen_scripts


@cache
def _has_hardware() -> bool:
    if driver := screen_scripts().openWebgl(False):
        driver.close()
    return bool(driver)


def has_gpu() -> bool:
    """Whether this thread's WebGL 2 is hardware."""
    return bool(screen_scripts()) and _has_hardware()


def own_canvas(purpose: str) -> Any:
    """One that will be read, and so is kept off the GPU."""
    canvas = new_canvas(purpose)
    canvas.getContext("2d", willReadFrequently=True)
    return canvas


def context_of(canvas: Any, *, is_on_gpu: bool) -> Any:
    """Its 2D context. Only the first request for one decides where the canvas lies."""
    try:
        context = canvas.getContext("2d", willReadFrequently=not is_on_gpu)
    except JsException as error:
        raise ValueError(f"canvas cannot be drawn on; was it transferred? {error}") from error
    if not context:
        raise ValueError("canvas has a context that is not 2D; draw on a canvas of its own")
    return context


@contextmanager
def plain_context(canvas: Any, size: tuple[int, int] | None = None) -> Iterator[Any]:
    """The canvas's 2D context, at `size`, free for a while of the caller's own settings."""
    if size:
        check_canvas_size("image", *size)
    # A canvas is accelerated only where WebGL is. Software would be slower, and in a worker of
    # WebKitGTK, which has no WebGL, drawing again and again on such a canvas crashes.
    context = context_of(canvas, is_on_gpu=has_gpu())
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


def put_strips(strips: Strips, size: tuple[int, int], canvas: Any) -> None:
    pixels = _filled(_spare_image_data(*size), strips)
    with plain_context(canvas, size) as context:
        context.putImageData(pixels, 0, 0)


def _put_white_under(context: Any, height: int, width: int) -> None:
    context.globalCompositeOperation, context.fillStyle = "destination-over", "white"
    context.fillRect(0, 0, width, height)


def _draw_directly(drawable: Any, height: int, width: int, canvas: Any) -> None:
    """The browser draws it. White then goes under it, as WebKitGTK copies a video's alpha."""
    with plain_context(canvas, (height, width)) as context:
        if drawable != canvas:
            context.clearRect(0, 0, width, height)
            try:
                paint(context, drawable, 0, 0, width, height)
            except JsException as error:
                raise read_failure(error) from None
        _put_white_under(context, height, width)


def draw(image: Image, canvas: Any, max_value: float | None) -> None:
    require_canvas(canvas)
    if awaited:
        awaited.pop(canvas.js_id, None)
    if isinstance(image, DrawnPixels) and max_value is None:
        _draw_directly(image.picture, image.height, image.width, canvas)
    else:
        put_strips(rgba_strips(image, max_value), image.shape[:2], canvas)


def draw_under(image: Image, canvas: Any) -> None:
    """Where a picture was left clear, put it beneath whatever has been drawn since."""
    if (canvas.height, canvas.width) == image.shape[:2]:
        draw(image, spare := own_canvas("draw"), None)
        with plain_context(canvas) as context:
            context.globalCompositeOperation = "destination-over"
            context.drawImage(spare, 0, 0)


async def encode(strips: Strips, size: tuple[int, int], kind: str, quality: int) -> bytes:
    require("OffscreenCanvas", purpose := f"format={kind!r}")
    canvas = own_canvas(purpose)
    try:
        put_strips(strips, size, canvas)
        if kind == "jpeg":
            with plain_context(canvas) as context:
                _put_white_under(context, *size)
        options = js_object({"type": f"image/{kind}", "quality": quality / 100})
        blob = await settled(canvas, "convertToBlob", options)
        if blob.type != f"image/{kind}":  # it has made a PNG instead, as Safari does for WebP
            raise RuntimeError(f"this browser cannot write format={kind!r}; use 'png' or 'jpeg'")
        return bytes(heap.JsBytes(js.Uint8Array.new(await settled(blob, "arrayBuffer"))))
    except JsException as error:
        raise OSError(f"the browser cannot encode image as {kind}: {error}") from None
    finally:
        resize(canvas, 1, 1)  # which frees its memory now
