"""An image that is to be shown, and whether its white is plainly 1 or plainly 255."""

import math
from typing import Any

import numpy as np

from pixlift.core import kernels
from pixlift.core.arguments.images import Image, as_stored_image, in_colour
from pixlift.core.arguments.scalars import as_number
from pixlift.core.errors import warn
from pixlift.core.limits import check_limit
from pixlift.core.pixels import Source
from pixlift.core.values import Array, Bytes, Strips

_SHAPES = "(H, W), or (H, W, C) with 1, 3 or 4 channels"
# Resizing a picture in 0..1 can overshoot, but not this far.
_PLAINLY_BYTES = 2.0
_SAMPLED_SIDE = 128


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
    return join_strips(rgba_strips(image, max_value), image.shape[:2])


def join_strips(strips: Strips, size: tuple[int, int]) -> Bytes:
    rgba = np.empty((*size, 4), np.uint8)
    for top, strip in strips:
        rgba[top : top + len(strip)] = strip
    return rgba


def has_byte_values(image: Array) -> bool:
    # A grid of samples, as looking at every value would take longer than the op.
    down, across = (max(side // _SAMPLED_SIDE, 1) for side in image.shape[-3:-1])
    sample = image[..., ::down, ::across, :]
    return bool((sample[sample > _PLAINLY_BYTES] < math.inf).any())


def refuse_bytes(image: Array) -> None:
    if has_byte_values(image):
        raise ValueError(
            "image is float, so white is 1, but it has values far above that. For values in "
            "0..255, such as crops, pass max_value=255 or cast them to uint8, and to clip them, "
            "max_value=1"
        )


def check_dark_floats(name: str, image: Array) -> None:
    """For (H, W, C) floats that count as 0..255.

    Whole numbers may be right, as in a video that fades in from black, so they must not end a loop.
    """
    if not has_byte_values(image) and 0 < (most := image.max()) <= _PLAINLY_BYTES:
        problem = (
            f"{name}'s values reach only {most:.3g}, and they count as 0..255, so it is all but "
            f"black. For floats in 0..1, pass {name} * 255, and for so dark a one, uint8"
        )
        if (image % 1).any():
            raise ValueError(problem)
        warn(problem)


def refuse_fractional_alpha(rgba: Array) -> None:
    alpha = rgba[..., 3:]
    if not has_byte_values(alpha) and 0 < (most := alpha.max()) <= _PLAINLY_BYTES:
        raise ValueError(
            f"image's alpha reaches only {most:.3g}, and it counts as 0..255, so the batch would "
            "be all background. Pass floats in 0..255, or leave alpha out with image[..., :3]"
        )
