"""read_image: the pixels that an image file stores."""

import warnings
from contextlib import closing
from typing import Any

from pixlift.arguments.scalars import as_flag, as_integer
from pixlift.browser.files import OpenFile
from pixlift.browser.sources.capture import capture
from pixlift.browser.sources.pixels import Bytes, HeldPixels, Source
from pixlift.browser.sources.streamed import DrawnPixels
from pixlift.geometry.turns import Turn
from pixlift.limits import check_limit
from pixlift.registry import PixliftWarning


async def read_image(file: Any, num_channels: int = 3, *, color_profile: bool = False) -> Bytes:
    """Decode an image file to its stored pixels, turned upright.

    For 8-bit PNG, JPEG and lossless WebP these are the bytes of Pillow's
    `ImageOps.exif_transpose(image).convert("RGBA")`.

    Args:
        file: a Blob, a File, bytes or a URL.
        num_channels: how many of R, G, B, A to keep.
        color_profile: convert to sRGB by the file's ICC profile or gamma, as an img does.

    Returns:
        uint8 (H, W, num_channels).
    """
    # Imported here, to keep WebGL out of the start-up of programs that read no files.
    from pixlift.browser.decode import decode, read_unpremultiplied
    from pixlift.codecs.headers import inspect_file

    channels = as_integer("num_channels", num_channels, 1, 4)
    color_profile = as_flag("color_profile", color_profile)
    opened = await OpenFile.of("file", file, lambda size: check_limit("file", (size,), 1))
    name, (header, head) = opened.name, await inspect_file(opened.name, opened.size, opened.read)
    if header.size:
        check_limit(name, (*header.size, 4), 1)
    blob = opened.starting_with(header.edited(head, keep_profile=color_profile))
    with closing(await decode(name, blob, header, color_profile=color_profile)) as bitmap:
        check_limit(name, (bitmap.height, bitmap.width, 4), 1)
        turn = Turn.of_exif(header.orientation)
        pixels = DrawnPixels(bitmap, "ImageBitmap", bitmap.height, bitmap.width)

        def unless_inexact(best: Source) -> Bytes | None:
            is_inexact = header.may_have_alpha and isinstance(best, DrawnPixels)
            return None if is_inexact else best.read_turned(turn, channels)

        upright = await capture(pixels, unless_inexact, opaque=not header.may_have_alpha)
        if upright is not None:
            return upright
        if (rgba := await read_unpremultiplied(bitmap)) is None:
            rgba = pixels.read(4)
            if rgba[..., 3].min() < 255:
                message = (
                    f"{name} has transparency, and without WebGL the colours there are inexact"
                )
                warnings.warn(message, PixliftWarning, stacklevel=2)
    return HeldPixels(rgba).read_turned(turn, channels)
