"""draw and to_pixels: an array or a source on a canvas, or as an ImageData."""

from typing import Any

from pixlift.core import Frame, kernels
from pixlift.core.arguments.drawing import as_picture, displayable
from pixlift.host import host


def draw(image: Any, canvas: Any, *, max_value: float | None = None) -> None:
    """Draw an image on a canvas or an OffscreenCanvas, which is resized to fit.

    The arguments are those of `to_pixels`. Crops are floats in 0..255: pass `max_value=255`.
    A source goes to the canvas without becoming an array, and lies over white there. Where there
    is a GPU, it draws a Frame's edits, to within 2 levels of `np.asarray(frame)`.
    """
    if isinstance(image, Frame) and max_value is None and host.runs_wasm:
        from pixlift.drawing import screen

        if screen.draw(image._pixels, canvas):
            return
    host.draw(as_picture(image), canvas, max_value)


def to_pixels(image: Any, *, max_value: float | None = None) -> Any:
    """Make an ImageData that owns its bytes.

    Args:
        image: (H, W), or (H, W, C) with 1, 3 or 4 channels, or a source, which lies over white.
        max_value: the value of white. By default it is 1 for floats and bool, and 255 for
            integers. Values are clipped, and NaN is 0.
    """
    array, white = displayable(as_picture(image), max_value)
    strips = kernels.to_rgba(image=array, white=white)
    return host.image_data(strips, array.shape[:2])
