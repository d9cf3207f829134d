"""Decoding an image file with the browser's decoders, without letting it change a byte."""

import itertools
from contextlib import closing, suppress
from typing import Any

import numpy as np

from pixlift.browser import heap
from pixlift.browser.gl.context import Context
from pixlift.browser.gl.errors import GLError
from pixlift.browser.runtime import JsException, js, require
from pixlift.browser.sources.pixels import Bytes
from pixlift.browser.sources.streamed import DrawnPixels
from pixlift.codecs import png
from pixlift.codecs.headers import Header

_LARGEST_TILE = 4096

_context: Context | None = None
_leaves_alone: bool | None = None


async def decode(name: str, blob: Any, header: Header, *, color_profile: bool) -> Any:
    """An ImageBitmap of unpremultiplied colours, which the caller must close.

    Either option costs Chromium a copy of the picture, so each is given only where it matters.
    """
    create = require("createImageBitmap", "read_image")
    options = {"premultiplyAlpha": "none"} if header.may_have_alpha else {}
    try:
        is_untagged = header.profile_edits is not None
        if not (color_profile or (is_untagged and await _leaves_untagged_colours_alone())):
            options["colorSpaceConversion"] = "none"
        return await create(blob, **options)
    except JsException as error:
        raise OSError(
            f"cannot decode {name}: it is damaged, or not in a format that this browser reads "
            f"({error.message})"
        ) from None


async def _leaves_untagged_colours_alone() -> bool:
    """Firefox can be set to convert them for the screen."""
    global _leaves_alone
    if _leaves_alone is None:
        colours = np.array([[(250, 9, 30, 255), (20, 240, 9, 255), (9, 60, 230, 255)]], np.uint8)
        file = heap.to_typed_array(np.frombuffer(png.encode(colours), np.uint8))
        with closing(await js.createImageBitmap(js.Blob.new(js.Array.of(file)))) as bitmap:
            found = DrawnPixels(bitmap, "ImageBitmap", 1, 3).read(4)
        _leaves_alone = bool((found == colours).all())
    return _leaves_alone


async def read_unpremultiplied(bitmap: Any) -> Bytes | None:
    """The bitmap's very bytes, or None without WebGL. A 2D canvas would multiply them by alpha."""
    global _context
    if _context is None or _context.lost:
        try:
            _context = Context()
        except RuntimeError:
            return None
    context, height, width = _context, bitmap.height, bitmap.width
    side = min(context.max_texture_size, _LARGEST_TILE)
    with suppress(GLError):
        if max(height, width) <= side:
            return _read_part(context, bitmap, 0, 0, height, width)
        rgba = np.empty((height, width, 4), np.uint8)
        for top, left in itertools.product(range(0, height, side), range(0, width, side)):
            tile = rgba[top : top + side, left : left + side]
            if context.version == 2:  # Firefox cannot upload a cropped bitmap
                tile[...] = _read_part(context, bitmap, top, left, *tile.shape[:2])
                continue
            area = (left, top, tile.shape[1], tile.shape[0])
            piece = await js.createImageBitmap(
                bitmap, *area, premultiplyAlpha="none", colorSpaceConversion="none"
            )
            with closing(piece):
                tile[...] = _read_part(context, piece, 0, 0, *tile.shape[:2])
        return rgba
    return None


def _read_part(
    context: Context, bitmap: Any, top: int, left: int, height: int, width: int
) -> Bytes:
    """WebGL 1 can only upload the whole of a bitmap."""
    gl, texture = context.gl, context.texture(height, width)
    try:
        texture.bind(0)
        size = (width, height) if context.version == 2 else ()
        if size:
            gl.pixelStorei(gl.UNPACK_SKIP_ROWS, top)
            gl.pixelStorei(gl.UNPACK_SKIP_PIXELS, left)
        gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, *size, gl.RGBA, gl.UNSIGNED_BYTE, bitmap)
        return texture.read()
    finally:
        texture.delete()
