"""Regions, from the runs of set pixels in each row."""

from itertools import pairwise

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array

Point = tuple[int, int]


@kernels.find_regions.kernel
def kernel(_: object, *, mask: Array, min_area: int) -> tuple[Array, ...]:
    is_set = mask != 0
    ys, xs = np.nonzero(np.diff(is_set, axis=1, prepend=False, append=False))
    ys, starts, stops = ys[::2], xs[::2], xs[1::2]
    firsts = _first_runs(ys * (mask.shape[1] + 2), starts, stops, mask.shape[1] + 2)
    areas = np.bincount(firsts, stops - starts).astype(np.int32)
    is_kept = areas >= max(min_area, 1)
    numbers = (is_kept.cumsum() * is_kept)[firsts]
    labels = np.zeros(mask.shape, np.int32)
    labels[is_set] = numbers.repeat(stops - starts)

    runs: list[list[tuple[int, ...]]] = [[] for _ in range(is_kept.sum() + 1)]
    for number, *run in np.column_stack([numbers, ys, starts, stops]).tolist():
        runs[number].append(tuple(run))
    hulls = [np.array(_hull(region), np.int64) for region in runs[1:]]
    boxes = np.array([[*hull.min(axis=0), *hull.max(axis=0)] for hull in hulls], np.int32)
    calipers = np.array([_least_calipers(hull) for hull in hulls], np.int64)
    return labels, boxes.reshape(-1, 4), areas[is_kept], calipers.reshape(-1, 6)


def _first_runs(rows: Array, starts: Array, stops: Array, pitch: int) -> Array:
    """For each run, the first of its region. `rows` are where each one's row starts."""
    first = np.searchsorted(rows + stops, rows - pitch + starts)
    counts = np.searchsorted(rows + starts, rows - pitch + stops, "right") - first
    lower = np.arange(len(rows)).repeat(counts)
    upper = np.arange(len(lower)) + (first - (counts.cumsum() - counts)).repeat(counts)
    parents = np.arange(len(rows))
    while (parents[lower] != parents[upper]).any():
        pairs = np.sort([parents[lower], parents[upper]], axis=0)
        np.minimum.at(parents, pairs[1], pairs[0])
        while (parents != parents[parents]).any():
            parents = parents[parents]
    return parents


def _hull(runs: list[tuple[int, ...]]) -> list[Point]:
    """Round the corners of the runs' pixels, clockwise from the top left."""
    corners = sorted({(y + down, x) for y, *ends in runs for down in (0, 1) for x in ends})
    hull: list[Point] = []
    for way in (corners, corners[::-1]):
        side: list[Point] = []
        for y, x in way:
            while len(side) > 1 and not _turns_right(side[-2], side[-1], (x, y)):
                side.pop()
            side.append((x, y))
        hull += side[:-1]
    return hull


def _turns_right(a: Point, b: Point, c: Point) -> bool:
    return (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0])


def _least_calipers(hull: Array) -> tuple[int, ...]:
    """The least rectangle has a side along one of the hull's. Of equals, it is the first."""

    def along(start: Array, end: Array) -> tuple[int, ...]:
        dx, dy = (end - start).tolist()
        while not -dx < dy <= dx:  # so that the first corner has the least x + y
            dx, dy = -dy, dx
        ahead, aside = hull @ (dx, dy), hull @ (-dy, dx)
        return dx, dy, int(ahead.min()), int(ahead.max()), int(aside.min()), int(aside.max())

    def area(calipers: tuple[int, ...]) -> float:
        dx, dy, first, last, top, bottom = calipers
        return float(last - first) * float(bottom - top) / float(dx * dx + dy * dy)

    return min((along(*side) for side in pairwise([*hull, hull[0]])), key=area)
