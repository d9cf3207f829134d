"""draw: an array or a source on a canvas."""

from typing import Any

from pixlift.browser.drawing import (
    draw_directly,
    fill_image_data,
    put_image_data,
    require_canvas,
    spare_image_data,
)
from pixlift.browser.runtime import IN_PYODIDE
from pixlift.browser.sources.streamed import DrawnPixels
from pixlift.core.arguments.drawing import as_picture, rgba_strips


def draw(image: Any, canvas: Any, *, max_value: float | None = None) -> None:
    """Draw an image on a canvas or an OffscreenCanvas, which is resized to fit.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    A source goes to the canvas without becoming an array, and lies over white there.
    """
    if not IN_PYODIDE:
        from pixlift.desktop.canvas import as_canvas, draw_on

        draw_on(as_canvas(canvas), image, max_value)
        return
    require_canvas(canvas)
    image = as_picture(image)
    if isinstance(image, DrawnPixels) and max_value is None:
        draw_directly(image.picture, image.height, image.width, canvas)
        return
    strips = rgba_strips(image, max_value)
    put_image_data(fill_image_data(spare_image_data(*image.shape[:2]), strips), canvas)
