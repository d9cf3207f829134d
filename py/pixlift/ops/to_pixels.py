"""to_pixels and draw: an array back to the browser."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

from pixlift.browser import heap
from pixlift.browser.canvas import new_image_data, put_image_data, require_canvas, spare_image_data
from pixlift.browser.pixels import Bytes, Source
from pixlift.ops._arrays import Array, as_image, check_limit
from pixlift.ops._scalars import as_number
from pixlift.ops.from_pixels import read_source
from pixlift.registry import PixliftWarning, dispatch

_SHAPES = "(H, W), or (H, W, C) with 1, 3 or 4 channels"
_PLAINLY_BYTES = 2.0
_SAMPLED_SIDE = 128


def to_pixels(image: Any, *, max_value: float | None = None) -> Any:
    """Make an ImageData that owns its bytes.

    Args:
        image: (H, W), or (H, W, C) with 1, 3 or 4 channels, or a source.
        max_value: the value of white. By default it is 1 for floats and bool, and 255 for
            integers. Values are clipped, and NaN is 0.
    """
    array, white = displayable(image, max_value)
    return _fill(new_image_data(*array.shape[:2]), array, white)


def draw(image: Any, canvas: Any, *, max_value: float | None = None) -> None:
    """Draw an image on a canvas or an OffscreenCanvas, which is resized to fit.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    """
    require_canvas(canvas)
    array, white = displayable(image, max_value)
    put_image_data(_fill(spare_image_data(*array.shape[:2]), array, white), canvas)


def displayable(image: Any, max_value: Any, *, batch: bool = False) -> tuple[Array, float]:
    """The image with a channel axis, and the value of white."""
    if batch:
        image = as_image(image, (2, 3, 4), f"{_SHAPES}, or a batch of the latter")
    else:
        image = as_image(image, (2, 3), f"{_SHAPES}; of a batch, pass one image")
    if max_value is not None and not 0 < as_number("max_value", max_value) < math.inf:
        raise ValueError(f"max_value is {max_value}; expected a finite number above 0")
    array = read_source(image) if isinstance(image, Source) else image
    if array.ndim == 2:
        array = array[..., None]
    if array.shape[-1] not in (1, 3, 4):
        raise ValueError(f"image has shape {array.shape}; expected {_SHAPES}")
    check_limit("image, as RGBA,", (*array.shape[:-1], 4), 1)
    if max_value is not None:
        return array, float(max_value)
    if array.dtype.kind == "f":
        _warn_if_bytes(array)
    return array, 255.0 if array.dtype.kind in "iu" else 1.0


def _warn_if_bytes(image: Array) -> None:
    # A grid of samples, as looking at every value would take longer than drawing it.
    down, across = (max(side // _SAMPLED_SIDE, 1) for side in image.shape[-3:-1])
    sample = image[..., ::down, ::across, :]
    if (sample[sample > _PLAINLY_BYTES] < math.inf).any():
        warnings.warn(
            "image is float, so white is 1, but it has values far above that and they are "
            "clipped. For values in 0..255, such as crops, pass max_value=255",
            PixliftWarning,
            stacklevel=4,
        )


def rgba_strips(image: Array, white: float) -> Iterator[tuple[int, Bytes]]:
    """An (H, W, C) image as strips of RGBA, with each one's top row. The next overwrites it."""
    strips: Iterator[tuple[int, Bytes]] = dispatch("_ToRgba", image=image, white=white)
    return strips


def _fill(pixels: Any, image: Array, white: float) -> Any:
    data, row_bytes = pixels.data, image.shape[1] * 4
    for top, rgba in rgba_strips(image, white):
        heap.copy_to_js(data, top * row_bytes, rgba)
    return pixels
