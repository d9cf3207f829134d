"""Carrying out a plan: the statement of each arithmetic."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from pixlift.backends.numpy.sampling import bilinear
from pixlift.backends.numpy.tiles import Array, Region, span, tiles
from pixlift.geometry.plans import Job, Pairs, Plan, Windows

# Gives the (rows, columns, C) pixels where these rows and columns cross.
Take = Callable[[Array, Array], Array]


def carry_out(job: Job, region: Region) -> Iterator[tuple[range, range, Array]]:
    """Tiles of the job's part of the resized region, each with its rows and columns."""
    plan, down, across = job
    if plan.premultiply:
        region = Region(_premultiplied(region.image))
    has_passes = plan.arithmetic in ("pillow passes", "float sums")
    reach = (down.old / down.new, across.old / across.new) if has_passes else (1, 1)
    for ys, xs in tiles(down.outputs, across.outputs, max(region.image.shape[2], 3), reach):
        rows = plan.down.along(down._replace(outputs=ys))
        columns = plan.across.along(across._replace(outputs=xs))
        yield ys, xs, _tile(plan, region, rows, columns)


def _tile(plan: Plan, region: Region, rows: Any, columns: Any) -> Array:
    match plan.arithmetic:
        case "nearest":
            return region.take(rows.low, columns.low)
        case "tensorflow bilinear":
            return bilinear(region, rows, columns)
        case "opencv bilinear":
            return _opencv_bilinear(region, rows, columns)
        case "pillow passes":
            one_pass = partial(_fixed_point_pass, plan.weight_bits)
            pixels = _two_passes(one_pass, region.take, rows, columns, down_first=plan.down_first)
            return _unpremultiplied(pixels) if plan.premultiply else pixels
        case "float sums":
            sums = _two_passes(_float_pass, region.take, rows, columns, down_first=True)
            if region.image.dtype == np.uint8:
                return np.asarray(np.minimum(np.rint(sums), 255), np.uint8)
            return sums


def _opencv_bilinear(region: Region, rows: Pairs, columns: Pairs) -> Array:
    def out_of_2048(pairs: Pairs) -> Array:
        return np.asarray(np.rint(np.stack([1 - pairs.t, pairs.t]) * 2048), np.int32)

    left, right = out_of_2048(columns)[..., None]
    total: Any = 2
    for ys, weights in zip((rows.low, rows.high), out_of_2048(rows), strict=True):
        sums: Any = region.take(ys, columns.low) * left + region.take(ys, columns.high) * right
        total += (weights[:, None, None] * (sums >> 4)) >> 16
    return np.asarray(total >> 2, np.uint8)


def _two_passes(
    one_pass: Callable[[Callable[[Array], Array], Windows], Array],
    take: Take,
    rows: Pairs | Windows,
    columns: Pairs | Windows,
    *,
    down_first: bool,
) -> Array:
    """`one_pass` weighs the lines that it gets from a function of their numbers."""
    first, second = rows.windows(), columns.windows()
    if not down_first:
        first, second = second, first
    start = second.first.min()
    used = np.arange(start, (second.first + second.length).max())

    def lines_of_image(lines: Array) -> Array:
        return take(lines, used) if down_first else take(used, lines).swapaxes(0, 1)

    between = one_pass(lines_of_image, first).swapaxes(0, 1)
    result = one_pass(lambda lines: between[lines - start], second)
    return result.swapaxes(0, 1) if down_first else result


def _taps(windows: Windows) -> Iterator[Array]:
    """For each place in a window, every output's input. Past its end, that is its last."""
    for tap in range(windows.weights.shape[1]):
        yield windows.first + np.minimum(tap, windows.length - 1)


def _fixed_point_pass(bits: int, lines: Callable[[Array], Array], windows: Windows) -> Array:
    scaled = windows.weights * (1 << bits)
    fixed = (scaled + np.copysign(0.5, scaled)).astype(np.int32)  # halves go away from zero
    sums: Any = 1 << (bits - 1)
    for inputs, weights in zip(_taps(windows), fixed.T, strict=True):
        sums += lines(inputs) * weights[:, None, None]
    return np.asarray(np.clip(sums >> bits, 0, 255), np.uint8)


def _float_pass(lines: Callable[[Array], Array], windows: Windows) -> Array:
    sums: Any = np.float32(0)
    weights = windows.weights.astype(np.float32).T[..., None, None]
    for tap, inputs in enumerate(_taps(windows)):
        is_used = (tap < windows.length)[:, None, None]  # an infinity times 0 would be NaN
        with np.errstate(all="ignore"):
            sums += np.where(is_used, lines(inputs) * weights[tap], 0)
    return np.asarray(sums)


def _premultiplied(rgba: Array) -> Array:
    result = rgba.copy()
    for ys, xs in tiles(range(len(rgba)), range(rgba.shape[1]), 4):
        tile = result[span(ys), span(xs)]
        biased = tile[..., :3].astype(np.uint16) * tile[..., 3:] + 128
        tile[..., :3] = ((biased >> 8) + biased) >> 8
    return result


def _unpremultiplied(rgba: Array) -> Array:
    alpha = np.where(rgba[..., 3:] == 0, 255, rgba[..., 3:])
    colours = np.minimum(rgba[..., :3].astype(np.uint16) * 255 // alpha, 255)
    return np.dstack([colours, rgba[..., 3]]).astype(np.uint8)
