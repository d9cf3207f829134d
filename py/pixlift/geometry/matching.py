"""Pairing the boxes that are expected with those that were found, by their overlap.

Boxes are float64 (4, N): a row each for x1, y1, x2 and y2.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pixlift.core import Array

_LEAST_OVERLAP = 0.3
_PAIRS_AT_ONCE = 1 << 14
# In a pile of boxes, only each one's best few pairs are kept, so that memory stays linear.
_MOST_RIVALS = 16


class Boxes(NamedTuple):
    edges: Array
    classes: Array  # only boxes of one class are paired
    priorities: Array  # added to the overlap of each of a box's pairs


class _Near(NamedTuple):
    """Pairs of an expected box, the row, and a found one, the column."""

    rows: Array
    columns: Array
    row_count: int  # how many expected boxes were searched


def match(expected: Boxes, margins: Array, found: Boxes) -> Array:
    """For each found box, the index of its expected one, or -1. The best pairs are made first.

    Both boxes of a pair are first widened on each side by the expected one's margin. Their
    centres must lie no further apart than that one is then wide, and tall.
    """
    owners, taken = [-1] * len(found.classes), set()
    if owners and len(margins):
        reach = expected.edges[2:] - expected.edges[:2] + 2 * margins
        middles = (expected.edges[:2] + expected.edges[2:]) * 0.5
        centres = (found.edges[:2] + found.edges[2:]) * 0.5
        regions = np.concatenate([middles - reach, middles + reach])
        nearby = _nearby(regions, np.arange(len(margins)), centres, centres[0].argsort())
        parts = [_rated(expected, margins, found, near) for near in nearby]
        rows, columns, costs = map(np.concatenate, zip(*parts, strict=True))
        order = costs.argsort()
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if owners[column] < 0 and row not in taken:
                owners[column] = row
                taken.add(row)
    return np.array(owners, np.intp)


def _nearby(regions: Array, rows: Array, points: Array, columns: Array) -> Iterator[_Near]:
    """The points in each region, a few thousand at a time.

    `rows` chooses among the regions, and `columns` among the points, in order of x.
    """
    own, (across, down) = regions.take(rows, 1), points.take(columns, 1)
    starts, ends = across.searchsorted(own[0]), across.searchsorted(own[2], "right")
    counts = ends - starts
    totals = counts.cumsum()
    if totals[-1] <= _PAIRS_AT_ONCE or len(rows) == 1:
        places = np.arange(totals[-1]) + (ends - totals).repeat(counts)
        heights = down.take(places)
        inside = (own[1].repeat(counts) <= heights) & (heights <= own[3].repeat(counts))
        yield _Near(rows.repeat(counts)[inside], columns.take(places[inside]), len(rows))
        return
    for half in np.array_split(own[np.ptp(own, axis=1).argmax()].argsort(), 2):
        (left, top), (right, bottom) = own[:2, half].min(1), own[2:, half].max(1)
        inside = (left <= across) & (across <= right) & (top <= down) & (down <= bottom)
        yield from _nearby(regions, rows[half], points, columns[inside])


def _rated(expected: Boxes, margins: Array, found: Boxes, near: _Near) -> tuple[Array, ...]:
    """The row, the column and the cost of each pair that may be made."""
    rows, columns = near.rows, near.columns
    first, second = expected.edges.take(rows, 1), found.edges.take(columns, 1)
    widening = 2 * margins.take(rows)
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]) + widening
    shared = _area(np.maximum(sides, 0.0))
    both = _area(first[2:] - first[:2] + widening) + _area(second[2:] - second[:2] + widening)
    overlaps = shared / (both - shared)
    is_alike = expected.classes.take(rows) == found.classes.take(columns)
    (kept,) = ((overlaps >= _LEAST_OVERLAP) & is_alike).nonzero()
    rows, columns = rows.take(kept), columns.take(kept)
    merits = overlaps.take(kept) + expected.priorities.take(rows) + found.priorities.take(columns)
    # Equal boxes are paired in their order.
    costs = np.abs(rows - columns) * 1e-12 - merits
    if len(rows) > _MOST_RIVALS * near.row_count:
        order = np.lexsort((costs, rows))
        ranks = np.arange(len(rows)) - rows[order].searchsorted(rows[order])
        kept = order[ranks < _MOST_RIVALS]
        return rows[kept], columns[kept], costs[kept]
    return rows, columns, costs


def _area(sides: Array) -> Array:
    area: Array = sides[0] * sides[1]
    return area
