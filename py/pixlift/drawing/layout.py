"""Annotations as marks: their colours, their sizes and the places of their tags.

A host only measures and draws text, so all else is the same in every browser and on the desktop.
"""

import colorsys
import math
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Bytes, Doubles
from pixlift.core.annotations import Annotations, Edges, Marks, Ranked, Rgb, Stamp
from pixlift.core.mask import Bounds, Mask
from pixlift.host import host

Points = list[list[float]]
Stroke = tuple[float, float, float, float, float, int]

_COLOURS = 255  # so that a byte can name any of them, or none
# A step round the hues that keeps any few classes in a row far apart.
_GOLDEN_TURN = (3 - 5**0.5) / 2
_SHADES = ((0.85, 0.95), (0.8, 1.0), (0.9, 0.95), (0.65, 1.0), (0.9, 0.8))
# Each is lighter than the last, so the order shows to the colour-blind too.
_RAMP = ((20, 10, 60), (110, 30, 130), (210, 70, 90), (250, 150, 40), (250, 245, 140))
_MASK_ALPHA, _SHADOW_ALPHA, _CARD_ALPHA, _EMPTY_BAR_ALPHA = 115, 160, 200, 60
_BLACK = 0, 0, 0

_SMALLEST_TEXT, _TAG_HEIGHT, _TAG_MARGIN = 11, 1.35, 0.3  # pixels, and then times the text's size
_LONGEST_LABEL = 300
_WIDEST_TAG, _LARGEST_TEXT = 4096, 1024  # a canvas of every browser holds this
_MOST_KEPT_PIXELS = 32 << 10  # of a text that is kept for the next frame
_LOW = 4  # a tag would hide an object that is under so many times the text's size high
_CELLS_IN_TEXT = 8  # along its size, in the grid that records where there is no room for a tag
_FAR = 1e6  # further out, lines are lost to rounding
_FARTHEST = float(np.finfo(np.float32).max)
_FLAT = np.zeros((1, 1), np.uint8)
_CORNERS_OF_A_BOX = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])

# For each count of keypoints, the chains of them that limbs join.
_SKELETONS = {
    17: ((3, 1, 0, 2, 4), (9, 7, 5, 6, 8, 10), (15, 13, 11, 12, 14, 16), (5, 11), (6, 12)),
    21: ((0, 5, 9, 13, 17, 0, 1, 2, 3, 4), *(range(first, first + 4) for first in (5, 9, 13, 17))),
}


def lay_out(asked: Annotations, height: int, width: int) -> Marks:
    sheet = _Sheet(height, width, asked.color)
    present = [] if asked.mask is None else sheet.add_mask(asked.mask)
    if asked.ranking:
        sheet.add_ranking(asked.ranking)
    names = asked.labels if asked.objects is None else None
    sheet.add_legend(present, getattr(asked.mask, "labels", None) if names is None else names)
    if asked.objects is not None:
        sheet.add_objects(asked)
    return sheet.marks()


@cache
def _palette() -> list[Rgb]:
    hsv = [((0.46 + i * _GOLDEN_TURN) % 1, *_SHADES[i % len(_SHADES)]) for i in range(_COLOURS)]
    rgb = (colorsys.hsv_to_rgb(*one) for one in hsv)
    return [(round(r * 255), round(g * 255), round(b * 255)) for r, g, b in rgb]


@cache
def _class_tints() -> Bytes:
    return np.array([*((*colour, _MASK_ALPHA) for colour in _palette()), (0,) * 4], np.uint8)


@cache
def _depth_colours() -> Bytes:
    stops = np.linspace(0, 255, len(_RAMP))
    parts = [np.interp(range(256), stops, part) for part in np.transpose(_RAMP)]
    return np.column_stack([*np.rint(parts), [255] * 256]).astype(np.uint8)


@lru_cache(maxsize=1024)
def _tints(colour: Rgb, alphas: Sequence[int]) -> Bytes:
    return np.array([(*colour, alpha) for alpha in alphas], np.uint8)


def _packed(colour: Rgb, alpha: int = 255) -> int:
    return int.from_bytes((*colour, alpha), "little")


@lru_cache(maxsize=1024)
def _ink_on(colour: Rgb) -> str:
    red, green, blue = ((level / 255) ** 2.2 for level in colour)
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "white"


def _holds_depths(mask: Mask, values: Array) -> bool:
    """A pipeline's Mask says so. A user's does if its floats lie far outside 0..1."""
    return mask._is_depth or (mask._coarse is None and bool((abs(values - 0.5) > 1).any()))


