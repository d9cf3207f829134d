"""read_image: the pixels that an image file stores."""

import warnings
from contextlib import closing
from typing import Any

from pixlift.arguments.scalars import as_flag, as_integer
from pixlift.browser import heap
from pixlift.browser.files import read_file
from pixlift.browser.runtime import js
from pixlift.browser.sources.capture import captured
from pixlift.browser.sources.pixels import Bytes, HeldPixels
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
    from pixlift.codecs.headers import read_header

    channels = as_integer("num_channels", num_channels, 1, 4)
    color_profile = as_flag("color_profile", color_profile)
    name, data = await read_file("file", file, lambda size: check_limit("file", (size,), 1))
    header = read_header(name, heap.from_typed_array(data).tobytes())
    if header.size:
        check_limit(name, (*header.size, 4), 1)
    with closing(
        await decode(name, _edited(data, header.edits), color_profile=color_profile)
    ) as bitmap:
        check_limit(name, (bitmap.height, bitmap.width, 4), 1)
        turn = Turn.of_exif(header.orientation)
        pixels = DrawnPixels(bitmap, "ImageBitmap", bitmap.height, bitmap.width)
        async with captured(pixels, opaque=not header.may_have_alpha) as best:
            if not (header.may_have_alpha and isinstance(best, DrawnPixels)):
                return best.read_turned(turn, channels)
        if (rgba := await read_unpremultiplied(bitmap)) is None:
            rgba = pixels.read(4)
            if rgba[..., 3].min() < 255:
                message = (
                    f"{name} has transparency, and without WebGL the colours there are inexact"
                )
                warnings.warn(message, PixliftWarning, stacklevel=2)
    return HeldPixels(rgba).read_turned(turn, channels)


def _edited(data: Any, edits: list[tuple[int, bytes]]) -> Any:
    """A Blob of one part. Firefox fails to recognise an image whose first part is short."""
    copy = data.slice() if edits else data
    for start, replacement in edits:
        copy.set(js.Uint8Array.of(*replacement), start)
    return js.Blob.new(js.Array.of(copy))
