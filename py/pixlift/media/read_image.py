"""read_image: an image file's pixels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core import Array
from pixlift.core.arguments.arrays import as_colour
from pixlift.core.arguments.scalars import as_dtype, as_flag, as_integer
from pixlift.core.transparency import WHITE
from pixlift.host import host


async def read_image(
    file: Any,
    num_channels: int = 3,
    *,
    color_profile: bool = False,
    background: Any = "auto",
    dtype: DTypeLike = np.uint8,
) -> Array:
    """Decode an image file to its pixels, turned upright.

    For PNG, JPEG and WebP the stored numbers are the bytes of Pillow's
    `ImageOps.exif_transpose(image).convert("RGBA")`.

    Args:
        file: a Blob, a File, bytes or a URL. On the desktop: bytes, a path or a URL.
        num_channels: how many of R, G, B, A to keep.
        color_profile: convert to sRGB by the file's ICC profile or gamma, as an img does.
        background: the R, G and B to lay transparency over. Alpha is then 255. None gives the
            stored numbers, those of erased pixels too. "auto" is white, but None for four channels.
        dtype: uint8, or uint16 to keep a 16-bit PNG's values. Other files' values stay 0..255.

    Returns:
        (H, W, num_channels).
    """
    channels = as_integer("num_channels", num_channels, 1, 4)
    color_profile = as_flag("color_profile", color_profile)
    dtype = as_dtype(dtype, ("uint8", "uint16"))
    is_auto = isinstance(background, str) and background == "auto"
    if is_auto:
        under = WHITE if channels < 4 else None
    else:
        under = None if background is None else as_colour("background", background)
    if dtype == np.uint16 and (color_profile or not (is_auto or under is None)):
        name = "color_profile=True" if color_profile else "background"
        raise ValueError(f"{name} is for 8-bit colours, so it cannot go with dtype=uint16")
    image = await host.open_image(file)
    return await image.read(channels, dtype, color_profile=color_profile, background=under)
