"""Laying a picture over a background, as Pillow's `alpha_composite` does."""

import numpy as np
from numpy.typing import NDArray

from pixlift.core import kernels
from pixlift.core.limits import row_strips
from pixlift.core.values import Array

WHITE = np.full(3, 255, np.float32)
_DEEP_WHITE = 65535


def laid_over(
    rgba: Array, background: NDArray[np.float32] = WHITE, channels: int = 3
) -> NDArray[np.uint8]:
    """The first `channels` of R, G, B and an alpha of 255, from bytes."""
    height, width = rgba.shape[:2]
    result = np.empty((height, width, channels), np.uint8)
    for top, bottom in row_strips(height, 4 * width):
        strip = rgba[top:bottom]
        if not kernels.is_opaque(rgba=strip):
            strip = kernels.lay_over(rgba=strip, background=background)
        kernels.copy(image=strip, out=result[top:bottom])
    return result


def deep_over_white(rgba: NDArray[np.uint16], channels: int) -> NDArray[np.uint16]:
    """The first `channels` of R, G and B, from a picture whose white is 65535."""
    result = np.empty((*rgba.shape[:2], channels), np.uint16)
    for top, bottom in row_strips(len(rgba), 16 * rgba.shape[1]):
        strip = rgba[top:bottom].astype(np.uint32)
        darkness = (_DEEP_WHITE - strip[..., :channels]) * strip[..., 3:]
        result[top:bottom] = _DEEP_WHITE - (darkness + _DEEP_WHITE // 2) // _DEEP_WHITE
    return result
