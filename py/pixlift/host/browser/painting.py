"""The browser's part in annotating: its fonts, and laying what was painted over a canvas."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.host.browser import heap
from pixlift.host.browser.canvas import SAFE_SIDE, check_canvas_size, new_canvas, resize
from pixlift.host.browser.drawing import plain_context, put_strips, require_canvas
from pixlift.host.browser.runtime import js_text


@cache
def _canvas(use: str) -> Any:
    return new_canvas("annotate")


def paint_over(canvas: Any, paint: Callable[[Bytes], None]) -> None:
    """The canvas is never read: it may hold another origin's pixels, or read back with noise."""
    require_canvas(canvas)
    with plain_context(canvas) as context:
        size = canvas.height, canvas.width
        if not all(size):
            raise ValueError("canvas has no pixels; draw the picture on it first")
        check_canvas_size("canvas", *size)
        paint(overlay := np.zeros((*size, 4), np.uint8))
        put_strips(iter([(0, overlay)]), size, _canvas("overlay"))
        context.drawImage(_canvas("overlay"), 0, 0)


def _pen(size: int) -> Any:
    """A context that has room for a line of text."""
    canvas = _canvas("text")
    resize(canvas, max(canvas.height, 2 * size), SAFE_SIDE)
    context = canvas.getContext("2d", willReadFrequently=True)
    context.font = f"600 {size}px system-ui, sans-serif"
    return context


def text_width(text: str, size: int) -> float:
    return float(_pen(size).measureText(js_text(text)).width)


def lettering(text: str, size: int, shape: tuple[int, int], ink: str) -> Bytes:
    context, (height, width) = _pen(size), shape
    context.clearRect(0, 0, width, height)
    context.fillStyle = ink
    context.fillText(js_text(text), 0, size)
    return heap.from_typed_array(context.getImageData(0, 0, width, height).data).reshape(*shape, 4)
