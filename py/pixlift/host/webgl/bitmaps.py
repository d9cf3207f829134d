"""Reading an ImageBitmap through a texture, which need not multiply its colours by alpha."""

import itertools
from contextlib import closing, suppress
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.host.browser.runtime import js
from pixlift.host.webgl.context import Context
from pixlift.host.webgl.errors import GLError

_LARGEST_TILE = 4096

_context: Context | None = None


async def read_bitmap(bitmap: Any) -> Bytes | None:
    """Its RGBA, or None without WebGL."""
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
            rows, columns = tile.shape[:2]
            if context.version == 2:  # Firefox cannot upload a cropped bitmap
                tile[...] = _read_part(context, bitmap, top, left, rows, columns)
                continue
            piece = await js.createImageBitmap(
                bitmap,
                left,
                top,
                columns,
                rows,
                premultiplyAlpha="none",
                colorSpaceConversion="none",
            )
            with closing(piece):
                tile[...] = _read_part(context, piece, 0, 0, rows, columns)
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
