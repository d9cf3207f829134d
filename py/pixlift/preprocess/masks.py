"""Masks, from an item of the batch back to its image.

The centre of each of the image's pixels goes into the item, and the mask is sampled there.
"""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Doubles, check_limit, row_strips
from pixlift.core.arguments.arrays import as_array, as_float32, as_pixel
from pixlift.core.arguments.geometry import check_sides
from pixlift.core.arguments.scalars import as_choice, as_flag
from pixlift.geometry.batches import BatchItem
from pixlift.geometry.plans import Size
from pixlift.geometry.stretches import Stretched, pairs_at
from pixlift.geometry.transforms import Transform, inverted
from pixlift.geometry.warps import Warp


def to_source(
    value: Any, item: BatchItem, canvas: Size, size: Size, method: Any, fill: Any, argmax: Any
) -> Array:
    as_choice("method", method, ("bilinear", "nearest"))
    masks = _as_masks(value, method, as_flag("argmax", argmax))
    planes = masks if masks.ndim == 3 else masks[None]
    pixel = as_pixel("fill", fill, masks.dtype, 1)
    if argmax:
        pixel = np.array([-1], np.int32)
    shape = (1 if argmax else len(planes), *size)
    check_limit("masks, at the image's size,", shape, pixel.itemsize)
    result = np.empty(shape, pixel.dtype)
    if not _saw_all(item, size) or not planes.size:
        result[:] = pixel
    if planes.size and all(item.window()):
        if argmax and method == "nearest":
            planes = planes.argmax(axis=0, keepdims=True).astype(np.int32)
        # As images, with the planes for channels.
        bring_back = _warped if item.warp else _stretched
        bring_back(np.moveaxis(planes, 0, 2), item, canvas, method, np.moveaxis(result, 0, 2))
    return result if masks.ndim == 3 and not argmax else result[0]


def _saw_all(item: BatchItem, size: Size) -> bool:
    axes = zip(item.corner, size, (item.job.rows, item.job.columns), strict=True)
    return not item.warp and all(
        (start, axis.old, len(axis.outputs)) == (0, length, axis.new)
        for start, length, axis in axes
    )


def _as_masks(value: Any, method: str, argmax: bool) -> Array:
    masks = as_array("masks", value)
    if masks.ndim not in ((3,) if argmax else (2, 3)):
        expected = "(K, h, w), with argmax=True" if argmax else "(h, w) or (K, h, w)"
        raise ValueError(
            f"masks has shape {masks.shape}; expected {expected}. Of a batch, pass one item's"
        )
    if 0 in masks.shape[-2:]:
        raise ValueError(f"masks has shape {masks.shape}, so it has no pixels")
    check_sides("masks", masks.shape[-2:])
    if method == "nearest":
        return masks.astype(masks.dtype.newbyteorder("="), copy=False)
    if masks.dtype.kind not in "bf" and masks.dtype != np.uint8:
        raise TypeError(
            f"masks has dtype {masks.dtype}, and 'bilinear' takes floats, bool and uint8. "
            "For labels, pass method='nearest'"
        )
    return as_float32("masks", masks)


def _stretched(masks: Array, item: BatchItem, canvas: Size, method: str, out: Array) -> None:
    (down, ys), (across, xs) = (
        _along(item, axis, out.shape[axis], masks.shape[axis] / canvas[axis]) for axis in (0, 1)
    )
    height, width = masks.shape[:2]
    if not (seen := out[down, across]).size:
        return
    if method == "bilinear":
        kernels.stretch(masks=Stretched(masks, pairs_at(ys, height), pairs_at(xs, width)), out=seen)
        return
    rows, columns = ys.astype(np.intp).clip(0, height - 1), xs.astype(np.intp).clip(0, width - 1)
    for plane in range(masks.shape[2]):
        seen[..., plane] = masks[..., plane].take(columns, axis=1).take(rows, axis=0)


def _along(item: BatchItem, axis: int, length: int, gain: float) -> tuple[slice, Doubles]:
    """The pixels that the item saw along one axis, and where their centres lie in the mask."""
    old, new, outputs = (item.job.rows, item.job.columns)[axis]
    resized = (np.arange(length) + 0.5 - float(item.corner[axis])) * new / old
    start, stop = np.searchsorted(resized, (outputs.start, outputs.stop)).tolist()
    return slice(start, stop), (resized[start:stop] + item.offset[axis]) * gain


def _warped(masks: Array, item: BatchItem, canvas: Size, method: str, out: Array) -> None:
    back, (ys, xs), limits = item.to_source(), item.window(), (out.shape[1], out.shape[0])
    corners = back.apply(
        np.array([(x, y) for x in (xs.start, xs.stop) for y in (ys.start, ys.stop)])
    )
    if not np.isfinite(corners).all():  # a horizon runs through the item
        corners = np.array([(0, 0), limits], np.float64)
    left, top = np.floor(corners.min(axis=0).clip(0, limits)).astype(int).tolist()
    right, bottom = np.ceil(corners.max(axis=0).clip(0, limits)).astype(int).tolist()
    if left == right:
        return

    into_item = Transform(inverted(back.matrix[None])[0])
    into_mask = into_item.then(
        Transform.scale(masks.shape[1] / canvas[1], masks.shape[0] / canvas[0])
    )
    # To a picture of one pixel, which is the item's whole window.
    into_window = into_item.then(Transform.shift(-xs.start, -ys.start)).then(
        Transform.scale(1 / len(xs), 1 / len(ys))
    )
    masks, others = _finite(masks) if method == "bilinear" else (masks, [])
    for start, stop in row_strips(bottom - top, (right - left) * masks[0, 0].nbytes):
        strip = out[top + start : top + stop, left:right]
        corner = Transform.shift(left, top + start)
        values = _sampled(masks, corner.then(into_mask), strip, method, "replicate")
        for value, places in others:
            reached = _sampled(places, corner.then(into_mask), strip, method, "replicate") > 0
            with np.errstate(invalid="ignore"):
                values[reached] += value
        seen = _sampled(
            np.ones((1, 1, 1), bool), corner.then(into_window), strip, "nearest", "constant"
        )
        if values.dtype != out.dtype:
            values = values.argmax(axis=2, keepdims=True)
        np.copyto(strip, values, where=seen)


def _finite(masks: Array) -> tuple[Array, list[tuple[float, Array]]]:
    """The masks with 0 for what is not finite, and each such value with a mask of its places.

    Sampled as it is, a logit of -inf would be NaN wherever its weight is 0, and then win an argmax.
    """
    if (is_finite := np.isfinite(masks)).all():
        return masks, []
    kinds = (np.inf, masks == np.inf), (-np.inf, masks == -np.inf), (np.nan, np.isnan(masks))
    others = [(value, places.astype(np.float32)) for value, places in kinds if places.any()]
    return np.where(is_finite, masks, np.float32(0)), others


def _sampled(image: Array, into: Transform, strip: Array, method: str, border: str) -> Array:
    inverse = Transform.shift(0.5, 0.5).then(into).then(Transform.shift(-0.5, -0.5)).matrix
    out = np.empty((1, *strip.shape[:2], image.shape[2]), image.dtype)
    fill = np.zeros(image.shape[2], image.dtype)
    warp = Warp(inverse[None], method, border)
    return kernels.warp(image=image, warp=warp, fill=fill, out=out).squeeze(0)
