"""warp: an image through a matrix, as OpenCV's warpAffine and warpPerspective do."""

from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Doubles, check_limit, deliver
from pixlift.core.arguments.arrays import as_pixel
from pixlift.core.arguments.geometry import as_doubles, check_sides, first_of, indexed
from pixlift.core.arguments.images import as_image, check_dtype, check_out, with_channels
from pixlift.core.arguments.scalars import as_choice, as_flag, as_size
from pixlift.geometry.transforms import inverted
from pixlift.geometry.warps import BORDERS, METHODS, Warp, facing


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


def as_matrices(name: str, value: Any) -> tuple[Doubles, Doubles, bool]:
    """(B, 3, 3) matrices and their inverses, and whether `value` was a stack of them."""
    given = as_doubles(name, value)
    if given.shape == (0,):
        given = given.reshape(0, 3, 3)
    if given.ndim not in (2, 3) or given.shape[-2:] not in ((2, 3), (3, 3)):
        raise ValueError(
            f"{name} has shape {given.shape}; expected (2, 3) or (3, 3), or a stack of either"
        )
    matrices = np.zeros((len(given) if given.ndim == 3 else 1, 3, 3))
    matrices[:, 2, 2], matrices[:, : given.shape[-2]] = 1, given
    inverses = inverted(matrices)
    if not (is_finite := np.isfinite(inverses)).all():
        index = first_of(~is_finite)[: given.ndim - 2]
        why = "is singular" if np.isfinite(given[index]).all() else "is not finite"
        raise ValueError(
            f"{indexed(name, index)} {why}, so it cannot be undone: {given[index].tolist()}"
        )
    return matrices, inverses, given.ndim == 3
