"""The browser's part in annotating: its fonts, and laying what was painted over a canvas."""

from functools import cache
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.core.annotations import Paint
from pixlift.host.browser import heap
from pixlift.host.browser.canvas import check_canvas_size, new_canvas, resize
from pixlift.host.browser.drawing import plain_context, put_strips, require_canvas
from pixlift.host.browser.runtime import js_text


@cache
def _scratch(use: str) -> Any:
    """A 2D context for each use."""
    return new_canvas("annotate").getContext("2d", willReadFrequently=True)


def paint_over(canvas: Any, paint: Paint) -> None:
    """The canvas is never read: it may hold another origin's pixels, or read back with noise."""
    require_canvas(canvas)
    with plain_context(canvas) as context:
        size = canvas.height, canvas.width
        if not all(size):
            raise ValueError("canvas has no pixels; draw the picture on it first")
        check_canvas_size("canvas", *size)
        left, top, right, bottom = paint(rgba := np.zeros((*size, 4), np.uint8))
        if left < right and top < bottom:
            overlay, part = _scratch("overlay").canvas, (left, top, right - left, bottom - top)
            put_strips(iter([(top, rgba[top:bottom])]), size, overlay)
            context.drawImage(overlay, *part, *part)


def _pen(size: int) -> Any:
    context = _scratch("text")
    context.font = f"600 {size}px system-ui, sans-serif"
    return context


def text_width(text: str, size: int) -> float:
    return float(_pen(size).measureText(js_text(text)).width)


def lettering(text: str, size: int, shape: tuple[int, int], ink: str) -> Bytes:
    canvas, (height, width) = _scratch("text").canvas, shape
    resize(canvas, max(canvas.height, height), max(canvas.width, width))
    context = _pen(size)
    context.clearRect(0, 0, width, height)
    context.fillStyle = ink
    context.fillText(js_text(text), 0, size)
    return heap.from_typed_array(context.getImageData(0, 0, width, height).data).reshape(*shape, 4)
