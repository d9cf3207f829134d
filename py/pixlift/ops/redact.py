"""Frame.redact: each box is replaced by a picture that is made from a few of its mean colours.

A blur only weakens detail, and sharpening brings much of it back. Averaging a box down to a few
cells leaves nothing else to recover, whatever is then drawn from them.
"""

import math
from typing import Any

import numpy as np

from pixlift.core import Bytes, Source
from pixlift.core.annotations import Edges
from pixlift.core.arguments.arrays import as_boxes
from pixlift.core.arguments.geometry import as_pixel_boxes, check_sides
from pixlift.core.arguments.scalars import as_choice
from pixlift.core.detections import Detections
from pixlift.core.edits import Redact, render
from pixlift.ops.resize import resize

_CELLS = 3  # along a box's longer side
_LEAST_CELL = 8  # in pixels, as the cells of a tiny box would otherwise be its very pixels
CONTRAST = 1 / 3  # what is kept of a cell's difference from the mean of them all
# A box of fractions that has been grown overhangs 0..1, but not this far.
_LEAST_FRACTION, _MOST_FRACTION = -1, 2
_FARTHEST = 1 << 30


def record(image: Source, boxes: Any, style: str, shape: str) -> Redact:
    style = as_choice("style", style, ("blur", "pixelate", "fill"))
    shape = as_choice("shape", shape, ("ellipse", "box"))
    check_sides("image", image.shape[:2])
    boxes = boxes.boxes if isinstance(boxes, Detections) else boxes
    as_pixel_boxes(boxes)  # reversed corners are most likely x, y, w, h, which no swap mends
    given = as_boxes(boxes, "x1, y1, x2, y2", np.float64).clip(-_FARTHEST, _FARTHEST)
    # Detectors pad their results with boxes of no area.
    given = given[(given[:, :2] < given[:, 2:]).all(axis=1)]
    if given.size and given.min() > _LEAST_FRACTION and given.max() < _MOST_FRACTION:
        raise ValueError(
            f"boxes lie between {given.min():g} and {given.max():g}, so they look like fractions "
            "of the picture; expected pixels. Multiply x by its width and y by its height"
        )
    edges = np.hstack([np.floor(given[:, :2]), np.ceil(given[:, 2:])]).astype(np.int32)
    return Redact(tuple(map(tuple, edges.tolist())), style, shape)


def reach_of(box: Edges, shape: str) -> Edges:
    """The ellipse goes through the box's corners, as ears and a chin lie near them."""
    left, top, right, bottom = box
    margin = (math.sqrt(2) - 1) / 2 if shape == "ellipse" else 0
    across, down = round(margin * (right - left)), round(margin * (bottom - top))
    return left - across, top - down, right + across, bottom + down


def cells_in(size: tuple[int, ...], box: Edges) -> list[int]:
    """How many lie along each side of the part of a picture that a box reaches."""
    left, top, right, bottom = box
    cell = max(max(right - left, bottom - top) / _CELLS, _LEAST_CELL)
    return [max(round(side / cell), 1) for side in size]


@render.register
def _render(edit: Redact, rgb: Bytes) -> None:
    for box in edit.boxes:
        x, y, right, bottom = (max(edge, 0) for edge in reach_of(box, edit.shape))
        part = rgb[y:bottom, x:right]
        if not part.size:
            continue
        cover = _cover(part, box, edit.style)
        if edit.shape == "box":
            part[:] = cover
        else:
            _paste_ellipse(rgb, cover, box, x, y)


def _cover(part: Bytes, box: Edges, style: str) -> Bytes:
    size = part.shape[:2]
    if style == "fill":
        return np.zeros(part.shape, np.uint8)
    cells = resize(part, cells_in(size, box), "box")
    mean = cells.mean(axis=(0, 1))
    cells = np.rint(mean + (cells - mean) * CONTRAST).astype(np.uint8)
    return resize(cells, size, "bicubic" if style == "blur" else "nearest")


def _paste_ellipse(rgb: Bytes, cover: Bytes, box: Edges, x: int, y: int) -> None:
    """What lies in the box's ellipse, of a cover whose corner goes at `x`, `y`."""
    left, top, right, bottom = box
    rows, width = np.arange(len(cover))[:, None], cover.shape[1]
    heights = (2 * (rows + y + 0.5) - top - bottom) / (bottom - top)  # 1 at the box's edge
    reach = np.sqrt(np.maximum(2 - heights**2, 0)) * (right - left) / 2
    chords = np.rint((left + right) / 2 - x + reach * [-1, 1]).clip(0, width).astype(np.int32)
    spans = 3 * np.hstack([chords + (rows + y) * rgb.shape[1] + x, chords + rows * width])
    target, source = rgb.data.cast("B"), cover.ravel().data  # these slice faster than arrays
    for start, stop, cover_start, cover_stop in spans.tolist():
        target[start:stop] = source[cover_start:cover_stop]
