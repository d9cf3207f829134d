"""Canvases: making one, what this browser's can hold, and reading through the shared scratch one.

A canvas that is too large, or that has lost its memory, raises nothing: it reads as zeros.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from pixlift.core import warn
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import JsException, class_of, has, js, require
from pixlift.host.browser.site import video_script

CANVASES = ("HTMLCanvasElement", "OffscreenCanvas")
VIDEOS = ("HTMLVideoElement", "VideoFrame")
# Every browser has canvases that are this long each way. Older iPhones have none larger.
SAFE_SIDE = 4096
_PROBE_SIDE = 32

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


def resize(canvas: Any, height: int, width: int) -> None:
    # Assigning a size reallocates and resets the canvas, even if it is the same size.
    if canvas.width != width or canvas.height != height:
        canvas.width, canvas.height = width, height


def _new_context(height: int, width: int) -> Any:
    canvas = new_canvas("reading this source")
    resize(canvas, height, width)
    return canvas.getContext("2d", willReadFrequently=True)


def _is_alive(context: Any) -> bool:
    """It leaves the pixels as they are. Noise may change the last bits of what is read."""

    def shows_something() -> bool:
        return bool(context.getImageData(0, 0, 1, 1).data[3] > 1)

    if shows_something():
        return True
    corner = context.getImageData(0, 0, 1, 1)
    context.fillRect(0, 0, 1, 1)
    is_alive = shows_something()
    context.putImageData(corner, 0, 0)
    return is_alive


@lru_cache(maxsize=16)
def _can_hold(height: int, width: int) -> bool:
    with suppress(JsException):
        if context := _new_context(height, width):
            try:
                return _is_alive(context)
            finally:
                resize(context.canvas, 1, 1)  # which frees its memory now
    return False


def check_canvas_size(name: str, height: int, width: int) -> None:
    if max(height, width) > SAFE_SIDE and not _can_hold(height, width):
        raise ValueError(
            f"{name} is {height}×{width}, which is larger than a canvas can be in this browser; "
            f"{SAFE_SIDE}×{SAFE_SIDE} works everywhere"
        )


@cache
def _drops_alpha_planes() -> bool:
    """Firefox takes a frame in I420A for opaque when it draws one."""
    planes, context = js.Uint8Array.new(10), _new_context(2, 2)
    with closing(
        js.VideoFrame.new(planes, format="I420A", codedWidth=2, codedHeight=2, timestamp=0)
    ) as frame:
        context.drawImage(frame, 0, 0)
    return bool(context.getImageData(0, 0, 1, 1).data[3] > 128)


def paint(context: Any, drawable: Any, *place: int) -> None:
    """`drawImage`, on a canvas that is empty."""
    kind = class_of(drawable)
    form = str(drawable.format) if kind == "VideoFrame" else ""
    if form[4:5] == "A" and _drops_alpha_planes():
        raise ValueError(
            f"source is a VideoFrame in {form}, whose alpha this browser drops when it draws one. "
            "`await snapshot(frame)` reads I420A without drawing it"
        )
    if kind in VIDEOS:
        video_script().paint(context, drawable, *place)
    else:
        context.drawImage(drawable, *place)


def still_of(video: Any, height: int, width: int) -> Any:
    """The 2D context of a new canvas, which shows a video or a frame at this size."""
    check_canvas_size("the video", height, width)
    context = _new_context(height, width)
    paint(context, video, 0, 0, width, height)
    return context


def canvas_of(pixels: Any) -> Any:
    """A new canvas that shows an ImageData, whose colours the browser converts to sRGB."""
    check_canvas_size("source", pixels.height, pixels.width)
    context = _new_context(pixels.height, pixels.width)
    context.putImageData(pixels, 0, 0)
    return context.canvas


def scratch_showing(
    drawable: Any, size: tuple[int, int], tile: tuple[int, int], token: object
) -> Any:
    """The scratch 2D context, showing `drawable` at `size` from the corner `tile` on, and no more.

    It draws once for each `token` and tile.
    """
    global _scratch, _shown
    (height, width), (top, left) = size, tile
    rows, columns = min(height - top, SAFE_SIDE), min(width - left, SAFE_SIDE)
    if _shown == (token, tile):
        return _scratch
    for _ in range(2):
        _scratch, _shown = _scratch or _new_context(rows, columns), None
        if _scratch:
            resize(_scratch.canvas, rows, columns)
            _scratch.clearRect(0, 0, columns, rows)
            paint(_scratch, drawable, -left, -top, width, height)
            if _is_alive(_scratch):  # which raises if the pixels are from another origin
                _shown = token, tile
                _noise.announce()
                return _scratch
        _scratch = None
    raise MemoryError("the browser gives no working canvas to read source through")


class _Noise:
    """Whether `getImageData` changes what it reads, as it does in some privacy modes."""

    def __init__(self) -> None:
        self._context: Any = None
        self._tried: Any = None  # the function, which an extension may replace at any time
        self._is_found = self._is_announced = False

    def is_found(self) -> bool:
        self._context = self._context or _new_context(_PROBE_SIDE, _PROBE_SIDE)
        if self._context and (read := self._context.getImageData) != self._tried:
            known = (np.arange(4 * _PROBE_SIDE**2) ** 2 % 251).astype(np.uint8)
            known[3::4] = 255
            pixels = self._context.createImageData(_PROBE_SIDE, _PROBE_SIDE)
            heap.copy_to_js(pixels.data, 0, known)
            self._context.putImageData(pixels, 0, 0)
            found = heap.from_typed_array(read(0, 0, _PROBE_SIDE, _PROBE_SIDE).data)
            self._tried, self._is_announced = read, False
            self._is_found = bool(found.any() and (found != known).any())
        return self._is_found

    def announce(self) -> None:
        if self.is_found() and not self._is_announced:
            self._is_announced = True
            warn(
                "this browser adds noise to what is read from a canvas, as privacy modes do, so "
                "pixels may be inexact. An ImageData, raw data and read_image of a PNG are exact"
            )


_noise = _Noise()


def is_noisy() -> bool:
    return (has("OffscreenCanvas") or has("document")) and _noise.is_found()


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
