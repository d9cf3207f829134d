"""Arguments that are masks."""

from typing import Any

import numpy as np

from pixlift.core.arguments.arrays import as_array, as_float32
from pixlift.core.mask import Mask
from pixlift.core.values import Array

# Probabilities that have been resized can overshoot, but not this far.
_PLAINLY_OUTSIDE = 0.5


def as_plane(name: str, value: Any) -> Array:
    """(H, W), which may have come as (H, W, 1)."""
    plane = as_array(name, value)
    if plane.ndim == 3 and plane.shape[2] == 1:
        plane = plane[..., 0]
    if plane.ndim != 2:
        raise ValueError(f"{name} has shape {plane.shape}; expected (H, W). Of several, pass one")
    return plane


def as_weights(value: Any) -> tuple[Array, int]:
    """A mask as uint8 or float32, and the value that stands for all of a pixel."""
    if isinstance(value, Mask):
        if value.dtype.kind == "i":
            raise TypeError('mask is a Mask of classes; choose some, as with mask.of("person")')
        if value._coarse is not None and not value._is_depth:
            return value._coarse, 1
    mask = as_plane("mask", value)
    if not mask.size:
        raise ValueError(f"mask has shape {mask.shape}, so it has no pixels")
    if mask.dtype.kind == "b":
        return mask.astype(np.uint8), 1  # not a view: in Pillow's masks, True is the byte 255
    if mask.dtype == np.uint8:
        if mask.max() == 1:
            raise ValueError(
                "mask is uint8, so 255 is all of a pixel, but it has only 0 and 1. For a mask of "
                "0 and 1, pass mask.astype(bool), and for one that is so faint, mask / 255"
            )
        return mask, 255
    if mask.dtype.kind != "f":
        raise TypeError(
            f"mask has dtype {mask.dtype}; expected bool, uint8 or floats. "
            "For one class of a label image, pass labels == number"
        )
    mask = as_float32("mask", mask)
    least, most = np.fmin.reduce(mask, axis=None), np.fmax.reduce(mask, axis=None)  # without NaN
    if least < -_PLAINLY_OUTSIDE or most > 1 + _PLAINLY_OUTSIDE:
        raise ValueError(
            f"mask is float, so it should lie in 0..1, but it goes from {least:.3g} to {most:.3g}. "
            "Pass probabilities, and not logits or 0..255; or else mask.clip(0, 1)"
        )
    return mask, 1
