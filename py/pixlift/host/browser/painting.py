"""Painting annotations on a canvas."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import Array, Doubles, row_strips
from pixlift.core.annotations import Annotations, colour_of, palette
from pixlift.host.browser.canvas import check_canvas_size, new_canvas
from pixlift.host.browser.drawing import plain_context, put_strips, require_canvas
from pixlift.host.browser.runtime import js, js_text

_MASK_ALPHA = 115
_SMALLEST_TEXT, _TAG_HEIGHT, _TAG_MARGIN = 11, 1.35, 0.3  # pixels, and then times the text's size
_LONGEST_LABEL = 300
_LOW = 4  # a tag would hide an object that is under so many times the text's size high
_MOST_AVOIDED = 500  # among more, no place is free
_PLAIN_TEXT = {"letterSpacing": "0px", "wordSpacing": "0px", "direction": "ltr"}
# Further out, browsers lose lines to rounding, or spend minutes on them.
_FAR = 1e6


class _Tag(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def _overlaps(tags: Doubles, others: Doubles) -> Doubles:
    """How much of the others each tag covers. Both are (N, 4) as left, top, width and height."""
    starts = np.maximum(tags[:, None, :2], others[:, :2])
    ends = np.minimum(tags[:, None, :2] + tags[:, None, 2:], others[:, :2] + others[:, 2:])
    return np.asarray((ends - starts).clip(0).prod(axis=2).sum(axis=1))


def paint(canvas: Any, annotations: Annotations) -> None:
    require_canvas(canvas)
    with plain_context(canvas) as context:
        size = canvas.height, canvas.width
        if not all(size):
            raise ValueError("canvas has no pixels; draw the picture on it first")
        if annotations.mask is not None and annotations.mask.size:
            _paint_mask(context, annotations.mask, size)
        unit = math.sqrt(size[0] * size[1])
        objects = annotations.objects()
        colours = [colour_of(kind) for kind in annotations.classes or [0] * len(objects)]
        context.lineWidth, context.lineJoin = max(round(unit / 280), 2), "round"
        context.setLineDash(js.Array.new())
        painters = _paint_outline, _paint_outline, _paint_dots
        for painter, outlines in zip(painters, annotations.outlines(), strict=True):
            for number, points in enumerate(outlines):
                colour = colours[number] if len(outlines) == len(objects) else colour_of(0)
                painter(context, _showing(points, size, context.lineWidth).tolist(), _css(colour))
        labels = _Labels(context, size, max(round(unit / 36), _SMALLEST_TEXT), objects)
        for text, points, colour in zip(annotations.labels or (), objects, colours, strict=False):
            labels.paint(text, points, colour)


def _showing(points: Doubles, size: tuple[int, int], line: float) -> Doubles:
    """A point on the picture's edge moves in, so that all of its line shows."""
    inside = points.clip(line / 2, np.subtract(size[::-1], line / 2))
    return np.where(abs(points - inside) <= line, inside, points.clip(-_FAR, _FAR))


def _css(colour: list[int]) -> str:
    return f"#{bytes(colour).hex()}"


def _paint_outline(context: Any, points: list[list[float]], colour: str) -> None:
    path = js.Path2D.new()  # the context's own path is the caller's, and cannot be saved
    for x, y in points:
        path.lineTo(x, y)
    path.closePath()
    context.strokeStyle = colour
    context.stroke(path)


def _paint_dots(context: Any, points: list[list[float]], colour: str) -> None:
    line = context.lineWidth
    for style, radius in (("#000000a0", 2 * line), (colour, 1.5 * line)):
        path = js.Path2D.new()
        for x, y in points:
            path.moveTo(x + radius, y)
            path.arc(x, y, radius, 0, math.tau)
        context.fillStyle = style
        context.fill(path)


@cache
def _overlay() -> Any:
    return new_canvas("annotate")


def _paint_mask(context: Any, mask: Array, size: tuple[int, int]) -> None:
    height, width = mask.shape[:2]
    check_canvas_size("mask", height, width)
    strips = ((top, _tinted(mask[top:bottom])) for top, bottom in row_strips(height, 4 * width))
    put_strips(strips, (height, width), _overlay())
    context.imageSmoothingEnabled = (
        mask.ndim == 3 or mask.dtype.kind in "bf"
    )  # no class between two
    context.drawImage(_overlay(), 0, 0, size[1], size[0])


