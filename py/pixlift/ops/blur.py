"""blur: Pillow's GaussianBlur, of a whole image or of boxes in it."""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import LONGEST_SIDE, Array
from pixlift.core.arguments.geometry import as_pixel_boxes, check_sides
from pixlift.core.arguments.images import as_image, check_dtype
from pixlift.core.arguments.scalars import as_number_within
from pixlift.geometry.blurs import Box


def blur(image: Any, sigma: float, *, boxes: Any = None) -> Array:
    """Blur to the very bytes of Pillow's GaussianBlur. It takes as long whatever `sigma` is.

    Args:
        image: uint8 (H, W) or (H, W, C), or a source. Or float32, to soften a mask.
        sigma: the standard deviation, in pixels.
        boxes: (N, 4) as x1, y1, x2, y2 in pixels. Each is blurred alone, as if it were the whole
            image, and the rest is unchanged. Where they overlap, the later one shows. Boxes that
            look like fractions of the image are a ValueError.

    Returns:
        A new array of the image's shape and dtype.

    >>> blur(np.array([[0, 0, 200, 0, 0]], np.uint8), 1)
    array([[11, 47, 81, 47, 11]], dtype=uint8)
    """
    box = Box.of_gaussian(as_number_within("sigma", sigma, 0, LONGEST_SIDE))
    image = as_image(image, (2, 3), "one image: (H, W) or (H, W, C)")
    check_dtype(image.dtype)
    check_sides("image", image.shape[:2])
    places = [np.s_[:, :]] if boxes is None else [*map(_place_of, as_pixel_boxes(boxes))]
    original = np.asarray(image)
    if original.dtype.kind == "f" and not np.isfinite(original).all():
        raise ValueError("image has NaN or infinity, which would spread; use np.nan_to_num first")
    if original is not image and len(places) <= 1:
        result = original  # a source, which has been read into an array of our own
    else:
        result = np.empty(original.shape, original.dtype) if boxes is None else original.copy()
    for place in places:
        part, target = np.atleast_3d(original[place], result[place])
        if part.size:
            kernels.blur(image=part, box=box, out=target)
    return result


def _place_of(box: tuple[int, int, int, int]) -> tuple[slice, slice]:
    left, top, right, bottom = (max(edge, 0) for edge in box)
    return slice(top, bottom), slice(left, right)