def _levels(depths: Array) -> Array:
    """From 0 for the least finite value to 255 for the greatest."""
    low, high = float(depths.min()), float(depths.max())
    if not math.isfinite(high - low):
        finite = depths[np.isfinite(depths)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
        depths = np.nan_to_num(depths, nan=low, neginf=low, posinf=high)
    with np.errstate(all="ignore"):
        return np.asarray((depths - low) * np.float32(255 / (high - low or 1)))


def _by_area(classes: Array) -> list[int]:
    """The classes that are present, the largest first. Runs are counted, as they are few."""
    flat = classes.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    present, places = np.unique(flat[ends], return_inverse=True)
    return list(present[_largest_first(np.bincount(places, np.diff(ends, prepend=-1)))].tolist())


def _largest_first(areas: Array) -> list[int]:
    """The places of those that are not 0."""
    order = np.argsort(-areas.astype(np.int64), kind="stable")
    return list(order[: np.count_nonzero(areas)].tolist())


def _as_scores(scores: list[float]) -> list[str]:
    """Percentages, unless they are a regression's numbers."""
    style = ".0%" if all(0 <= score <= 1 for score in scores) else ".3g"
    return [format(score, style) for score in scores]


def _has_place(point: list[float]) -> bool:
    return abs(point[0]) <= _FARTHEST and abs(point[1]) <= _FARTHEST


@lru_cache(maxsize=4096)
def _text_width(text: str, size: int) -> int:
    return math.ceil(host.text_width(text, size))


_kept_lettering = lru_cache(maxsize=400)(host.lettering)


class _Text(NamedTuple):
    """One line. Its parts are drawn apart, so that each can be kept while the others change."""

    parts: tuple[str, ...]
    size: int
    margin: int
    height: int
    width: int


def _text(size: int, *parts: str) -> _Text:
    margin = width = math.ceil(size * _TAG_MARGIN)
    for part in parts:
        width += _text_width(part, size) + margin
    return _Text(parts, size, margin, math.ceil(size * _TAG_HEIGHT), width)


@lru_cache(maxsize=1024)
def _fitted(
    label: str, size: int, room: int, smallest: int, before: str = "", after: str = ""
) -> _Text:
    """A label that is too long gets smaller, and then shorter."""
    length, room = _LONGEST_LABEL, min(room, _WIDEST_TAG)
    label = label[: length + 1].encode(errors="replace").decode()  # half a surrogate pair is "?"
    while True:
        shown = label if length >= len(label) else f"{label[:length]}…"
        words = shown.split()
        # A number at the end changes with each frame. Other scripts may run from right to left.
        number = words.pop() if shown.isascii() and shown.rstrip("%")[-1:].isdigit() else ""
        text = _text(size, *filter(None, (before, " ".join(words), number, after)))
        if (width := text.width) <= room or not length:
            return text
        if size > smallest:
            size = max(size * room // width, smallest)
        else:
            length = min(length, len(label)) * room // width


@lru_cache(maxsize=200)
def _painted_tag(text: _Text, colour: Rgb) -> Bytes:
    sheet = _Sheet(text.height, text.width, None)
    sheet._add_tag(text, 0, 0, colour)
    rgba = np.zeros((text.height, text.width, 4), np.uint8)
    kernels.paint(marks=sheet.marks(), image=rgba)
    return rgba


class _Sheet:
    """Gathers the marks for one picture. Lines and text scale with it."""

    def __init__(self, height: int, width: int, colour: Rgb | None) -> None:
        self.masks: list[Stamp] = []
        self.strokes: list[Stroke] = []
        self.tags: list[Stamp] = []
        self._height, self._width, self._colour = height, width, colour
        unit = math.sqrt(height * width)
        self._line = max(round(unit / 280), 2)
        tallest = min(max(int(height / _TAG_HEIGHT), 1), _LARGEST_TEXT)
        self._text_size = min(max(round(unit / 36), _SMALLEST_TEXT), tallest)
        self._avoided: list[Bounds] = []  # what no object's tag should cover

    def marks(self) -> Marks:
        return Marks(self.masks, np.array(self.strokes, np.float64).reshape(-1, 6), self.tags)

    def _colour_of(self, kind: int | str) -> Rgb:
        number = zlib.crc32(ascii(kind).encode()) if isinstance(kind, str) else kind
        return self._colour or _palette()[number % _COLOURS]

    def _window(self, bounds: Bounds) -> Edges | None:
        """The pixels of the picture that lie in the bounds, if any do."""
        left, top, right, bottom = map(round, bounds)
        if left < 0 or top < 0 or right > self._width or bottom > self._height:
            left, top = max(left, 0), max(top, 0)
            right, bottom = min(right, self._width), min(bottom, self._height)
        return (left, top, right, bottom) if left < right and top < bottom else None

    # Masks

    def add_mask(self, mask: Array | Mask) -> list[int]:
        """It gives the classes that are present, if the mask has classes."""
        whole = 0, 0, self._width, self._height
        if isinstance(mask, Mask) and mask.dtype.kind == "b":
            self._add_instance(mask, self._colour_of(0))
            return []
        if isinstance(mask, Mask) and (held := mask._classes()):
            self.masks.append(Stamp(held.values, _class_tints(), whole, whole, is_smooth=False))
            areas = kernels.count_classes(classes=held.values) if held.areas is None else held.areas
            return _largest_first(areas)
        values = mask
        if isinstance(values, Mask):
            values = values._expand() if values._coarse is None else values._coarse
        if not values.size:
            return []
        if values.dtype.kind in "iu":
            present = _by_area(values)
            if not 0 <= min(present) <= max(present) < _COLOURS:
                values = np.where(values < 0, _COLOURS, values % np.int16(_COLOURS))
            values = values.astype(np.uint8, copy=False)
            self.masks.append(Stamp(values, _class_tints(), whole, whole, is_smooth=False))
            return present
        if isinstance(mask, Mask) and _holds_depths(mask, values):
            self.masks.append(Stamp(_levels(values), _depth_colours(), whole, whole))
        else:
            values = values.view(np.uint8) if values.dtype.kind == "b" else values
            tints = _tints(self._colour_of(0), range(_MASK_ALPHA + 1))
            self.masks.append(Stamp(values, tints, whole, whole, _MASK_ALPHA))
        return []

    def _add_instance(self, mask: Mask, colour: Rgb) -> None:
        """Only its window is visited, and a model's logits are painted as they are."""
        height, width = mask.shape
        across, down = self._width / width, self._height / height

        def scaled(left: float, top: float, right: float, bottom: float) -> Bounds:
            return left * across, top * down, right * across, bottom * down

        rows, columns = mask._window or (slice(0, height), slice(0, width))
        bounds = scaled(columns.start, rows.start, columns.stop, rows.stop)
        if not (window := self._window(bounds)):
            return
        tints = _tints(colour, (0, _MASK_ALPHA))
        if logits := mask._logits:
            self.masks.append(Stamp(logits.values(), tints, window, scaled(*logits.bounds)))
        else:
            values = mask._expand().view(np.uint8)
            self.masks.append(Stamp(values, tints, window, bounds, is_smooth=False))

    # Tags

    def _add_fill(self, bounds: Bounds, colour: Rgb, alpha: int = 255) -> None:
        if window := self._window(bounds):
            self.tags.append(Stamp(_FLAT, _tints(colour, (alpha,)), window, window))

    def _add_text(self, text: _Text, left: int, top: int, ink: str) -> None:
        margin, height = text.margin, text.height
        for part in text.parts:
            left += margin
            width = _text_width(part, text.size)
            # A letter may overhang its own width.
            if window := self._window((left, top, left + width + margin, top + height)):
                shape = window[3] - top, window[2] - left
                is_small = shape[0] * shape[1] <= _MOST_KEPT_PIXELS
                pixels = (_kept_lettering if is_small else host.lettering)(
                    part, text.size, shape, ink
                )
                self.tags.append(Stamp(pixels, None, window, window))
            left += width

    def _add_tag(self, text: _Text, left: int, top: int, colour: Rgb) -> Bounds:
        bounds = left, top, left + text.width, top + text.height
        self._add_fill(bounds, colour)
        self._add_text(text, left, top, _ink_on(colour))
        return bounds

    def add_legend(self, classes: list[int], labels: list[str] | None) -> None:
        """Rows of tags in the top third. The last counts the classes for which there is no room."""
        size = max(self._text_size * 3 // 4, min(self._text_size, _SMALLEST_TEXT))
        labels, gap, left, top = labels or [], size // 3, 0, 0
        room, step = self._width - 2 * gap, _text(size).height + gap
        named = [kind for kind in classes if 0 <= kind < len(labels) and labels[kind]]
        for number, kind in enumerate(named):
            text, rest = _fitted(labels[kind], size, room, size), None
            if top + 2 * step > self._height / 3:  # it is the last row
                rest = _fitted(f"+{len(named) - number}", size, _WIDEST_TAG, size)
            spare = rest.width + gap if rest and kind != named[-1] else 0
            if left and left + text.width + spare > room:
                if rest:
                    self._add_entry(rest, left + gap, top + gap, _BLACK)
                    return
                left, top = 0, top + step
            self._add_entry(text, left + gap, top + gap, _palette()[kind % _COLOURS])
            left += text.width + gap

    def _add_entry(self, text: _Text, left: int, top: int, colour: Rgb) -> None:
        """A tag of the legend. Its words are the same in each frame, so it is painted only once."""
        self._avoided.append(bounds := (left, top, left + text.width, top + text.height))
        is_inside = bounds[2] <= self._width and bounds[3] <= self._height
        if is_inside and text.width * text.height <= _MOST_KEPT_PIXELS:
            self.tags.append(Stamp(_painted_tag(text, colour), None, bounds, bounds))
        else:
            self._add_tag(text, left, top, colour)

    def add_ranking(self, ranking: list[Ranked]) -> None:
        """A card at the bottom left, with a name, a score and a bar for each class that fits."""
        line = _text(size := self._text_size)
        margin, thickness = line.margin, max(size // 5, 1)
        step = line.height + thickness + margin
        shown = ranking[: max(self._height * 2 // 3 // step, 1)]
        notes = [_text(size, note) for note in _as_scores([one.score for one in shown])]
        note_width = max(note.width for note in notes)
        room = max(self._width * 2 // 3 - note_width, 1)
        names = [_fitted(one.label, size, room, size) for one in shown]
        right = margin + max(name.width for name in names) + note_width
        top = max(self._height - 2 * margin - step * len(shown), 0)
        self._avoided.append(card := (margin, top, right, self._height - margin))
        self._add_fill(card, _BLACK, _CARD_ALPHA)
        top += margin // 2
        for one, name, note in zip(shown, names, notes, strict=True):
            self._add_text(name, margin, top, "white")
            self._add_text(note, max(right - note.width, 0), top, "white")
            if note.parts[0].endswith("%"):
                for share, alpha in ((1, _EMPTY_BAR_ALPHA), (one.score, 255)):
                    end, level = 2 * margin + share * (right - 3 * margin), top + line.height
                    bar = 2 * margin, level, end, level + thickness
                    self._add_fill(bar, self._colour_of(0), alpha)
            top += step

    # Objects

    def add_objects(self, asked: Annotations) -> None:
        count = len(asked.objects) if asked.objects is not None else 0
        colours = [*map(self._colour_of, asked.classes or [0] * count)]
        for mask, colour in [*zip(asked.masks or (), colours, strict=False)][::-1]:
            self._add_instance(mask, colour)

        held = asked.held or [False] * count
        kinds = [*self._outlines(asked)]
        for outlines, is_closed in kinds:
            is_each = len(outlines) == count
            for number, points in enumerate(outlines):
                colour = colours[number] if is_each else self._colour_of(0)
                if not is_closed:
                    self._add_points(points, colour, asked.is_pose)
                else:
                    is_held = is_each and held[number]
                    self._add_outline(points, colour, self._line // 2 if is_held else self._line)

        blanks, smallest = [""] * count, max(self._text_size // 2, _SMALLEST_TEXT)
        ids = [f"#{number}" for number in asked.ids] if asked.ids else blanks
        notes = _as_scores(asked.scores) if asked.scores else blanks
        texts = [
            _fitted(label, self._text_size, self._width, smallest, before, "" if is_held else after)
            for label, before, after, is_held in zip(
                asked.labels or blanks, ids, notes, held, strict=True
            )
        ]
        if any(text.parts for text in texts):
            outlines, is_closed = kinds[0]
            self._add_labels(
                texts, outlines if is_closed else [*map(self._around, outlines)], colours
            )

    def _around(self, points: Points) -> Points:
        """The corners of a box that holds their dots."""
        if not (placed := [*filter(_has_place, points)]):
            return []
        (xs, ys), radius = zip(*placed, strict=True), 2 * self._line
        across, down = ((min(axis) - radius, max(axis) + radius) for axis in (xs, ys))
        return [[x, y] for x in across for y in down]

    def _outlines(self, asked: Annotations) -> Iterator[tuple[list[Points], bool]]:
        """The boxes, the polygons and the groups of points, each with whether they are closed.

        A box or a polygon that has a point with no place would have the wrong shape, and is empty.
        """
        closed = []
        if asked.boxes is not None:
            # One that overhangs the picture is closed at its edge.
            inside = asked.boxes.clip(0, (self._width, self._height) * 2)
            has_area = (inside[:, :2] != inside[:, 2:]).all(axis=1)
            shows = has_area & np.isfinite(asked.boxes).all(axis=1)
            boxes = np.where(shows[:, None], inside, asked.boxes)
            closed.append(boxes[:, _CORNERS_OF_A_BOX].tolist())
        if asked.polygons is not None:
            closed.append([polygon.tolist() for polygon in asked.polygons])
        for outlines in closed:
            yield [points if all(map(_has_place, points)) else [] for points in outlines], True
        if asked.points is not None:
            groups: Doubles = asked.points if asked.points.ndim == 3 else asked.points[:, None]
            yield groups.tolist(), False

    def _showing(self, place: float, length: int) -> float:
        """A point on the picture's edge moves in, so that all of its line shows."""
        if self._line <= place <= length - self._line:
            return place
        inside = min(max(place, self._line / 2), length - self._line / 2)
        return inside if abs(place - inside) <= self._line else min(max(place, -_FAR), _FAR)

    def _add_outline(self, points: Points, colour: Rgb, line: int) -> None:
        radius, rgba = line / 2, _packed(colour)
        corners = [
            (self._showing(x, self._width), self._showing(y, self._height)) for x, y in points
        ]
        if all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(corners)):
            # An upright box is sharp if its lines' edges lie on those of pixels.
            corners = [(round(x - radius) + radius, round(y - radius) + radius) for x, y in corners]
        self.strokes += [(*a, *b, radius, rgba) for a, b in pairwise(corners + corners[:1])]

    def _add_points(self, points: Points, colour: Rgb, is_pose: bool) -> None:
        placed = {
            number: (self._showing(point[0], self._width), self._showing(point[1], self._height))
            for number, point in enumerate(points)
            if _has_place(point)
        }
        line, rgba, shadow = float(self._line), _packed(colour), _packed(_BLACK, _SHADOW_ALPHA)
        if is_pose and placed:
            # The points of a small or a crowded pose must not run together.
            extent = max(max(axis) - min(axis) for axis in zip(*placed.values(), strict=True))
            line = min(line, max(extent / math.sqrt(len(placed)) / 12, 1))
            limbs = (limb for chain in _SKELETONS.get(len(points), ()) for limb in pairwise(chain))
            self.strokes += [
                (*placed[a], *placed[b], 0.6 * line, rgba)
                for a, b in limbs
                if a in placed and b in placed
            ]
        for radius, paint in ((2 * line, shadow), (1.5 * line, rgba)):
            self.strokes += [(x, y, x, y, radius, paint) for x, y in placed.values()]

    def _add_labels(self, texts: list[_Text], objects: list[Points], colours: list[Rgb]) -> None:
        """If it can, a tag covers no other, and no object that it would hide, such as a word."""
        cell = max(self._text_size // _CELLS_IN_TEXT, 1)
        taken = np.zeros((self._height // cell + 1, self._width // cell + 1), bool)

        def cells(left: int, top: int, right: int, bottom: int) -> Array:
            return taken[top // cell : bottom // cell, left // cell : right // cell]

        def take(bounds: Bounds) -> None:
            if window := self._window(bounds):
                cells(*window).fill(True)

        for bounds in self._avoided:
            take(bounds)
        for points in filter(None, objects):
            xs, ys = zip(*points, strict=True)
            if max(ys) - min(ys) < _LOW * self._text_size:
                take((min(xs), min(ys), max(xs), max(ys)))
        for text, points, colour in zip(texts, objects, colours, strict=True):
            if not (text.parts and points):
                continue
            width, height = text.width, text.height
            least, best = math.inf, (0, 0)
            for left, top in self._places(points, width, height):
                covered = cells(left, top, left + width, top + height).tobytes().count(1)
                if covered < least:
                    least, best = covered, (left, top)
                if not covered:
                    break
            take(self._add_tag(text, *best, colour))

    def _places(self, points: Points, width: int, height: int) -> Iterator[tuple[int, int]]:
        """Above the corner at the top left, or else below it, at another corner, or beside one."""
        half, most_x, most_y = self._line / 2, self._width - width, self._height - height
        # Height counts for more, so that the tag of a tilted box lies outside it.
        falling = sorted([(x + 4 * y, number) for number, (x, y) in enumerate(points)])
        rising = sorted([(x - 4 * y, number) for number, (x, y) in enumerate(points)])
        top_left, bottom_left, top_right, bottom_right = (
            points[number] for _, number in (falling[0], rising[0], rising[-1], falling[-1])
        )
        for (x, y), shift, ups in (
            (top_left, -half, (height, 0)),
            (bottom_left, -half, (height, 0)),
            (top_right, half - width, (height, 0)),
            (bottom_right, half - width, (height, 0)),
            (top_left, -half - width, (0,)),
            (top_right, half, (0,)),
        ):
            left = round(max(min(x + shift, most_x), 0))
            for up in ups:
                yield left, round(max(min(y - up, most_y), 0))
