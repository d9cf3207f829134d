"""A Frame and its edits as passes of quads, which worker/screen/shader.js draws.

Each quad is laid over its target. It is 28 floats: its edges, a head, and five fields of four that
its kind gives a meaning to. The quads and all arrays go up in two stores of plain memory: a fresh
one for each picture, and one that keeps text, colours and weights from frame to frame.
"""

import json
import math
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds

from pixlift.core import Array, Bytes, Doubles, HeldPixels, Source
from pixlift.core.addresses import address
from pixlift.core.annotations import Annotations, Edges, Stamp
from pixlift.core.arguments.arrays import as_pixel
from pixlift.core.arguments.masks import as_weights
from pixlift.core.edits import Blend, Blur, Redact, step_of
from pixlift.core.limits import MOST_PIXELS_ON_A_GPU
from pixlift.core.mask import Bounds, Mask
from pixlift.core.yuv import YuvPixels
from pixlift.drawing.filters import blur_tables, scale_table
from pixlift.drawing.layout import lay_out
from pixlift.geometry.plans import Size
from pixlift.ops import blend, redact

T = TypeVar("T")

# The numbers of textures. Pictures follow them, and those that are borrowed go from -1 down.
_CANVAS, _FRESH, _KEPT, _BLANK, _ACROSS, _DOWN, _PLANES, _FIRST_PICTURE = range(8)
_QUAD = 28
_PLANES_WIDTH = 2048
_FRESH_BYTES, _KEPT_BYTES = 64 << 20, 8 << 20
_USUAL_PICTURES, _MOST_PICTURES, _MOST_BORROWED = 4, 8, 5
_MOST_EDITS, _MOST_BOXES, _MOST_PASSES, _MOST_QUADS = 64, 256, 256, 100_000
_LONGEST_SIDE, _MOST_SIGMA = 4096, 256


class DeclinedError(Exception):
    """The CPU must draw this picture."""


def _require(condition: object) -> None:
    if not condition:
        raise DeclinedError


class Target(NamedTuple):
    number: int
    width: int
    height: int


class Shared(NamedTuple):
    """Each gives a texture that a model's backend has, or None."""

    picture: Callable[[Source], Any]
    labels: Callable[[Array], Any]


