"""read_image: the pixels that an image file stores."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.arguments.arrays import Array
from pixlift.arguments.scalars import as_dtype, as_flag, as_integer
from pixlift.browser.files import OpenFile
from pixlift.limits import check_limit


async def read_image(
    file: Any, num_channels: int = 3, *, color_profile: bool = False, dtype: DTypeLike = np.uint8
) -> Array:
    """Decode an image file to its stored pixels, turned upright.

    For PNG, JPEG and WebP these are the bytes of Pillow's
    `ImageOps.exif_transpose(image).convert("RGBA")`.

    Args:
        file: a Blob, a File, bytes or a URL.
        num_channels: how many of R, G, B, A to keep.
        color_profile: convert to sRGB by the file's ICC profile or gamma, as an img does.
        dtype: uint8, or uint16 to keep a 16-bit PNG's values. Other files' values stay 0..255.

    Returns:
        (H, W, num_channels).
    """
    # Imported here, to keep the codecs out of the start-up of programs that read no files.
    from pixlift.browser.image_files import ImageFile

    channels = as_integer("num_channels", num_channels, 1, 4)
    color_profile = as_flag("color_profile", color_profile)
    dtype = as_dtype(dtype, ("uint8", "uint16"))
    if color_profile and dtype == np.uint16:
        raise ValueError(
            "color_profile=True gives 8-bit colours, so it cannot go with dtype=uint16"
        )
    opened = await OpenFile.of("file", file, lambda size: check_limit("file", (size,), 1))
    return await (await ImageFile.of(opened)).read(channels, dtype, color_profile=color_profile)
