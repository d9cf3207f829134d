import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy import warp
from pixlift.backends.numpy.pixels import lay_over
from pixlift.backends.numpy.plans import carry_out
from pixlift.backends.numpy.tiles import Region, span, tiles
from pixlift.core import Array, Normalisation, Source
from pixlift.core.arguments.images import Image
from pixlift.geometry.batches import BatchItem


@kernels.prepare.kernel
def kernel(
    _: object, *, image: Image, items: list[BatchItem], normalisation: Normalisation, out: Array
) -> Array:
    channels, background = out.shape[3], normalisation.background
    if is_ours := isinstance(image, Source):
        image = image.read(4 if background is not None and image.may_have_alpha else 3)
    if image.shape[2] == 4 and (background is None or image[..., 3].min() == 255):
        image = image[..., :3]
    if image.shape[2] > channels:
        result = image[..., :channels] if is_ours else np.empty_like(image[..., :channels])
        image = _recoloured(image, background, result)
    image, pad = image[..., :: -1 if normalisation.reverse else 1], normalisation.pad[:channels]
    padding = np.zeros(3) if normalisation.pads_with_zero else _normalised(pad, normalisation, out)
    fill = np.asarray(pad + 0.5, np.uint8) if image.dtype == np.uint8 else pad
    for target, item in zip(out, items, strict=True):
        for channel in range(channels):
            target[..., channel] = padding[channel]
        down, across = item.offset
        for ys, xs, pixels in carry_out(item.job, _region(image, item, fill)):
            target[span(ys, down), span(xs, across)] = _normalised(pixels, normalisation, out)
    return out


def _recoloured(image: Array, background: Array | None, result: Array) -> Array:
    channels = result.shape[2]
    for ys, xs in tiles(range(image.shape[0]), range(image.shape[1]), 4):
        pixels = image[span(ys), span(xs)]
        with np.errstate(all="ignore"):
            if background is not None and pixels.shape[2] == 4:
                pixels = np.asarray(lay_over(None, rgba=pixels, background=background))
            result[span(ys), span(xs)] = _grey(pixels) if channels == 1 else pixels[..., :3]
    return result


def _grey(rgb: Array) -> Array:
    """As Pillow's `convert("L")`."""
    if rgb.dtype != np.uint8:
        return np.asarray(rgb[..., 0:1] * 0.299 + rgb[..., 1:2] * 0.587 + rgb[..., 2:3] * 0.114)
    return np.asarray((rgb[..., :3] @ np.array([[19595], [38470], [7471]]) + (1 << 15)) >> 16)


def _normalised(pixels: Array, normalisation: Normalisation, out: Array) -> Array:
    with np.errstate(all="ignore"):
        if out.dtype == np.uint8:
            return np.asarray(np.nan_to_num(pixels).clip(0, 255) + 0.5, np.uint8)
        terms = normalisation.offset, normalisation.mean, normalisation.std, normalisation.divisor
        offset, mean, std, divisor = (term[: out.shape[3]] for term in terms)
        scaled = (pixels.astype(np.float64) * normalisation.scale).astype(np.float32)
        return np.asarray((scaled - offset - mean) / std / divisor)


def _region(image: Array, item: BatchItem, fill: Array) -> Region:
    """What the item's job resizes."""
    height, width = item.job.rows.old, item.job.columns.old
    if item.warp:
        pixels = np.broadcast_to(image, (*image.shape[:2], len(fill)))
        result = np.empty((1, height, width, len(fill)), image.dtype)
        stack = item.warp._replace(inverse=item.warp.inverse[None])
        warp.kernel(None, image=pixels, warp=stack, fill=fill, out=result)
        return Region(result[0])
    top, left = item.corner_near(image.shape[0], image.shape[1])
    is_inside = 0 <= top <= image.shape[0] - height and 0 <= left <= image.shape[1] - width
    return Region(image, (top, left), None if is_inside else fill)
