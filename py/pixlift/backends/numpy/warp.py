import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.tiles import span, tiles
from pixlift.core import Array
from pixlift.core.arguments.images import Image
from pixlift.geometry.warps import Warp

# Positions are held to this, which leaves room in int32 for their taps.
_FARTHEST = 1 << 30


@kernels.warp.kernel
def kernel(_: object, *, image: Image, warp: Warp, fill: Array, out: Array) -> Array:
    image, (inverses, method, border) = np.asarray(image), warp
    for inverse, target in zip(inverses, out, strict=True):
        for ys, xs in tiles(range(out.shape[1]), range(out.shape[2]), max(out.shape[3], 4)):
            with np.errstate(all="ignore"):
                x, y, is_seen = _positions(inverse, ys, xs, method)
                pixels = _sampled(image, x, y, method, border, fill)
            target[span(ys), span(xs)] = np.where(is_seen[..., None], pixels, fill)
    return out


def _positions(inverse: Array, ys: range, xs: range, method: str) -> tuple[Array, Array, Array]:
    """In float32. As in OpenCV, bicubic rounds the terms of each to float32 too."""
    real = np.float32 if method == "bicubic" else np.float64
    rows, columns = np.array(ys, real)[:, None], np.array(xs, real)
    across, down, third = (
        (of_x * columns).astype(np.float64) + (of_y * rows + shift)
        for of_x, of_y, shift in inverse.astype(real)
    )
    x, y = ((part * (1 / third)).astype(np.float32) for part in (across, down))
    is_seen = (third > 0) & (x == x) & (y == y)
    x, y = (np.where(is_seen, part, 0).clip(-_FARTHEST, _FARTHEST) for part in (x, y))
    return x, y, is_seen


def _taps(position: Array, method: str) -> tuple[list[Array], list[Array]]:
    """The inputs along one axis, and their weights."""
    if method == "nearest":
        return [np.rint(position).astype(np.int32)], []
    below = np.floor(position)
    first, t = below.astype(np.int32), (position - below)[..., None]
    if method == "bilinear":
        return [first, first + 1], [1 - t, t]
    far = ((-0.75 * (t + 1) + 3.75) * (t + 1) - 6) * (t + 1) + 3
    left, right = ((1.25 * near - 2.25) * near * near + 1 for near in (t, 1 - t))
    return [first + tap for tap in range(-1, 3)], [far, left, right, 1 - far - left - right]


def _within(index: Array, length: int, border: str) -> Array:
    if border != "reflect" or length == 1:
        return np.asarray(index.clip(0, length - 1))
    return np.asarray(length - 1 - abs(index % (2 * length - 2) - (length - 1)))


def _sampled(image: Array, x: Array, y: Array, method: str, border: str, fill: Array) -> Array:
    (rows, row_weights), (columns, column_weights) = _taps(y, method), _taps(x, method)
    height, width = image.shape[:2]

    def or_fill(pixels: Array, top: Array, bottom: Array, left: Array, right: Array) -> Array:
        if border != "constant":
            return pixels
        is_outside = (bottom < 0) | (top >= height) | (right < 0) | (left >= width)
        return np.where(is_outside[..., None], fill, pixels)

    def tap(row: Array, column: Array) -> Array:
        pixels = image[_within(row, height, border), _within(column, width, border)]
        return or_fill(pixels, row, row, column, column)

    if method == "nearest":
        return tap(rows[0], columns[0])
    lines = [_weighted([tap(row, column) for column in columns], column_weights) for row in rows]
    sums = _weighted(lines, row_weights)
    if image.dtype == np.uint8:
        sums = np.rint(sums).clip(0, 255).astype(np.uint8)
    return or_fill(sums, rows[0], rows[-1], columns[0], columns[-1])


def _weighted(values: list[Array], weights: list[Array]) -> Array:
    first, *rest = (value * weight for value, weight in zip(values, weights, strict=True))
    return np.asarray(sum(rest, first))
