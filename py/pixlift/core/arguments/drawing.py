"""An image that is to be shown, and the value of its white."""

import math
from typing import Any

import numpy as np

from pixlift.core import kernels
from pixlift.core.arguments.images import Image, as_stored_image, in_colour
from pixlift.core.arguments.ranges import refuse_bytes
from pixlift.core.arguments.scalars import as_number
from pixlift.core.limits import check_limit
from pixlift.core.pixels import Source
from pixlift.core.values import Array, Bytes, Strips

_SHAPES = "(H, W), or (H, W, C) with 1, 3 or 4 channels"


def as_picture(image: Any, *, batch: bool = False) -> Image:
    """A source is as it is stored. The functions below lay it over white."""
    if batch:
        return as_stored_image(in_colour(image), (2, 3, 4), f"{_SHAPES}, or a batch of the latter")
    return as_stored_image(in_colour(image), (2, 3), f"{_SHAPES}; of a batch, pass one image")


def displayable(image: Image, max_value: Any) -> tuple[Array, float]:
    """The image with a channel axis, and the value of white."""
    if max_value is not None and not 0 < as_number("max_value", max_value) < math.inf:
        raise ValueError(f"max_value is {max_value}; expected a finite number above 0")
    array = image.shown().read() if isinstance(image, Source) else image
    if array.ndim == 2:
        array = array[..., None]
    if array.shape[-1] not in (1, 3, 4):
        raise ValueError(f"image has shape {array.shape}; expected {_SHAPES}")
    check_limit("image, as RGBA,", (*array.shape[:-1], 4), 1)
    if max_value is not None:
        return array, float(max_value)
    if array.dtype.kind == "f":
        refuse_bytes(array)
    return array, 255.0 if array.dtype.kind in "iu" else 1.0


def rgba_strips(image: Image, max_value: Any) -> Strips:
    """What `draw` shows. A source lies over white there."""
    if isinstance(image, Source) and max_value is None:
        return image.shown().opaque_strips()
    array, white = displayable(image, max_value)
    return kernels.to_rgba(image=array, white=white)


def rgba_of(image: Image, max_value: Any) -> Bytes:
    """The same, in one new array."""
    strips, rgba = rgba_strips(image, max_value), np.empty((*image.shape[:2], 4), np.uint8)
    for top, strip in strips:
        rgba[top : top + len(strip)] = strip
    return rgba
