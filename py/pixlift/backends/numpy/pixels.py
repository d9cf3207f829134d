"""The kernels that core/ declares, which read and convert pixels."""

import numpy as np

from pixlift.core import Array, Floats, HeldPixels, StreamedPixels, Strips, kernels, row_strips
from pixlift.core.arguments.images import Image
from pixlift.core.recolouring import LAST, Recolouring
from pixlift.core.yuv import YuvPixels

_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4


@kernels.copy.kernel
def copy(_: object, *, image: Image, out: Array) -> Array:
    if isinstance(image, YuvPixels):
        for top, bottom in row_strips(image.height, 40 * image.width):  # of its int32 terms
            _fill(out[top:bottom], _converted(image, top, bottom))
    elif isinstance(image, StreamedPixels):
        fetch = image.fetcher()
        for top, bottom in row_strips(image.height, 4 * image.width):
            stored = np.empty((bottom - top, image.width, 4), np.uint8)
            fetch(top, bottom - top, stored.ctypes.data)
            alpha = stored[..., 3] if image.may_have_alpha else 255
            _fill(out[top:bottom], [*np.moveaxis(image.order.rgb_of(stored), 2, 0), alpha])
    else:
        array = image.frame if isinstance(image, HeldPixels) else np.asarray(image)
        _fill(out, np.moveaxis(array, 2, 0))
    return out


def _fill(out: Array, channels: Array | list[Array | int]) -> None:
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(out.shape[-1]):
        out[..., channel] = channels[channel] if channel < len(channels) else 255


def _converted(image: YuvPixels, top: int, bottom: int) -> list[Array | int]:
    (down, across), colours = image.blocks, image.colours
    rows = (np.arange(top, bottom) + down.phase) >> down.shift
    columns = (np.arange(image.width) + across.phase) >> across.shift
    u, v = (image.chroma[rows, :, i][:, columns].astype(np.int32) - 128 for i in (0, 1))
    luma = (image.luma[top:bottom, :, 0].astype(np.int32) * colours.gain >> 2) + colours.bias
    rgb = [
        np.clip((luma + ((u * of_u + v * of_v) >> 8)) >> 5, 0, 255)
        for of_u, of_v in zip(colours.of_u, colours.of_v, strict=True)
    ]
    return [*rgb, 255 if image.alpha is None else image.alpha[top:bottom, :, 0]]


@kernels.is_opaque.kernel
def is_opaque(_: object, *, rgba: Array) -> bool:
    return bool(rgba[..., 3].min() == 255)


@kernels.lay_over.kernel
def lay_over(_: object, *, rgba: Array, background: Array) -> Array:
    rgb, alpha = rgba[..., :3], rgba[..., 3:]
    if rgba.dtype != np.uint8:
        return np.asarray(rgb * (alpha / 255) + background * (1 - alpha / 255))
    sums = rgb.astype(np.int32) * alpha + background.astype(np.int32) * (255 - alpha)
    return np.asarray((sums + 127) // 255, np.uint8)


@kernels.recolour.kernel
def recolour(
    _: object, *, luma: Array, chroma: Array, shifts: tuple[int, int], recolouring: Recolouring
) -> Array:
    height, width = luma.shape[:2]
    out = np.empty((height, width, 3), np.uint8)
    columns = np.arange(width) >> shifts[1]
    for top, bottom in row_strips(height, 48 * width):
        rows = np.arange(top, bottom) >> shifts[0]
        planes = luma[top:bottom, :, 0], *(chroma[rows, :, i][:, columns] for i in (0, 1))
        samples = [plane.astype(np.float32) for plane in planes]
        places = (_dot(row, samples) + row[3] for row in recolouring.to_places)
        light = [_look_up(recolouring.light, place) for place in places]
        gain = _look_up(recolouring.gain, np.sqrt(_dot(recolouring.luminance, light)))
        for channel, row in enumerate(recolouring.gamut):
            place = np.sqrt(np.maximum(_dot(row, light) * gain, 0))
            out[top:bottom, :, channel] = _look_up(recolouring.bytes, place)
    return out


def _dot(weights: Floats, values: list[Floats]) -> Array:
    return np.asarray(weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2])


def _look_up(table: Array, places: Floats) -> Array:
    return table.take(np.clip(places, 0, LAST).astype(np.intp))


@kernels.to_rgba.kernel
def to_rgba(_: object, *, image: Array, white: float) -> Strips:
    height, width, channels = image.shape
    for top, bottom in row_strips(height, 4 * width):
        levels, rgba = image[top:bottom], np.empty((bottom - top, width, 4), np.uint8)
        if image.dtype != np.uint8 or white != 255:
            with np.errstate(all="ignore"):
                scaled = levels.astype(np.float64) * 255 / white
                levels = np.floor(np.where(scaled > 0, np.minimum(scaled, 255), 0) + 0.5)
        for channel in range(3):
            rgba[..., channel] = levels[..., channel % channels]
        rgba[..., 3] = levels[..., 3] if channels == 4 else 255
        yield top, rgba


@kernels.unfilter.kernel
def unfilter(_: object, *, filtered: Array, above: Array, pixel_bytes: int) -> Array:
    rows = filtered[:, 1:].copy()
    for kind, row in zip(filtered[:, 0], rows, strict=True):
        if kind == _SUB:
            row[:] = row.reshape(-1, pixel_bytes).cumsum(axis=0, dtype=np.uint8).ravel()
        elif kind == _UP:
            row += above
        elif kind in (_AVERAGE, _PAETH):
            guess = _average if kind == _AVERAGE else _paeth
            values, upper = ([0] * pixel_bytes + line.tolist() for line in (row, above))
            for at in range(pixel_bytes, len(values)):
                left = at - pixel_bytes
                values[at] = (values[at] + guess(values[left], upper[at], upper[left])) & 255
            row[:] = values[pixel_bytes:]
        above = row
    return rows


def _average(left: int, up: int, corner: int) -> int:
    return (left + up) >> 1


def _paeth(left: int, up: int, corner: int) -> int:
    return min(left, up, corner, key=lambda value: abs(left + up - corner - value))
