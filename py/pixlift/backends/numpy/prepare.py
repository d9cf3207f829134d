from typing import Any

import numpy as np

from pixlift.backends.numpy.plans import carry_out
from pixlift.backends.numpy.tiles import Array, Region, span
from pixlift.geometry.batches import Levels, Row
from pixlift.geometry.plans import Size


def kernel(
    backend: object, *, image: Any, rows: list[Row], levels: Levels, out: Array, **_: object
) -> Array:
    """Fill `out`, a (B, h, w, 3) view, from an (H, W, 1 or 3) image."""
    image = np.asarray(image)[..., :: -1 if levels.reverse else 1]
    padding = _normalised(levels.pad, levels, out.dtype)
    for target, (corner, job, (down, across)) in zip(out, rows, strict=True):
        for channel in range(3):
            target[..., channel] = padding[channel]
        region = _region(image, corner, (job.rows.old, job.columns.old), levels.pad)
        for ys, xs, pixels in carry_out(job, region):
            target[span(ys, down), span(xs, across)] = _normalised(pixels, levels, out.dtype)
    return out


def _normalised(pixels: Array, levels: Levels, dtype: np.dtype[Any]) -> Array:
    """With the roundings of Hugging Face's processors."""
    with np.errstate(all="ignore"):
        if dtype == np.uint8:
            return np.asarray(np.nan_to_num(pixels).clip(0, 255) + 0.5, np.uint8)
        scaled = (pixels.astype(np.float64) * levels.scale).astype(np.float32)
        return np.asarray((scaled - levels.mean) / levels.std)


def _region(image: Array, corner: Size, size: Size, pad: Array) -> Region:
    places = list(zip(corner, size, image.shape, strict=False))
    if all(0 <= start <= whole - length for start, length, whole in places):
        return Region(image, corner)
    # A rectangle that is far outside the image is the same as one that is just outside it.
    top, left = (min(max(start, -length), whole) for start, length, whole in places)
    return Region(image, (top, left), pad.astype(image.dtype))
