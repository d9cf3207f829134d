"""read_image: the pixels that an image file stores."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.arguments.arrays import Array
from pixlift.arguments.colours import as_colour
from pixlift.arguments.scalars import as_dtype, as_flag, as_integer
from pixlift.browser.runtime import IN_PYODIDE
from pixlift.geometry.batches import Levels, Row
from pixlift.geometry.plans import COPY, Axis, Job
from pixlift.registry import dispatch

if TYPE_CHECKING:
    from pixlift.codecs.reading import ImageFile


async def read_image(
    file: Any,
    num_channels: int = 3,
    *,
    color_profile: bool = False,
    background: Any = None,
    dtype: DTypeLike = np.uint8,
) -> Array:
    """Decode an image file to its stored pixels, turned upright.

    For PNG, JPEG and WebP these are the bytes of Pillow's
    `ImageOps.exif_transpose(image).convert("RGBA")`.

    Args:
        file: a Blob, a File, bytes or a URL. On the desktop: bytes, a path or a URL.
        num_channels: how many of R, G, B, A to keep.
        color_profile: convert to sRGB by the file's ICC profile or gamma, as an img does.
        background: the R, G and B to lay transparency over. Alpha is then 255.
        dtype: uint8, or uint16 to keep a 16-bit PNG's values. Other files' values stay 0..255.

    Returns:
        (H, W, num_channels).
    """
    channels = as_integer("num_channels", num_channels, 1, 4)
    color_profile = as_flag("color_profile", color_profile)
    dtype = as_dtype(dtype, ("uint8", "uint16"))
    under = None if background is None else as_colour("background", background)
    if dtype == np.uint16 and (color_profile or under is not None):
        name = "color_profile=True" if color_profile else "background"
        raise ValueError(f"{name} is for 8-bit colours, so it cannot go with dtype=uint16")
    image = await _open(file)
    if under is None or not image.header.may_have_alpha:
        return await image.read(channels, dtype, color_profile=color_profile)
    return _laid_over(await image.read(4, dtype, color_profile=color_profile), under, channels)


async def _open(file: Any) -> "ImageFile":
    # Imported here, to keep the codecs out of the start-up of programs that read no files.
    if IN_PYODIDE:
        from pixlift.browser.image_files import BrowserFile

        return await BrowserFile.of(file)
    from pixlift.desktop.image_files import PillowFile

    return PillowFile.of(file)


def _laid_over(rgba: Array, background: Array, channels: int) -> Array:
    height, width = rgba.shape[:2]
    result = np.full((height, width, max(channels, 3)), 255, np.uint8)
    job = Job(COPY, Axis(height, height, range(height)), Axis(width, width, range(width)))
    rows, levels = [Row((0, 0), job, (0, 0))], Levels(background=background)
    dispatch("_Prepare", image=rgba, rows=rows, levels=levels, out=result[None, ..., :3])
    return np.ascontiguousarray(result[..., :channels])
