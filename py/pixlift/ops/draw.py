"""draw: an array on a canvas."""

from typing import Any

from pixlift.arguments.drawing import displayable
from pixlift.browser.drawing import (
    fill_image_data,
    put_image_data,
    require_canvas,
    spare_image_data,
)
from pixlift.registry import dispatch


def draw(image: Any, canvas: Any, *, max_value: float | None = None) -> None:
    """Draw an image on a canvas or an OffscreenCanvas, which is resized to fit.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    """
    require_canvas(canvas)
    array, white = displayable(image, max_value)
    strips = dispatch("_ToRgba", image=array, white=white)
    put_image_data(fill_image_data(spare_image_data(*array.shape[:2]), strips), canvas)