def _tinted(mask: Array) -> Array:
    """RGBA, with each pixel as one number."""
    mask = np.ascontiguousarray(mask)
    if mask.ndim == 3:
        return np.pad(mask, ((0, 0), (0, 0), (0, 1)), constant_values=255).view("<u4")[..., 0]
    if mask.dtype.kind in "iu":
        colours = np.pad(palette(), ((0, 0), (0, 1)), constant_values=_MASK_ALPHA).view("<u4")[:, 0]
        return np.asarray(colours.take(mask.astype(np.uint16) % len(colours)) * (mask >= 0))
    shares = np.fmin(np.fmax(mask, np.float32(0)), 1)  # NaN is 0
    alpha = (shares * _MASK_ALPHA + 0.5).astype("<u4")
    return np.asarray(alpha << 24 | int.from_bytes(colour_of(0), "little"))


class _Labels:
    """Each lies on a tag of its class's colour, inside the canvas.

    If it can, a tag covers no other, and no object that it would hide, such as a line of text.
    """

    def __init__(
        self, context: Any, size: tuple[int, int], text_size: int, objects: list[Doubles]
    ) -> None:
        self._context, (self._height, self._width) = context, size
        self._text_size = min(text_size, max(int(self._height / _TAG_HEIGHT), 1))
        bounds = [[*one.min(axis=0), *np.ptp(one, axis=0)] for one in objects if one.size]
        self._taken = np.reshape([one for one in bounds if one[3] < _LOW * text_size], (-1, 4))
        context.textAlign, context.textBaseline = "left", "alphabetic"
        for name, plain in _PLAIN_TEXT.items():
            if hasattr(context, name):
                setattr(context, name, plain)

    def paint(self, label: str, points: Doubles, colour: list[int]) -> None:
        if not (label and points.size):
            return
        context, (text, size, width) = self._context, self._fitted(label[:_LONGEST_LABEL])
        tag = self._placed(points, math.ceil(width), math.ceil(size * _TAG_HEIGHT))
        context.fillStyle = _css(colour)
        context.fillRect(*tag)
        is_light = np.dot((np.divide(colour, 255) ** 2.2), (0.2126, 0.7152, 0.0722)) > 0.18
        context.fillStyle = "black" if is_light else "white"
        context.fillText(js_text(text), tag.left + size * _TAG_MARGIN, tag.top + size)

    def _fitted(self, text: str) -> tuple[str, int, float]:
        """A label that is too long gets smaller, and then shorter."""
        size, length = self._text_size, len(text)
        while True:
            shown = text if length == len(text) else f"{text[:length]}…"
            self._context.font = f"600 {size}px system-ui, sans-serif"
            width = self._context.measureText(js_text(shown)).width + 2 * size * _TAG_MARGIN
            if width <= self._width or not length:
                return shown, size, min(width, self._width)
            if size > _SMALLEST_TEXT:
                size = max(int(size * self._width / width), _SMALLEST_TEXT)
            else:
                length = int(length * self._width / width)

    def _placed(self, points: Doubles, width: int, height: int) -> _Tag:
        """Above the corner at the top left, or else below it, at another corner, or beside one."""
        line = self._context.lineWidth / 2
        sums, differences = points.sum(axis=1), points[:, 0] - points[:, 1]
        corners = points[[sums.argmin(), differences.argmin(), differences.argmax(), sums.argmax()]]
        inward = corners + np.array([[-line, 0]] * 2 + [[line - width, 0]] * 2)
        beside = corners[::2] + np.array([[-line - width, 0], [line, 0]])
        places = np.vstack([(inward[:, None] - [[0, height], [0, 0]]).reshape(-1, 2), beside])
        places = np.rint(places.clip(0, (self._width - width, self._height - height)))
        tags = np.hstack([places, np.tile([width, height], (len(places), 1))])
        tag = tags[_overlaps(tags, self._taken[-_MOST_AVOIDED:]).argmin()]
        self._taken = np.vstack([self._taken[-_MOST_AVOIDED:], tag])
        return _Tag(*tag.tolist())
