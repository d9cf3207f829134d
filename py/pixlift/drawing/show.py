"""show: an image, or a batch of them, in a notebook."""

import base64
import sys
from typing import Any

import numpy as np

from pixlift.core import Bytes, check_limit, kernels
from pixlift.core.arguments.drawing import as_picture, displayable
from pixlift.formats.images import png_writer

_GAP = 4
_SHEET_WIDTH = 960


def show(image: Any, *, max_value: float | None = None) -> None:
    """Display an image or a source in a notebook cell, or an (N, H, W, C) batch as a grid.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    """
    array, white = displayable(as_picture(image, batch=True), max_value)
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        raise RuntimeError("show needs a notebook; on a page, use pixlift.draw(image, canvas)")
    content = {"text/plain": f"<{array.dtype} pixels of shape {array.shape}>"}
    if array.size:
        file = png_writer.encode(_sheet(array.reshape(-1, *array.shape[-3:]), white))
        content["image/png"] = base64.b64encode(file).decode()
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
        for row, rgba in kernels.to_rgba(image=image, white=white):
            sheet[top + row : top + row + len(rgba), left : left + width] = rgba
    return sheet
