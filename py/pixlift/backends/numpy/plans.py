"""Carrying out a plan: the statement of each arithmetic."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends.numpy.sampling import bilinear
from pixlift.geometry.plans import UNCHANGED, Axis, Job, Pairs, Rule, Windows

Array = NDArray[Any]


def carry_out(job: Job, image: Array) -> Array:
    """The job's part of a resized (H, W, C) image."""
    plan = job.plan
    if plan.arithmetic == "pillow passes":
        if plan.premultiply:
            return _unpremultiplied(_passes(job, _premultiplied(image)))
        return _passes(job, image)
    rows, columns = plan.down.along(job.rows), plan.across.along(job.columns)
    match plan.arithmetic:
        case "nearest":
            return np.ascontiguousarray(image[np.ix_(rows.low, columns.low)])
        case "tensorflow bilinear":
            return bilinear(image, rows, columns)
        case "opencv bilinear":
            return _opencv_bilinear(image, rows, columns)
        case "float sums":
            sums: Array = _weigh(_weigh(image, rows.windows()).swapaxes(0, 1), columns.windows())
            if image.dtype == np.uint8:
                sums = np.minimum(np.rint(sums), 255)
            return sums.swapaxes(0, 1).astype(image.dtype, order="C")


def _opencv_bilinear(image: Array, rows: Pairs, columns: Pairs) -> Array:
    def out_of_2048(pairs: Pairs) -> Array:
        return np.asarray(np.rint(np.stack([1 - pairs.t, pairs.t]) * 2048), np.int32)

    left, right = out_of_2048(columns)[..., None]
    total: Any = 2
    for ys, weights in zip((rows.low, rows.high), out_of_2048(rows), strict=True):
        sums: Any = image[np.ix_(ys, columns.low)] * left + image[np.ix_(ys, columns.high)] * right
        total += (weights[:, None, None] * (sums >> 4)) >> 16
    return np.ascontiguousarray(total >> 2, np.uint8)


def _passes(job: Job, image: Array) -> Array:
    plan = job.plan
    passes = [(1, plan.across, job.columns), (0, plan.down, job.rows)]
    for number, rule, axis in reversed(passes) if plan.down_first else passes:
        turned = _pass_down(image.swapaxes(0, number), rule, axis, plan.weight_bits)
        image = turned.swapaxes(0, number)
    return np.ascontiguousarray(image)


def _pass_down(image: Array, rule: Rule, axis: Axis, bits: int) -> Array:
    if rule is UNCHANGED:
        return image[axis.outputs.start : axis.outputs.stop]
    windows = rule.along(axis)
    scaled = windows.weights * (1 << bits)
    fixed = (scaled + np.copysign(0.5, scaled)).astype(np.int32)  # halves go away from zero
    sums = np.full((len(fixed), *image.shape[1:]), 1 << (bits - 1), np.int32)
    for tap, weights in enumerate(fixed.T):
        sums += image[np.minimum(windows.first + tap, len(image) - 1)] * weights[:, None, None]
    return np.asarray(np.clip(sums >> bits, 0, 255), np.uint8)


def _weigh(image: Array, windows: Windows) -> Array:
    sums = np.zeros((len(windows.first), *image.shape[1:]), np.float32)
    for tap, weights in enumerate(windows.weights.astype(np.float32).T):
        used = tap < windows.length  # a NaN past a window's end must not reach it
        with np.errstate(all="ignore"):
            sums[used] += image[windows.first[used] + tap] * weights[used, None, None]
    return sums


def _premultiplied(rgba: Array) -> Array:
    biased = rgba[..., :3].astype(np.uint16) * rgba[..., 3:] + 128
    return np.dstack([((biased >> 8) + biased) >> 8, rgba[..., 3]]).astype(np.uint8)


def _unpremultiplied(rgba: Array) -> Array:
    alpha = np.where(rgba[..., 3:] == 0, 255, rgba[..., 3:])
    colours = np.minimum(rgba[..., :3].astype(np.uint16) * 255 // alpha, 255)
    return np.dstack([colours, rgba[..., 3]]).astype(np.uint8)
