import math

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.stretch import stretched_tiles
from pixlift.core import Array, Bytes
from pixlift.core.annotations import Marks, Stamp
from pixlift.geometry.stretches import Stretched, pairs_at

_ALL = 32767  # the weight of a whole pixel


@kernels.paint.kernel
def kernel(_: object, *, marks: Marks, image: Bytes) -> None:
    for stamp in marks.masks:
        _stamp(stamp, image)
    for stroke in marks.strokes.tolist():
        _stroke(stroke, image)
    for stamp in marks.tags:
        _stamp(stamp, image)


def _laid_over(under: Array, colours: Array, cover: Array | int = 1) -> Array:
    """Pixels of RGB or RGBA, with RGBA colours over them."""
    result, share = under.copy(), colours[..., 3:] * np.float32(1 / 255) * cover
    if under.shape[-1] == 4:
        opacity = under[..., 3:] * np.float32(1 / 255)
        total = opacity + (1 - opacity) * share
        result[..., 3:], share = np.rint(total * 255), share / np.maximum(total, 1e-30)
    steps = colours[..., :3].astype(np.int32) - under[..., :3]
    weights = np.rint(share * _ALL).astype(np.int32)
    result[..., :3] = under[..., :3] + ((steps * weights + (1 << 14)) >> 15)
    return result


def _stamp(stamp: Stamp, image: Bytes) -> None:
    left, top, right, bottom = stamp.window
    window = image[top:bottom, left:right]
    if stamp.colours is None:
        window[:] = _laid_over(window, stamp.values)
        return
    axes = []
    for axis, length in zip((1, 0), stamp.values.shape, strict=True):
        start, stop = stamp.bounds[axis::2]
        places = (np.arange(*stamp.window[axis::2]) + 0.5 - start) * (length / (stop - start))
        axes.append(pairs_at(places if stamp.is_smooth else np.floor(places) + 0.5, length))
    for place, values in stretched_tiles(Stretched(stamp.values[..., None], *axes)):
        chosen = np.fmin(
            np.fmax(values[..., 0] * np.float32(stamp.gain), 0), len(stamp.colours) - 1
        )
        window[place] = _laid_over(window[place], stamp.colours[np.ceil(chosen).astype(np.intp)])


def _stroke(stroke: list[float], image: Bytes) -> None:
    """A pixel is covered by how far its centre lies within half a pixel more than the radius."""
    x1, y1, x2, y2, radius, colour = stroke
    (height, width), reach, dx, dy = image.shape[:2], radius + 0.5, x2 - x1, y2 - y1
    top, bottom = math.floor(min(y1, y2) - reach), math.ceil(max(y1, y2) + reach)
    rows = np.arange(max(top, 0), min(bottom, height))
    # Of each row, only the columns near the line are visited.
    near = rows + 0.5 - y1 + np.array([[-reach], [reach]])
    with np.errstate(over="ignore"):
        ends = x1 + dx * ((near / dy).clip(0, 1) if dy else near * 0 + [[0], [1]])
    starts = np.floor(ends.min(axis=0) - reach).clip(0, width).astype(int)
    counts = np.ceil(ends.max(axis=0) + reach).clip(0, width).astype(int) - starts
    rows = rows.repeat(counts)
    columns = np.arange(len(rows)) + (starts + counts - counts.cumsum()).repeat(counts)

    x, y = columns + 0.5 - x1, rows + 0.5 - y1
    along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-12)).clip(0, 1)
    cover = (reach - np.hypot(x - along * dx, y - along * dy)).clip(0, 1)
    rgba = np.array([colour], "<u4").view(np.uint8)
    image[rows, columns] = _laid_over(image[rows, columns], rgba, cover[:, None])
