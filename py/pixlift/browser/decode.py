"""Decoding an image file with the browser's decoders, without letting it change a byte."""

from contextlib import closing, suppress
from typing import Any

import numpy as np

from pixlift.browser.gl.context import Context
from pixlift.browser.gl.errors import GLError
from pixlift.browser.pixels import Bytes
from pixlift.browser.runtime import JsException, js, require

_context: Context | None = None


async def decode(name: str, blob: Any, *, color_profile: bool) -> Any:
    """An ImageBitmap of unpremultiplied colours, which the caller must close."""
    create = require("createImageBitmap", "read_image")
    conversion = "default" if color_profile else "none"
    try:
        return await create(blob, premultiplyAlpha="none", colorSpaceConversion=conversion)
    except JsException as error:
        raise OSError(
            f"cannot decode {name}: it is damaged, or not in a format that this browser reads "
            f"({error.message})"
        ) from None


async def read_unpremultiplied(bitmap: Any) -> Bytes | None:
    """The bitmap's very bytes, or None without WebGL. A 2D canvas would multiply them by alpha."""
    global _context
    if _context is None or _context.lost:
        try:
            _context = Context()
        except RuntimeError:
            return None
    context, height, width = _context, bitmap.height, bitmap.width
    side, gl = min(context.max_texture_size, 4096), context.gl

    def read(piece: Any) -> Bytes:
        texture = context.texture(piece.height, piece.width)
        try:
            texture.bind(0)
            gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, piece)
            return texture.read()
        finally:
            texture.delete()

    with suppress(GLError):
        if max(height, width) <= side:
            return read(bitmap)
        rgba = np.empty((height, width, 4), np.uint8)
        for top in range(0, height, side):
            for left in range(0, width, side):
                tile = rgba[top : top + side, left : left + side]
                area = (left, top, tile.shape[1], tile.shape[0])
                piece = await js.createImageBitmap(
                    bitmap, *area, premultiplyAlpha="none", colorSpaceConversion="none"
                )
                with closing(piece):
                    tile[...] = read(piece)
        return rgba
    return None
