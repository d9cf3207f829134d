"""warp: an image through a matrix, as OpenCV's warpAffine and warpPerspective do."""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, check_limit, deliver
from pixlift.core.arguments.arrays import as_pixel
from pixlift.core.arguments.geometry import check_sides
from pixlift.core.arguments.images import as_image, check_dtype, check_out, with_channels
from pixlift.core.arguments.scalars import as_choice, as_flag, as_size
from pixlift.geometry.warps import BORDERS, METHODS, Warp, as_matrices, facing


def warp(
    image: Any,
    matrix: Any,
    size: Any,
    method: str = "bilinear",
    *,
    border: str = "constant",
    border_value: Any = 0,
    inverse: bool = False,
    out: Array | None = None,
) -> Array:
    """Rotate, shear or straighten an image. Whole numbers are the centres of pixels.

    Args:
        image: uint8 or float32 (H, W) or (H, W, C), or a source, of which only the part that is
            covered is read. For "nearest", any dtype.
        matrix: (2, 3) or (3, 3), from the image's x, y to the result's; or a stack of B of them.
        size: (height, width).
        method: "nearest", "bilinear" or "bicubic".
        border: what is outside the image: "constant", "replicate" or "reflect", which does not
            repeat the edge.
        border_value: that constant, and what is beyond a horizon: one number, or one per channel.
        inverse: the matrix goes from the result to the image instead.
        out: an array to write the result into.

    Returns:
        An array of the image's rank and dtype, with B before the other axes for a stack.

    >>> warp(np.array([[10, 20, 30]], np.uint8), [[1, 0, 0.5], [0, 1, 0]], (1, 4))
    array([[ 5, 15, 25, 15]], dtype=uint8)
    """
    size = as_size("size", size)
    as_choice("method", method, METHODS)
    as_choice("border", border, BORDERS)
    image = as_image(image, (2, 3), "one image: (H, W) or (H, W, C)", keep_raw=True)
    if method != "nearest":
        check_dtype(image.dtype)
    matrices, inverses, is_stack = as_matrices("matrix", matrix)
    if as_flag("inverse", inverse):
        matrices, inverses = inverses, matrices
    pixels, old = with_channels(image), (image.shape[0], image.shape[1])
    fill = as_pixel("border_value", border_value, image.dtype, pixels.shape[2])
    check_limit("size, for each matrix,", (len(matrices) or 1, *size, len(fill)), fill.itemsize)
    check_sides("image", old)
    check_sides("size", size)
    shape = ((len(matrices),) if is_stack else ()) + size + image.shape[2:]
    result = check_out(out, shape, fill.dtype, image)
    if result is None:
        result = np.empty(shape, fill.dtype)
    if result.size:
        job = Warp(facing(matrices, inverses, old, size), method, border)
        kernels.warp(image=pixels, warp=job, fill=fill, out=result.reshape(-1, *size, len(fill)))
    return deliver(result, out)
