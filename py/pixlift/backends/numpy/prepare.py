from typing import Any

import numpy as np

from pixlift.backends.numpy.plans import Array, carry_out
from pixlift.geometry.batches import Levels, Row


def kernel(
    backend: object, *, image: Any, rows: list[Row], levels: Levels, out: Array, **_: object
) -> Array:
    """Fill `out`, a (B, h, w, 3) view, from an (H, W, 1 or 3) image."""
    image = np.asarray(image)[..., :: -1 if levels.reverse else 1]
    padding = _normalised(levels.pad, levels, out.dtype)
    for target, (corner, job, (down, across)) in zip(out, rows, strict=True):
        for channel in range(3):
            target[..., channel] = padding[channel]
        ys, xs = job.rows.outputs, job.columns.outputs
        if ys and xs:
            pixels = carry_out(
                job, _cut(image, corner, (job.rows.old, job.columns.old), levels.pad)
            )
            shown = target[down + ys.start : down + ys.stop, across + xs.start : across + xs.stop]
            shown[...] = _normalised(pixels, levels, out.dtype)
    return out


def _normalised(pixels: Array, levels: Levels, dtype: np.dtype[Any]) -> Array:
    """With the roundings of Hugging Face's processors."""
    with np.errstate(all="ignore"):
        if dtype == np.uint8:
            return np.asarray(np.nan_to_num(pixels).clip(0, 255) + 0.5, np.uint8)
        scaled = (pixels.astype(np.float64) * levels.scale).astype(np.float32)
        return np.asarray((scaled - levels.mean) / levels.std)


def _cut(image: Array, corner: tuple[int, int], size: tuple[int, int], pad: Array) -> Array:
    """A view of a rectangle, or where it overhangs, a copy with `pad` outside."""
    (top, left), (height, width) = corner, size
    inside = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if inside.shape[:2] == size:
        return inside
    padded = np.empty((height, width, 3), image.dtype)
    padded[0] = pad
    padded[1:] = padded[0]
    if inside.size:
        padded[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return padded
