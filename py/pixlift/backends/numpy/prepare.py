import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy import lay_over
from pixlift.backends.numpy.plans import carry_out
from pixlift.backends.numpy.tiles import Region, span, tiles
from pixlift.backends.numpy.warp import kernel as warp_kernel
from pixlift.core.arguments.images import Image
from pixlift.core.normalisation import Normalisation
from pixlift.core.pixels import Source
from pixlift.core.values import Array
from pixlift.geometry.batches import BatchItem
from pixlift.geometry.plans import Size
from pixlift.geometry.warps import Warp


@kernels.prepare.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    items: list[BatchItem],
    normalisation: Normalisation,
    out: Array,
    **_: object,
) -> Array:
    channels = out.shape[3]
    if is_ours := isinstance(image, Source):
        image = image.read(
            4 if normalisation.background is not None and image.may_have_alpha else 3
        )
    if image.shape[2] == 4 and (normalisation.background is None or image[..., 3].min() == 255):
        image = image[..., :3]
    if image.shape[2] > channels:
        result = image[..., :channels] if is_ours else np.empty_like(image[..., :channels])
        image = _recoloured(image, normalisation.background, result)
    image, pad = image[..., :: -1 if normalisation.reverse else 1], normalisation.pad[:channels]
    padding = np.zeros(3) if normalisation.pads_with_zero else _normalised(pad, normalisation, out)
    fill = np.asarray(pad + 0.5, np.uint8) if image.dtype == np.uint8 else pad
    for target, (corner, job, (down, across), warp) in zip(out, items, strict=True):
        for channel in range(channels):
            target[..., channel] = padding[channel]
        size = job.rows.old, job.columns.old
        region = _warped(image, warp, size, fill) if warp else _region(image, corner, size, fill)
        for ys, xs, pixels in carry_out(job, region):
            target[span(ys, down), span(xs, across)] = _normalised(pixels, normalisation, out)
    return out


def _recoloured(image: Array, background: Array | None, result: Array) -> Array:
    channels = result.shape[2]
    for ys, xs in tiles(range(image.shape[0]), range(image.shape[1]), 4):
        pixels = image[span(ys), span(xs)]
        with np.errstate(all="ignore"):
            if background is not None and pixels.shape[2] == 4:
                pixels = np.asarray(lay_over.kernel(None, rgba=pixels, background=background))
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
        terms = (normalisation.offset, normalisation.mean, normalisation.std, normalisation.divisor)
        offset, mean, std, divisor = (term[: out.shape[3]] for term in terms)
        scaled = (pixels.astype(np.float64) * normalisation.scale).astype(np.float32)
        return np.asarray((scaled - offset - mean) / std / divisor)


def _region(image: Array, corner: Size, size: Size, pad: Array) -> Region:
    places = list(zip(corner, size, image.shape, strict=False))
    if all(0 <= start <= whole - length for start, length, whole in places):
        return Region(image, corner)
    # A rectangle that is far outside the image is the same as one that is just outside it.
    top, left = (min(max(start, -length), whole) for start, length, whole in places)
    return Region(image, (top, left), pad)


def _warped(image: Array, warp: Warp, size: Size, fill: Array) -> Region:
    pixels = np.broadcast_to(image, (*image.shape[:2], len(fill)))
    result = np.empty((1, *size, len(fill)), image.dtype)
    _, inverse, method, border = warp
    warp_kernel(
        None,
        image=pixels,
        inverses=inverse[None],
        method=method,
        border=border,
        fill=fill,
        out=result,
    )
    return Region(result[0])
