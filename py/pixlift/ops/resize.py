"""resize: to the very values that Pillow, torchvision, OpenCV or TensorFlow gives."""

import math
from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, check_limit, deliver
from pixlift.core.arguments.images import Image, as_image, check_dtype, check_out, with_channels
from pixlift.core.arguments.scalars import as_size
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.plans import NEAREST_METHODS
from pixlift.geometry.resizes import check_job, check_method, check_sampling, plan_resize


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
            For "nearest" and "nearest_exact", any dtype.
        size: (height, width).
        method: "nearest" or "bilinear". Pillow also has "box", "hamming", "bicubic" and
            "lanczos"; torchvision has "nearest_exact", "bicubic" and "lanczos"; OpenCV has "area".
        like: "pillow" (13), "pillow12", "torchvision", "opencv" or "tensorflow".
        sampling: for TensorFlow only, "half_pixel", "align_corners" or "asymmetric".
        out: an array to write the result into.

    Returns:
        An array of the same rank and dtype, except that TensorFlow's bilinear gives float32.

    >>> resize(np.array([[0, 100, 200, 200]], np.uint8), (1, 2), "box")
    array([[ 50, 200]], dtype=uint8)
    """
    size = as_size("size", size)
    check_method(method, like)
    check_sampling(sampling, like)
    image = as_image(image, (2, 3, 4), "(H, W), (H, W, C) or (N, H, W, C)", keep_raw=True)
    batch, channels = image.shape[:-3], image.shape[2:][-1:]
    if method not in NEAREST_METHODS:
        check_dtype(image.dtype)
        _check_channels(math.prod(channels), image.dtype, like)
    images = with_channels(image)
    if isinstance(images, np.ndarray) and not batch:
        images = images[None]
    job, dtype = plan_resize(images, size, method, like, sampling)
    check_limit("size", (math.prod(batch) or 1, *size, *channels), dtype.itemsize)
    check_job(job, images.shape[-1])
    shape = (*batch, *size, *channels)
    target = check_out(out, shape, dtype, image)
    if batch == (0,):
        return deliver(np.empty(shape, dtype), out)
    if target is not None:
        target = target.reshape(-1, *size, images.shape[-1])
    result = kernels.resize(
        image=images,
        size=size,
        method=method,
        like=like,
        sampling=sampling,
        job=job,
        dtype=dtype,
        out=target,
    )
    return out if out is not None and result is target else deliver(result.reshape(shape), out)


def _check_channels(channels: int, dtype: np.dtype[Any], like: str) -> None:
    allowed = LIBRARIES[like].byte_channels
    if allowed and dtype == np.uint8 and channels not in allowed:
        raise ValueError(
            f"image has {channels} channels, and like={like!r} takes uint8 with "
            f"{' or '.join(map(str, allowed))}; use like='opencv', or image.astype(np.float32)"
        )


def scaled(image: Image, size: tuple[int, int]) -> Array:
    """Pillow's bilinear resize of one (H, W, C) picture that has been checked already."""
    how: dict[str, Any] = {"method": "bilinear", "like": "pillow", "sampling": "half_pixel"}
    images = image[None] if isinstance(image, np.ndarray) else image
    job, dtype = plan_resize(images, size, **how)
    result = kernels.resize(image=images, size=size, job=job, dtype=dtype, out=None, **how)
    return result.reshape(*size, image.shape[2])
