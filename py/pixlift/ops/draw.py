"""draw: an array or a source on a canvas."""

from typing import Any

from pixlift.core.arguments.drawing import as_picture
from pixlift.host import host


def draw(image: Any, canvas: Any, *, max_value: float | None = None) -> None:
    """Draw an image on a canvas or an OffscreenCanvas, which is resized to fit.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    A source goes to the canvas without becoming an array, and lies over white there.
    """
    host.draw(as_picture(image), canvas, max_value)
