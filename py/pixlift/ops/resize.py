"""resize: to the very values that Pillow, OpenCV or TensorFlow gives."""

import math
from typing import Any

import numpy as np

from pixlift.geometry.resizing import LONGEST_SIDE, METHODS, SAMPLINGS, result_dtype
from pixlift.ops._arrays import Array, as_image, check_limit, check_out, deliver
from pixlift.ops._scalars import as_choice, as_size, describe
from pixlift.registry import dispatch

_WHAT_EXISTS = (
    "; ".join(f"like={like!r} with {', '.join(methods)}" for like, methods in METHODS.items())
    + "; each for uint8 and float32 images, and Pillow's uint8 with 1, 3 or 4 channels"
)


def resize(
    image: Any,
    size: Any,
    method: str = "bilinear",
    *,
    like: str = "pillow",
    sampling: str = "half_pixel",
    out: Array | None = None,
) -> Array:
    """Resize an image as one of the desktop libraries does.

    Args:
        image: uint8 or float32 (H, W), (H, W, C) or (N, H, W, C), or a source, which counts as RGB.
        size: (height, width).
        method: "nearest" or "bilinear". Pillow also has "box", "hamming", "bicubic" and
            "lanczos", and OpenCV has "area".
        like: "pillow" (13), "pillow12", "opencv" or "tensorflow".
        sampling: for TensorFlow only, "half_pixel", "align_corners" or "asymmetric".
        out: an array to write the result into.

    Returns:
        An array of the same rank and dtype, except that TensorFlow's bilinear gives float32.

    >>> resize(np.array([[0, 100, 200, 200]], np.uint8), (1, 2), "box")
    array([[ 50, 200]], dtype=uint8)
    """
    size = as_size("size", size)
    check_method(method, like)
    if as_choice("sampling", sampling, SAMPLINGS) != "half_pixel" and like != "tensorflow":
        raise ValueError(f"sampling is {sampling!r}, which only like='tensorflow' has")
    image = as_image(image, (2, 3, 4), "(H, W), (H, W, C) or (N, H, W, C)")
    batch, channels = image.shape[:-3], image.shape[2:][-1:]
    check_dtype(image.dtype)
    if (
        like.startswith("pillow")
        and image.dtype == np.uint8
        and channels not in ((), (1,), (3,), (4,))
    ):
        raise ValueError(f"image has {channels[0]} channels. There is: {_WHAT_EXISTS}")
    images = image
    if isinstance(image, np.ndarray):
        images = image[None, ..., None] if image.ndim == 2 else image if batch else image[None]
    dtype, shape = result_dtype(image.dtype, method, like), (*batch, *size, *channels)
    check_limit("size", (math.prod(batch) or 1, *size, *channels), dtype.itemsize)
    check_sizes(images.shape[-3:], size, like)
    target = check_out(out, shape, dtype, image)
    if batch == (0,):
        return deliver(np.empty(shape, dtype), out)
    if target is not None:
        target = target.reshape(-1, *size, images.shape[-1])
    options = {"size": size, "method": method, "like": like, "sampling": sampling}
    resized: Array = dispatch("Resize", image=images, out=target, **options)
    return out if out is not None and resized is target else deliver(resized.reshape(shape), out)


def check_method(method: Any, like: Any) -> None:
    for name, value in (("like", like), ("method", method)):
        if not isinstance(value, str):
            raise TypeError(f"{describe(name, value)}; expected a name. There is: {_WHAT_EXISTS}")
    if method not in METHODS.get(like, ()):
        asked = f"{describe('method', method)} and {describe('like', like)}"
        raise ValueError(f"{asked}, which is no resize that we have. There is: {_WHAT_EXISTS}")


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype not in (np.uint8, np.float32):
        raise TypeError(f"image has dtype {dtype}. There is: {_WHAT_EXISTS}")


def check_sizes(shape: tuple[int, ...], size: tuple[int, int], like: str) -> None:
    """Refuse a resize that would need too large a table, or image between its passes."""
    if max(*shape[:2], *size) > LONGEST_SIDE:
        raise ValueError(
            f"image goes from {shape[:2]} to size {size}; a side's limit is {LONGEST_SIDE}"
        )
    if like == "pillow12":
        check_limit("size, between the two passes,", (shape[0], size[1], shape[2]), 1)
