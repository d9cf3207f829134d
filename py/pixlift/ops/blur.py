"""blur: Pillow's GaussianBlur, of a whole image or of boxes in it."""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import LONGEST_SIDE, Array
from pixlift.core.arguments.geometry import as_pixel_boxes, check_sides
from pixlift.core.arguments.images import Image, as_image, check_dtype
from pixlift.core.arguments.scalars import as_number_within
from pixlift.core.detections import Detections
from pixlift.core.edits import Blur, render
from pixlift.geometry.blurs import Box


def blur(image: Any, sigma: float, *, boxes: Any = None) -> Array:
    """Blur to the very bytes of Pillow's GaussianBlur. It takes as long whatever `sigma` is.

    Args:
        image: uint8 (H, W) or (H, W, C), or a source. Or float32, to soften a mask.
        sigma: the standard deviation, in pixels.
        boxes: (N, 4) as x1, y1, x2, y2 in pixels, or Detections. Each is blurred alone, as if it
            were the whole image, and the rest is unchanged. Where they overlap, the later one
            shows. Boxes that look like fractions of the image are a ValueError. A blur can be
            partly undone, so hide a face with `Frame.redact`.

    Returns:
        A new array of the image's shape and dtype.

    >>> blur(np.array([[0, 0, 200, 0, 0]], np.uint8), 1)
    array([[11, 47, 81, 47, 11]], dtype=uint8)
    """
    image = as_image(image, (2, 3), "one image: (H, W) or (H, W, C)")
    check_dtype(image.dtype)
    edit = record(image, sigma, boxes)
    original = np.asarray(image)
    if original.dtype.kind == "f" and not np.isfinite(original).all():
        raise ValueError("image has NaN or infinity, which would spread; use np.nan_to_num first")
    if original is not image:  # a source, which has been read into an array of our own
        _render(edit, original)
        return original
    result = np.empty(original.shape, original.dtype) if boxes is None else original.copy()
    _blur_into(_parts(edit, result), _parts(edit, original), edit.sigma)
    return result


def record(image: Image, sigma: float, boxes: Any) -> Blur:
    sigma = as_number_within("sigma", sigma, 0, LONGEST_SIDE)
    check_sides("image", image.shape[:2])
    boxes = boxes.boxes if isinstance(boxes, Detections) else boxes
    return Blur(sigma, None if boxes is None else tuple(as_pixel_boxes(boxes)))


@render.register
def _render(edit: Blur, rgb: Array) -> None:
    parts = originals = _parts(edit, rgb)
    if len(parts) > 1:  # they may overlap, and each is made from the pixels as they are now
        are_small = sum(part.size for part in parts) < rgb.size
        originals = [part.copy() for part in parts] if are_small else _parts(edit, rgb.copy())
    _blur_into(parts, originals, edit.sigma)


def _parts(edit: Blur, image: Array) -> list[Array]:
    if edit.boxes is None:
        return [image]
    inside = ([max(edge, 0) for edge in box] for box in edit.boxes)
    return [image[top:bottom, left:right] for left, top, right, bottom in inside]


def _blur_into(targets: list[Array], parts: list[Array], sigma: float) -> None:
    box = Box.of_gaussian(sigma)
    for target, part in zip(targets, parts, strict=True):
        if part.size:
            kernels.blur(image=np.atleast_3d(part), box=box, out=np.atleast_3d(target))
