"""Carrying out a plan: the statement of each arithmetic."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pixlift.backends.numpy.tiles import MOST_VALUES, Region, span, tiles
from pixlift.core import Array, Floats
from pixlift.geometry.plans import Job, Pairs, Plan, Windows

# Gives the (rows, columns, C) pixels where these rows and columns cross.
Take = Callable[[Array, Array], Array]
# Gives the rows, or the columns, that have these numbers.
Lines = Callable[[Array], Array]
Pass = tuple[Callable[[Lines, Windows], Array], Windows]

_FEW_VALUES = 1024


def carry_out(job: Job, region: Region) -> Iterator[tuple[range, range, Array]]:
    """Tiles of the job's part of the resized region, each with its rows and columns."""
    plan, down, across = job
    if plan.premultiply:
        region = Region(_premultiplied(region.image))
    # Between two passes, a tile holds all the inputs that the second one needs.
    reach = 1.0
    if plan.arithmetic.endswith(("passes", "sums")):
        second = across if plan.down_first or plan.arithmetic.endswith("sums") else down
        reach = max(second.old / second.new, 1)
    bits = (plan.weight_bits,) * 2
    if plan.arithmetic == "torchvision passes":
        bits = plan.down.whole(down).bits_of_int16(), plan.across.whole(across).bits_of_int16()
    rows_for, columns_for = (lru_cache(1)(rule.along) for rule in (plan.down, plan.across))
    for ys, xs in tiles(down.outputs, across.outputs, max(region.image.shape[2], 4) * reach):
        rows, columns = (
            rows_for(down._replace(outputs=ys)),
            columns_for(across._replace(outputs=xs)),
        )
        yield ys, xs, _tile(plan, region, rows, columns, bits)


def _tile(plan: Plan, region: Region, rows: Any, columns: Any, bits: tuple[int, int]) -> Array:
    down: Pass
    across: Pass
    match plan.arithmetic:
        case "nearest":
            return region.take(rows.low, columns.low)
        case "tensorflow bilinear":
            return tensorflow_bilinear(region, rows, columns)
        case "opencv bilinear":
            return _opencv_bilinear(region, rows, columns)
        case "pillow passes" | "torchvision passes":
            down = partial(_fixed_point_pass, bits[0]), rows.windows()
            across = partial(_fixed_point_pass, bits[1]), columns.windows()
            pixels = _two_passes(region.take, down, across, down_first=plan.down_first)
            return _unpremultiplied(pixels) if plan.premultiply else pixels
        case "float sums" | "unrounded sums":
            down, across = (_float_pass, rows.windows()), (_float_pass, columns.windows())
            sums = _two_passes(region.take, down, across, down_first=True)
            if plan.arithmetic == "float sums" and region.image.dtype == np.uint8:
                return np.asarray(np.minimum(np.rint(sums), 255), np.uint8)
            return sums


def tensorflow_bilinear(region: Region, rows: Pairs, columns: Pairs) -> Floats:
    """In float32, along x and then y. TensorFlow's crops sample in the same way."""

    def along_x(ys: Array) -> Floats:
        start, end = (region.take(ys, xs).astype(np.float32) for xs in (columns.low, columns.high))
        return start + (end - start) * columns.t[:, None]

    with np.errstate(all="ignore"):  # infinities and NaN spread, as they do in TensorFlow
        upper, lower = along_x(rows.low), along_x(rows.high)
        return upper + (lower - upper) * rows.t[:, None, None]


def _opencv_bilinear(region: Region, rows: Pairs, columns: Pairs) -> Array:
    left, right = columns.out_of_2048()[..., None]
    total: Any = 2
    for ys, weights in zip((rows.low, rows.high), rows.out_of_2048(), strict=True):
        sums: Any = region.take(ys, columns.low) * left + region.take(ys, columns.high) * right
        total += (weights[:, None, None] * (sums >> 4)) >> 16
    return np.asarray(total >> 2, np.uint8)


def _two_passes(take: Take, down: Pass, across: Pass, *, down_first: bool) -> Array:
    (first_pass, first), (second_pass, second) = (down, across) if down_first else (across, down)
    start = second.first.min()
    used = np.arange(start, (second.first + second.length).max())

    def lines_of_image(lines: Array) -> Array:
        return take(lines, used) if down_first else take(used, lines).swapaxes(0, 1)

    between = first_pass(lines_of_image, first).swapaxes(0, 1)
    result = second_pass(lambda lines: between[lines - start], second)
    return result.swapaxes(0, 1) if down_first else result


def _fixed_point_pass(bits: int, lines: Lines, windows: Windows) -> Array:
    sums = _weighted_sums(lines, windows, windows.fixed(bits)) + (1 << (bits - 1))
    return np.asarray(np.clip(sums >> bits, 0, 255), np.uint8)


def _float_pass(lines: Lines, windows: Windows) -> Array:
    with np.errstate(all="ignore"):
        return _weighted_sums(lines, windows, windows.weights.astype(np.float32))


def _weighted_sums(lines: Lines, windows: Windows, weights: Array) -> Array:
    """Terms are added in order. Where each is only a few values, many are worked out at once."""
    sums: Any = 0
    done, step = 0, 1
    while done < weights.shape[1]:
        taps = np.arange(done, min(done + step, weights.shape[1]))[:, None]
        inputs = lines((windows.first + np.minimum(taps, windows.length - 1)).ravel())
        terms = (
            inputs.reshape(len(taps), -1, *inputs.shape[1:]) * weights.T[taps[:, 0], :, None, None]
        )
        terms[taps >= windows.length] = 0  # an infinity times a weight of 0 is NaN
        terms[0] += sums
        sums = terms.cumsum(axis=0, dtype=terms.dtype)[-1] if len(taps) > 1 else terms[0]
        done, step = done + step, MOST_VALUES // sums.size if sums.size < _FEW_VALUES else 1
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
