"""Laying a picture over a background, as Pillow's `alpha_composite` does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.geometry.batches import WHITE, Levels, Row
from pixlift.geometry.plans import COPY, Axis, Job
from pixlift.geometry.strips import row_strips
from pixlift.registry import dispatch

_DEEP_WHITE = 65535


def laid_over(
    rgba: NDArray[Any], background: NDArray[np.float32] = WHITE, channels: int = 3
) -> NDArray[np.uint8]:
    """The first `channels` of R, G, B and an alpha of 255, from bytes."""
    height, width = rgba.shape[:2]
    result, levels = np.empty((height, width, channels), np.uint8), Levels(background=background)
    for top, bottom in row_strips(height, 4 * width):
        strip = rgba[top:bottom]
        if not dispatch("_IsOpaque", rgba=strip):
            job = Job(COPY, *(Axis(side, side, range(side)) for side in strip.shape[:2]))
            rows, rgb = [Row((0, 0), job, (0, 0))], np.empty((1, *strip.shape[:2], 3), np.uint8)
            strip = dispatch("_Prepare", image=strip, rows=rows, levels=levels, out=rgb)[0]
        dispatch("_Copy", image=strip, out=result[top:bottom])
    return result


def deep_over_white(rgba: NDArray[np.uint16], channels: int) -> NDArray[np.uint16]:
    """The first `channels` of R, G and B, from a picture whose white is 65535."""
    result = np.empty((*rgba.shape[:2], channels), np.uint16)
    for top, bottom in row_strips(len(rgba), 16 * rgba.shape[1]):
        strip = rgba[top:bottom].astype(np.uint32)
        darkness = (_DEEP_WHITE - strip[..., :channels]) * strip[..., 3:]
        result[top:bottom] = _DEEP_WHITE - (darkness + _DEEP_WHITE // 2) // _DEEP_WHITE
    return result
