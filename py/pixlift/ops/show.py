"""show: an image, or a batch of them, in a notebook."""

import base64
import struct
import sys
import zlib
from typing import Any

import numpy as np

from pixlift.browser.pixels import Bytes
from pixlift.ops._arrays import check_limit
from pixlift.ops.to_pixels import displayable, rgba_strips

_GAP = 4
_SHEET_WIDTH = 960


def show(image: Any, *, max_value: float | None = None) -> None:
    """Display an image in a notebook cell, or an (N, H, W, C) batch as a grid.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    """
    array, white = displayable(image, max_value, batch=True)
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        raise RuntimeError("show needs a notebook; on a page, use pixlift.draw(image, canvas)")
    content = {"text/plain": f"<{array.dtype} pixels of shape {array.shape}>"}
    if array.size:
        png = _png(_sheet(array.reshape(-1, *array.shape[-3:]), white))
        content["image/png"] = base64.b64encode(png).decode()
    ipython.display.display(content, raw=True)


def _sheet(images: Any, white: float) -> Bytes:
    """The images in rows, with transparent gaps."""
    count, height, width = images.shape[:3]
    across = min(max(_SHEET_WIDTH // (width + _GAP), 1), count)
    shape = (-(-count // across) * (height + _GAP) - _GAP, across * (width + _GAP) - _GAP, 4)
    check_limit("image, as a grid,", shape, 1)
    sheet = np.zeros(shape, np.uint8)
    for number, image in enumerate(images):
        top, left = number // across * (height + _GAP), number % across * (width + _GAP)
        for row, rgba in rgba_strips(image, white):
            sheet[top + row : top + row + len(rgba), left : left + width] = rgba
    return sheet


def _png(rgba: Bytes) -> bytes:
    """A notebook's kernel may have neither Pillow nor a canvas to encode with."""
    height, width = rgba.shape[:2]
    unfiltered_rows = np.pad(rgba.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">II5B", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(unfiltered_rows.data, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
