"""Decoding an image file with the browser's decoders, without letting it change a byte.

Browsers take the options for that and may ignore them, so each way is first tried on a tiny PNG.
"""

from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any

import numpy as np

from pixlift.core import Bytes, HeldPixels, Source, check_limit
from pixlift.formats.images import png_writer
from pixlift.formats.images.headers import Header
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import JsException, has, js, js_text, require
from pixlift.host.browser.sources.capture import capture
from pixlift.host.browser.sources.streamed import DrawnPixels
from pixlift.host.image_file import undecodable

Use = Callable[[Source], Bytes]
# Gives what `use` makes of a bitmap's pixels, or None if this way is closed.
Way = Callable[[Any, Use], Awaitable[Bytes | None]]

_PROBE = np.array(
    [[(250, 9, 30, 255), (20, 240, 9, 255), (9, 60, 230, 255), (201, 99, 7, 3)]], np.uint8
)
_OPAQUE = 3

_exact: dict[Way, bool] = {}


async def decode(name: str, blob: Any, header: Header, *, color_profile: bool) -> Any:
    """An ImageBitmap, which the caller must close.

    Either option costs Chromium a copy of the picture, so each is given only where it matters.
    """
    create = require("createImageBitmap", "read_image")
    options = {"premultiplyAlpha": "none"} if header.may_have_alpha else {}
    try:
        is_untagged = header.profile_edits is not None
        if not (color_profile or (is_untagged and await _leaves_untagged_colours_alone())):
            options["colorSpaceConversion"] = "none"
        return await create(blob, **options)
    except JsException:
        raise undecodable(name, header.format, "this browser") from None


def drawn(bitmap: Any) -> DrawnPixels:
    return DrawnPixels(bitmap, "ImageBitmap", bitmap.height, bitmap.width)


async def as_opaque(bitmap: Any, use: Use) -> Bytes:
    return await capture(drawn(bitmap), use, straight=True)


async def through_a_frame(bitmap: Any, use: Use) -> Bytes | None:
    def unless_drawn(pixels: Source) -> Bytes | None:
        return None if isinstance(pixels, DrawnPixels) else use(pixels)

    return await capture(drawn(bitmap), unless_drawn, straight=True)


async def through_webgl(bitmap: Any, use: Use) -> Bytes | None:
    from pixlift.host.webgl.bitmaps import read_bitmap  # hardly any program needs it

    rgba = await read_bitmap(bitmap)
    return None if rgba is None else use(HeldPixels(rgba))


async def _is_exact(way: Way, pixels: Bytes, **options: str) -> bool:
    if way not in _exact:
        file = heap.js_bytes(png_writer.encode(pixels))
        create = require("createImageBitmap", "read_image")
        with closing(await create(js.Blob.new(js.Array.of(file)), **options)) as bitmap:
            if (found := await way(bitmap, lambda source: source.read(4))) is None:
                return False
        _exact[way] = bool((found == pixels).all())
    return _exact[way]


async def keeps_transparency(way: Way) -> bool:
    """Whether the colours of translucent pixels come through. In WebKit they do in no way."""
    return await _is_exact(way, _PROBE, premultiplyAlpha="none", colorSpaceConversion="none")


async def _leaves_untagged_colours_alone() -> bool:
    """Firefox can be set to convert them for the screen."""
    return await _is_exact(as_opaque, _PROBE[:, :_OPAQUE])


async def read_svg(name: str, blob: Any, channels: int) -> Bytes:
    """Only an img decodes one. It runs no script of the file's, and fetches nothing for it."""
    if not has("document"):
        raise OSError(
            f"cannot decode {name}: it is SVG, which only a page can draw. "
            "Load it in an img there, and pass that"
        )
    img = js.Image.new()
    url = js.URL.createObjectURL(blob.slice(0, blob.size, "image/svg+xml"))
    try:
        img.src = js_text(url)
        await img.decode()
        if not all(size := (img.naturalHeight, img.naturalWidth)):
            raise OSError(f"cannot decode {name}: it is an SVG with no width and height")
        check_limit(name, (*size, 4), 1)
        return DrawnPixels(img, "HTMLImageElement", *size).read(channels)
    except JsException:
        raise OSError(f"cannot decode {name}: it is an SVG that this browser cannot draw") from None
    finally:
        js.URL.revokeObjectURL(js_text(url))
