"""blend: one picture over another, through a mask."""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Frame, check_limit
from pixlift.core.arguments.arrays import as_array, as_pixel, is_array_like
from pixlift.core.arguments.drawing import check_dark_floats
from pixlift.core.arguments.geometry import check_sides
from pixlift.core.arguments.images import as_image, check_dtype
from pixlift.core.arguments.masks import as_weights
from pixlift.core.mask import Mask
from pixlift.geometry.resizes import plan_resize
from pixlift.geometry.stretches import stretched_over


def blend(foreground: Any, background: Any, mask: Any) -> Array:
    """`foreground * m + background * (1 - m)`.

    Args:
        foreground, background: each is a uint8 or float32 image, a source, or a colour: a number,
            or one for each channel. The first image sets the size and the dtype. A background of
            another size covers it, centred.
        mask: a Mask or (h, w), where 1 is all foreground for floats and bool, and 255 for uint8.
            It is stretched over the picture bilinearly.

    >>> blend(np.array([[200, 200]], np.uint8), 100, [[1.0, 0.25]])
    array([[200, 125]], dtype=uint8)
    """
    front, back = _as_layer("foreground", foreground), _as_layer("background", background)
    weights, white = as_weights(mask)
    check_sides("mask", weights.shape)
    first = front if front.ndim > 1 else back
    if first.ndim < 2:  # two colours, so the mask is the picture
        channels = max(front.shape, back.shape)
        size = mask.shape if isinstance(mask, Mask) else weights.shape
        first = np.broadcast_to(np.uint8(0), (*size, *channels))
        check_limit("mask, in these colours,", first.shape, 1)
    (height, width, channels), dtype = np.atleast_3d(first).shape, first.dtype
    if np.uint8 in (dtype, back.dtype if back.ndim > 1 else dtype):
        for name, layer in (("foreground", front), ("background", back)):
            if layer.dtype.kind == "f":
                check_dark_floats(name, np.atleast_3d(layer))
    result = np.empty(first.shape, dtype)
    kernels.blend(
        foreground=_fitted("foreground", front, (height, width, channels), dtype),
        background=_fitted("background", back, (height, width, channels), dtype),
        mask=stretched_over(weights, height, width),
        white=white,
        out=result.reshape(height, width, channels),
    )
    return result


def _as_layer(name: str, value: Any) -> Array:
    """An image, or with fewer than two axes, a colour."""
    is_numbers = is_array_like(value) or isinstance(value, int | float)
    if is_numbers and not isinstance(value, Frame) and (colour := as_array(name, value)).ndim < 2:
        if not colour.size:
            raise ValueError(f"{name} has shape {colour.shape}; expected an image or a colour")
        return colour
    try:
        image = as_image(value, (2, 3), "(H, W) or (H, W, C), or a colour")
        check_dtype(image.dtype)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    check_sides(name, image.shape[:2])
    return np.asarray(image)


def _fitted(name: str, layer: Array, shape: tuple[int, int, int], dtype: np.dtype[Any]) -> Array:
    height, width, channels = shape
    if layer.ndim < 2:
        return np.broadcast_to(np.tile(as_pixel(name, layer, dtype, channels), (width, 1)), shape)
    if (layer := np.atleast_3d(layer)).shape[2] not in (1, channels):
        raise ValueError(
            f"background has {layer.shape[2]} channels, and foreground has {channels}; "
            "expected as many, or one"
        )
    if layer.shape[:2] != (height, width):
        layer = _covering(layer, height, width)
    return np.broadcast_to(layer if layer.dtype == dtype else _cast(layer, dtype), shape)


def _covering(image: Array, height: int, width: int) -> Array:
    gain = max(height / image.shape[0], width / image.shape[1])
    rows, columns = (max(round(side / gain), 1) for side in (height, width))
    top, left = (image.shape[0] - rows) // 2, (image.shape[1] - columns) // 2
    middle = image[None, top : top + rows, left : left + columns]
    job, dtype = plan_resize(middle, (height, width), "bilinear", "pillow", "half_pixel")
    return kernels.resize(
        image=middle,
        size=(height, width),
        method="bilinear",
        like="pillow",
        sampling="half_pixel",
        job=job,
        dtype=dtype,
        out=None,
    ).squeeze(0)


def _cast(background: Array, dtype: np.dtype[Any]) -> Array:
    if dtype == np.float32:
        return background.astype(dtype)
    return np.asarray(np.rint(np.nan_to_num(background).clip(0, 255)), dtype)
