"""blend: one picture over another, through a mask."""

import math
from copy import copy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Frame, HeldPixels, Source, check_limit
from pixlift.core.annotations import Edges
from pixlift.core.arguments.arrays import as_array, as_pixel, is_array_like
from pixlift.core.arguments.drawing import check_dark_floats
from pixlift.core.arguments.geometry import check_sides
from pixlift.core.arguments.images import Image, as_image, check_dtype
from pixlift.core.arguments.masks import as_weights
from pixlift.core.edits import Blend, render
from pixlift.core.mask import Mask
from pixlift.geometry.stretches import stretched_over
from pixlift.ops.resize import scaled

_MOST_BACKDROPS = 4
_backdrops: WeakKeyDictionary[Source, HeldPixels] = WeakKeyDictionary()
# The last array that was a backdrop: its shape, a copy of its bytes, and the picture of those.
_still: tuple[tuple[int, ...], bytearray, HeldPixels] | None = None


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
    has_bytes = np.uint8 in (first.dtype, back.dtype if back.ndim > 1 else first.dtype)
    for name, layer in (("foreground", front), ("background", back)):
        _check_layer(name, layer, first, has_bytes=has_bytes)
    result = np.empty(first.shape, first.dtype)
    if first.shape[2:] == (3,) and back.shape[:2] != first.shape[:2]:
        back = _as_still(back) or back
    _blend_into(np.atleast_3d(result), front, back, weights, white)
    return result


def record(image: Source, background: Any, mask: Any) -> Blend:
    check_sides("foreground", image.shape[:2])
    back = _as_layer("background", background)
    _check_layer("background", back, image, has_bytes=True)
    weights: Mask | Array
    if isinstance(mask, Mask) and mask.dtype == bool:  # it is worked out only when it is read
        weights, white = mask, 1
    else:
        weights, white = as_weights(mask)
    check_sides("mask", weights.shape)
    held = back if isinstance(back, Source) else _as_still(back) or back.copy()
    return Blend(held, copy(weights), white)


def _as_still(layer: Image) -> Source | None:
    """A copy of a picture of bytes, which is the same source for as long as they are the same.

    Comparing them takes about as long as copying them, and far less than scaling or uploading.
    """
    global _still
    if isinstance(layer, Source) or layer.ndim < 2 or layer.dtype != np.uint8:
        return None
    data = np.ascontiguousarray(layer).data
    if not (_still and _still[0] == layer.shape and _still[1] == data):
        pixels = np.frombuffer(held := bytearray(data), np.uint8).reshape(*layer.shape[:2], -1)
        _still = (
            layer.shape,
            held,
            HeldPixels(pixels if pixels.shape[2] == 3 else pixels.repeat(3, 2)),
        )
    return _still[2]


@render.register
def _render(edit: Blend, rgb: Array) -> None:
    weights = as_weights(edit.mask)[0] if isinstance(edit.mask, Mask) else edit.mask
    _blend_into(rgb, rgb, edit.background, weights, edit.white)


def _blend_into(out: Array, front: Image, back: Image, weights: Array, white: int) -> None:
    kernels.blend(
        foreground=_fitted(front, out),
        background=_fitted(back, out),
        mask=stretched_over(weights, *out.shape[:2]),
        white=white,
        out=out,
    )


def _as_layer(name: str, value: Any) -> Image:
    """An image, or with fewer than two axes, a colour. Only a Frame stays a source."""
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
    return image if isinstance(value, Frame) else np.asarray(image)


def _check_layer(name: str, layer: Image, first: Image, *, has_bytes: bool) -> None:
    """`first` is the image that sets the result's channels and dtype."""
    channels, its_own = math.prod(first.shape[2:]), math.prod(layer.shape[2:])
    if has_bytes and layer.dtype.kind == "f":
        check_dark_floats(name, np.atleast_3d(layer))
    if layer.ndim < 2:
        as_pixel(name, layer, first.dtype, channels)
    elif its_own not in (1, channels):
        raise ValueError(
            f"background has {its_own} channels, and foreground has {channels}; "
            "expected as many, or one"
        )


def _fitted(layer: Image, out: Array) -> Array:
    """With the shape and the dtype of `out`."""
    (height, width, channels), dtype = out.shape, out.dtype
    if layer.ndim < 2:
        layer = np.tile(as_pixel("the colour", layer, dtype, channels), (width, 1))
    elif isinstance(layer, Source):
        layer = _as_array(backdrop(layer, height, width))
    elif layer.shape[:2] == (height, width):
        layer = _as_array(layer)
    else:
        layer = _covering(_as_array(layer), height, width)
    return np.broadcast_to(layer if layer.dtype == dtype else _cast(layer, dtype), out.shape)


def _as_array(image: Image) -> Array:
    """(H, W, C), which is a view where it can be."""
    return image.frame[..., :3] if isinstance(image, HeldPixels) else np.atleast_3d(image)


def backdrop(pixels: Source, height: int, width: int) -> Source:
    """At this size. A Frame never changes, so it is scaled once for a whole loop."""
    if pixels.shape[:2] == (height, width):
        return pixels
    if (kept := _backdrops.get(pixels)) is None or kept.shape[:2] != (height, width):
        if len(_backdrops) >= _MOST_BACKDROPS:
            _backdrops.clear()
        kept = _backdrops[pixels] = HeldPixels(_covering(_as_array(pixels), height, width))
    return kept


def middle_of(size: tuple[int, ...], height: int, width: int) -> Edges:
    """The part of a background that covers a picture of another size."""
    gain = max(height / size[0], width / size[1])
    rows, columns = (max(round(side / gain), 1) for side in (height, width))
    top, left = (size[0] - rows) // 2, (size[1] - columns) // 2
    return left, top, left + columns, top + rows


def _covering(image: Array, height: int, width: int) -> Array:
    left, top, right, bottom = middle_of(image.shape, height, width)
    return scaled(image[top:bottom, left:right], (height, width))


def _cast(background: Array, dtype: np.dtype[Any]) -> Array:
    if dtype == np.float32:
        return background.astype(dtype)
    return np.asarray(np.rint(np.nan_to_num(background).clip(0, 255)), dtype)
