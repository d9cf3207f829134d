"""encode_image: an image as the bytes of a file."""

from typing import Any

import numpy as np

from pixlift.core import Array, Bytes, Source, kernels
from pixlift.core.arguments.drawing import as_picture, displayable
from pixlift.core.arguments.scalars import as_choice, as_integer
from pixlift.formats.images import png_writer
from pixlift.host import host

_LONGEST_SIDES = {"png": (1 << 31) - 1, "jpeg": 65500, "webp": 16383}
_USUAL_QUALITY = 90


async def encode_image(
    image: Any, format: str = "png", *, quality: int | None = None, max_value: float | None = None
) -> bytes:
    """Encode an image. A PNG comes back from `read_image` with the same bytes, alpha included.

    Args:
        image: (H, W), or (H, W, C) with 1, 3 or 4 channels, or a source. An array, an ImageData
            and raw data keep their alpha, and any other source lies over white.
        format: "png", "jpeg" or "webp". A JPEG has transparency laid over white.
        quality: 1 to 100, for JPEG and WebP. By default it is 90.
        max_value: the value of white, as for `to_pixels`. Without it, uint16 makes a 16-bit PNG.
    """
    longest = _LONGEST_SIDES[as_choice("format", format, _LONGEST_SIDES)]
    if format == "png" and quality is not None:
        raise ValueError("quality cannot go with format='png', which loses nothing")
    quality = _USUAL_QUALITY if quality is None else as_integer("quality", quality, 1, 100)
    image = as_picture(image)
    height, width = image.shape[:2]
    if max(height, width) > longest:
        raise ValueError(
            f"image is {height}×{width}, and a side of a {format} is {longest} at most"
        )
    if isinstance(image, Source):
        image = await host.capture(image, _with_any_alpha if image.is_raw else _as_it_looks)
    array, white = displayable(image, max_value)
    is_plain = max_value is None and array.dtype in (np.uint8, np.uint16)
    if format == "png" and is_plain:
        return png_writer.encode(array)
    if max_value is None and array.dtype.kind in "iu" and array.dtype != np.uint8:
        _check_bytes(array)
    strips = kernels.to_rgba(image=array, white=white)
    if format != "png":
        return await host.encode(strips, (height, width), format, quality)
    pixels = np.empty(array.shape, np.uint8)
    for top, rgba in strips:
        kernels.copy(image=rgba, out=pixels[top : top + len(rgba)])
    return png_writer.encode(pixels)


def _as_it_looks(source: Source) -> Bytes:
    return source.shown().read()


def _with_any_alpha(source: Source) -> Bytes:
    rgba = source.read(4)
    if kernels.is_opaque(rgba=rgba):
        rgba = kernels.copy(image=rgba, out=np.empty(source.shape, np.uint8))
    return rgba


def _check_bytes(image: Array) -> None:
    if image.min() < 0 or image.max() > 255:
        raise ValueError(
            f"image is {image.dtype} with values outside 0..255, which would be clipped. "
            "Pass the value of white as max_value, or to keep them, make a PNG of uint16"
        )