class _Store:
    """Where arrays lie in the shader's memory. They must never change."""

    def __init__(self, number: int, capacity: int) -> None:
        self._number, self._capacity = number, capacity
        self._placed: dict[int, tuple[Array, tuple[int, ...]]] = {}
        self.size = 0

    def place(self, array: Array, spans: list[int], alignment: int = 4) -> tuple[int, ...]:
        """The byte at which it starts, and its strides. Its memory is sent as it lies."""
        if found := self._placed.get(id(array)):
            return found[1]
        low, high = byte_bounds(array)
        before, length = address(array) - low, high - low
        start = -(-(self.size + before) // alignment) * alignment
        self.size = start - before + length
        _require(self.size <= self._capacity)
        spans += self._number, start - before, low, length
        self._placed[id(array)] = array, (place := (start, *array.strides))
        return place


class Memory:
    """What stays on the GPU from one picture to the next."""

    def __init__(self) -> None:
        self.kept = _Store(_KEPT, _KEPT_BYTES)
        self.pictures: dict[int, tuple[weakref.ref[Source], Size]] = {}  # the oldest first
        self.scratch = 1, 1


class Plan:
    """The passes for one picture. If they are not carried out, `memory` is no longer true."""

    def __init__(self, kinds: dict[str, int], memory: Memory, shared: Shared | None) -> None:
        if memory.kept.size > _KEPT_BYTES // 2:
            memory.kept = _Store(_KEPT, _KEPT_BYTES)
        self._kinds, self._memory, self._shared = kinds, memory, shared
        self._fresh, self._edits = _Store(_FRESH, _FRESH_BYTES), 0
        self._quads: list[float] = []
        self._passes: list[Any] = []
        self._used: set[int] = set()  # the numbers of the pictures that must stay
        self._sources: list[Source] = []  # a borrowed texture is good only while its source lives
        self.spans: list[int] = []
        self.borrowed: list[Any] = []
        self.is_secret = False  # it hides something

    def to_canvas(self, source: Source) -> str:
        self._draw(source, Target(_CANVAS, source.width, source.height))
        return self._finished()

    def to_planes(self, source: Source, weights: Array, size: int) -> str:
        """Four of the planes' `size` bytes go into each pixel of the last target."""
        picture = self._texture(source)
        target = Target(_PLANES, _PLANES_WIDTH, math.ceil(size / (4 * _PLANES_WIDTH)))
        rows = [value for row in weights.tolist() for value in (*row, 0)]
        fields = *rows, source.width, source.height
        self._add(target, "PLANES", _whole(target), fields, picture)
        return self._finished()

    def _finished(self) -> str:
        _require(len(self._passes) <= _MOST_PASSES)
        start, _ = self._fresh.place(np.array(self._quads, np.float32), self.spans, 4 * _QUAD)
        for *_, batches in self._passes:
            for batch in batches:
                batch[2] += start // (4 * _QUAD)
        return json.dumps(self._passes)

    # Quads

    def _add(
        self,
        target: Target,
        kind: str,
        window: Edges,
        fields: Sequence[float] = (),
        picture: int = _BLANK,
        labels: int = _FRESH,
    ) -> None:
        self._batch(target, picture, labels, 1)
        self._quads += (*window, *self._head(target, kind), *fields, *[0] * (20 - len(fields)))

    def _head(self, target: Target, kind: str) -> tuple[int, ...]:
        return self._kinds[kind], target.number == _CANVAS, target.width, target.height

    def _batch(self, target: Target, picture: int, labels: int, count: int) -> None:
        """Quads in a row share a pass if they share a target, and a draw if their textures too."""
        passes, first = self._passes, len(self._quads) // _QUAD
        _require(first + count <= _MOST_QUADS)
        if not passes or passes[-1][0] != target.number:
            is_scratch = target.number in (_ACROSS, _DOWN)
            clears = is_scratch or all(one[0] != target.number for one in passes)
            passes.append((*target, clears, []))
        batches = passes[-1][-1]
        if not batches or batches[-1][:2] != [labels, picture]:
            batches.append([labels, picture, first, 0])
        batches[-1][3] += count

    def _keep(self, array: Array) -> int:
        """The word at which it starts."""
        return self._memory.kept.place(np.ascontiguousarray(array), self.spans)[0] // 4

    def _plane(self, array: Array) -> tuple[int, ...]:
        return self._fresh.place(array, self.spans)

    def _borrow(self, texture: Any) -> int:
        if texture not in self.borrowed:
            _require(texture and len(self.borrowed) < _MOST_BORROWED)
            self.borrowed.append(texture)
        return -1 - self.borrowed.index(texture)

    # Pictures

    def _texture(self, source: Source, size: Size | None = None) -> int:
        """The number of a texture that shows it, scaled to cover any size. A few are kept."""
        _require(_fits(source))
        pictures, size = self._memory.pictures, size or source.shape[:2]
        found = (
            number for number, (one, its) in pictures.items() if one() is source and its == size
        )
        number, is_scaled = next(found, None), size != source.shape[:2]
        if not number and self._shared and not (is_scaled or step_of(source)):
            self._sources.append(source)
            return self._borrow(self._shared.picture(source))
        is_new, number = not number, number or self._free_number()
        pictures.pop(number, None)
        pictures[number] = weakref.ref(source), size
        self._used.add(number)
        if is_new:
            fill = self._scale if is_scaled else self._draw if step_of(source) else self._convert
            fill(source, Target(number, size[1], size[0]))
        return number

    def _free_number(self) -> int:
        pictures = self._memory.pictures
        unused = [number for number in pictures if number not in self._used]
        gone = [number for number in unused if not pictures[number][0]()]
        if gone or (unused and len(pictures) >= _USUAL_PICTURES):
            return gone[-1] if gone else unused[0]  # the last to go is likely to have the size
        _require(len(pictures) < _MOST_PICTURES)
        return _FIRST_PICTURE + len(pictures)

    def _convert(self, source: Source, target: Target) -> None:
        shown = source.shown()
        if isinstance(shown, YuvPixels):
            (down, across), colours = shown.blocks, shown.colours
            fields = (
                *(number for plane in shown.planes for number in self._plane(plane)),
                *(across.shift, down.shift, across.phase, down.phase),
                *(*colours.of_u, colours.gain, *colours.of_v, colours.bias),
            )
            self._add(target, "YUV", _whole(target), fields)
        elif isinstance(shown, HeldPixels):
            self._add(target, "BYTES", _whole(target), self._plane(shown.frame))
        else:
            raise DeclinedError

    def _scale(self, source: Source, target: Target) -> None:
        picture = self._texture(source)
        left, top, right, bottom = blend.middle_of(source.shape, target.height, target.width)
        across, _ = self._scratch(target._replace(height=bottom))
        tables = scale_table(left, right, target.width), scale_table(top, bottom, target.height)
        narrow, shorten = ((self._keep(table), table.shape[1]) for table in tables)
        self._add(across, "FILTER", (0, top, target.width, bottom), (0, 0, 1, 0, *narrow), picture)
        self._add(target, "FILTER", _whole(target), (0, 0, 0, 1, *shorten), across.number)

    def _copy(self, source: Source, target: Target) -> None:
        self._add(target, "COPY", _whole(target), picture=self._texture(source))

    def _draw(self, source: Source, target: Target) -> None:
        _require(_fits(source))
        step = step_of(source)
        # Redacting reads its own target, which a canvas does not allow.
        if not step or (isinstance(step.edit, Redact) and target.number == _CANVAS):
            self._copy(source, target)
            return
        self._edits += 1
        _require(self._edits <= _MOST_EDITS)
        base, edit = step
        if isinstance(edit, Blur):
            self._blur(base, edit, target)
        elif isinstance(edit, Blend):
            self._blend(base, edit, target)
        else:
            self._draw(base, target)
            if isinstance(edit, Redact):
                self._redact(edit, target)
            else:
                self._annotate(edit, target)

    def _scratch(self, target: Target) -> tuple[Target, Target]:
        """Parts that do not overlap are worked on together, each at its own corner of these."""
        width, height = self._memory.scratch
        self._memory.scratch = size = max(width, target.width), max(height, target.height)
        return Target(_ACROSS, *size), Target(_DOWN, *size)

    # Edits

    def _blur(self, base: Source, edit: Blur, target: Target) -> None:
        _require(edit.sigma <= _MOST_SIGMA)
        picture, (across, down) = self._texture(base), self._scratch(target)
        if edit.boxes is not None:
            self._copy(base, target)
        boxes = [_whole(target)] if edit.boxes is None else edit.boxes
        for group in _apart([(_inside(box, target), None) for box in boxes]):
            if stages := [*zip(*(self._filters(box, edit.sigma) for box, _ in group), strict=True)]:
                targets = [*(across, down) * 3][: len(stages) - 1]
                self._in_turn(picture, [*targets, target], ["FILTER"] * len(stages), stages)

    def _filters(self, box: Edges, sigma: float) -> Iterator[tuple[Edges, tuple[int, ...]]]:
        """The quads that blur a box, one after the other."""
        x, y, right, bottom = box
        (narrow, widen), (shorten, lengthen) = (
            blur_tables(length, sigma) for length in (right - x, bottom - y)
        )
        for tables, is_across in ((narrow, True), (shorten + lengthen, False), (widen, True)):
            for table in tables:
                right, bottom = (x + len(table), bottom) if is_across else (right, y + len(table))
                fields = x, y, is_across, not is_across, self._keep(table), table.shape[1]
                yield (x, y, right, bottom), fields

    def _in_turn(
        self, picture: int, targets: Sequence[Target], kinds: Sequence[str], stages: Sequence[Any]
    ) -> None:
        """Each stage's quads read what the last one drew."""
        for target, kind, quads in zip(targets, kinds, stages, strict=True):
            for window, fields in quads:
                self._add(target, kind, window, fields, picture)
            picture = target.number if quads else _BLANK

    def _redact(self, edit: Redact, target: Target) -> None:
        self.is_secret = True
        parts = [(_inside(redact.reach_of(box, edit.shape), target), box) for box in edit.boxes]
        for group in _apart(parts):
            across, down, covers = stages = list[list[Any]](([], [], []))
            for (x, y, right, bottom), box in group:
                width, height, rows, columns = right - x, bottom - y, 0, 0
                if edit.style != "fill":
                    rows, columns = redact.cells_in((height, width), box)
                    across.append(((x, y, x + columns, bottom), (x, y, 1, 0, width, columns)))
                    down.append(((x, y, x + columns, y + rows), (x, y, 0, 1, height, rows)))
                fields = (x, y, width, height, columns, rows, edit.style == "blur", redact.CONTRAST)
                ellipse = _ellipse_in(box) if edit.shape == "ellipse" else ()
                covers.append(((x, y, right, bottom), (*fields, *ellipse)))
            targets = *self._scratch(target), target
            self._in_turn(target.number, targets, ("CELLS", "CELLS", "COVER"), stages)

    def _blend(self, base: Source, edit: Blend, target: Target) -> None:
        """The background is laid over the picture, by what the mask leaves of each pixel."""
        back, picture, colour = edit.background, _BLANK, [0] * 4
        if isinstance(back, Source):
            # A photo may be far larger than the picture, so it is scaled before it is sent up.
            if not (step_of(back) or isinstance(back, YuvPixels)) or not _fits(back):
                back = blend.backdrop(back, target.height, target.width)
            picture = self._texture(back, base.shape[:2])
        else:
            _require(back.ndim < 2)
            colour = [*as_pixel("the colour", back, np.dtype(np.uint8), 3).tolist(), 255]
        self._draw(base, target)
        mask, whole = edit.mask, _whole(target)
        chosen = mask._chosen() if isinstance(mask, Mask) and mask.shape == base.shape[:2] else None
        if chosen and (classes := chosen.classes._classes()):
            stamp = Stamp(classes.values, _opaque_at(*chosen.numbers), whole, whole, 1, False)
        else:
            weights = as_weights(mask)[0] if isinstance(mask, Mask) else mask
            stamp = Stamp(weights, None, whole, whole, 1 / edit.white)
        self._stretch(stamp, target, "BLEND", picture, colour)

    def _stretch(
        self, stamp: Stamp, target: Target, kind: str, picture: int, colour: Sequence[int]
    ) -> None:
        values, colours, window, (left, top, right, bottom), gain, is_smooth = stamp
        (height, width), labels = values.shape, _FRESH
        if self._shared and not is_smooth and (texture := self._shared.labels(values)):
            labels, plane = self._borrow(texture), (0, 0, 0, 0)
        else:
            plane = *self._plane(values), values.itemsize  # type: ignore[assignment]
        fields = (
            *(*plane, width, height, is_smooth, gain),
            *(left, top, width / (right - left), height / (bottom - top)),
            *((0, 0) if colours is None else (self._keep(colours), len(colours))),
            *(0, 0, *colour),
        )
        self._add(target, kind, window, fields, picture, labels)

    def _annotate(self, edit: Annotations, target: Target) -> None:
        marks = lay_out(edit, target.height, target.width)
        self._stamp(marks.masks, target)
        if len(marks.strokes):
            self._stroke(marks.strokes, target)
        self._stamp(marks.tags, target)

    def _stamp(self, stamps: list[Stamp], target: Target) -> None:
        for stamp in stamps:
            if stamp.colours is None:
                fields = *stamp.window[:2], self._keep(stamp.values), stamp.values.shape[1]
                self._add(target, "TEXT", stamp.window, fields)
            else:
                self._stretch(stamp, target, "STAMP", _BLANK, ())

    def _stroke(self, strokes: Doubles, target: Target) -> None:
        self._batch(target, _BLANK, _FRESH, len(strokes))
        quads, reach = np.zeros((len(strokes), _QUAD)), strokes[:, 4:5] + 1
        starts, ends = strokes[:, :2], strokes[:, 2:4]
        quads[:, :2] = np.floor(np.minimum(starts, ends) - reach)
        quads[:, 2:4] = np.ceil(np.maximum(starts, ends) + reach)
        quads[:, :4] = np.minimum(np.maximum(quads[:, :4], 0), target[1:] * 2)
        quads[:, 4:8], quads[:, 8:12] = self._head(target, "STROKE"), strokes[:, :4]
        quads[:, 12:16] = strokes[:, 5:].astype("<u4").view(np.uint8)
        quads[:, 16] = strokes[:, 4]
        self._quads += quads.ravel().tolist()


def _fits(source: Source) -> bool:
    height, width = source.height, source.width
    return 0 < height * width <= MOST_PIXELS_ON_A_GPU and max(height, width) <= _LONGEST_SIDE


def _whole(target: Target) -> Edges:
    return 0, 0, target.width, target.height


def _inside(box: Edges, target: Target) -> Edges:
    left, top, right, bottom = box
    return max(left, 0), max(top, 0), min(right, target.width), min(bottom, target.height)


def _ellipse_in(box: Edges) -> Bounds:
    """Its centre, and what takes the box's edges to 1 from there."""
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2, 2 / (right - left), 2 / (bottom - top)


def _apart(parts: list[tuple[Edges, T]]) -> Iterator[Iterable[tuple[Edges, T]]]:
    """Those that have pixels, in their order, in groups within which none overlaps another."""
    _require(len(parts) <= _MOST_BOXES)
    group: list[tuple[Edges, T]] = []
    for part in parts:
        left, top, right, bottom = part[0]
        if left < right and top < bottom:
            if any(x < right and left < r and y < bottom and top < b for (x, y, r, b), _ in group):
                yield group
                group = []
            group.append(part)
    yield group


@lru_cache(maxsize=16)
def _opaque_at(*classes: int) -> Bytes:
    return np.array([[255 * (number in classes)] * 4 for number in range(256)], np.uint8)
