"""crop_and_resize: boxes cut out of images, and scaled to one size."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels
from pixlift.core import Array, check_limit, deliver, warn
from pixlift.core.arguments.arrays import as_array, as_boxes
from pixlift.core.arguments.images import as_image, check_dtype, check_out
from pixlift.core.arguments.scalars import as_choice, as_number, as_size

_DTYPES = frozenset(map(np.dtype, ("u1", "u2", "i1", "i2", "i4", "i8", "f2", "f4", "f8")))
_SAMPLINGS = ("align_corners", "half_pixel")
# A normalised box may overhang, but hardly by more than the whole image.
_PLAINLY_PIXELS = 2.0


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    *,
    sampling: str = "align_corners",
    out: Array | None = None,
) -> NDArray[np.float32]:
    """Cut boxes out of images and scale them to one size, as `tf.image.crop_and_resize` does.

    Args:
        image: (N, H, W, C) or (H, W, C) array, or a source, which counts as RGB.
        boxes: (B, 4) as y1, x1, y2, x2, where 0 is the first pixel's centre and 1 the last's.
        box_indices: (B,), the image of each box. It may be left out if there is one image.
        crop_size: (height, width) of each crop. Required.
        method: "bilinear" or "nearest".
        extrapolation_value: what a sample outside the image gives.
        sampling: with "half_pixel", 0 and 1 are the image's edges, as in torchvision's
            `roi_align(aligned=True, sampling_ratio=1)`.
        out: an array to write the result into.

    Returns:
        float32 (B, height, width, C), on the scale of the input.

    >>> ramp = np.arange(25, dtype=np.uint8).reshape(5, 5, 1)
    >>> crop_and_resize(ramp, [[0, 0.5, 0.25, 1]], crop_size=(2, 3))[0, :, :, 0]
    array([[2., 3., 4.],
           [7., 8., 9.]], dtype=float32)
    """
    if crop_size is None:
        raise TypeError("crop_and_resize needs crop_size=(height, width)")
    crop_size = as_size("crop_size", crop_size)
    method = as_choice("method", method, ("bilinear", "nearest"))
    is_half_pixel = as_choice("sampling", sampling, _SAMPLINGS) == "half_pixel"
    fill = ctypes.c_float(as_number("extrapolation_value", extrapolation_value)).value
    image = as_image(
        image, (3, 4), "(N, H, W, C) or (H, W, C); for grey, pass image[..., None]", keep_raw=True
    )
    check_dtype(image.dtype, _DTYPES, "uint8, uint16, a signed integer or a float")
    if image.ndim == 3 and isinstance(image, np.ndarray):
        image = image[None]
    boxes = as_boxes(boxes, "y1, x1, y2, x2")
    indices = _as_indices(box_indices, len(boxes), image.shape[0] if image.ndim == 4 else 1)
    shape = (len(boxes), *crop_size, image.shape[-1])
    check_limit("crop_size, with these boxes,", (len(boxes) or 1, *shape[1:]), 4)
    target = check_out(out, shape, np.float32, image, boxes, indices)
    if not len(boxes):
        return deliver(np.empty(shape, np.float32), out)
    if np.count_nonzero(boxes > _PLAINLY_PIXELS):
        _check_units(boxes, is_half_pixel)
    crops = kernels.crop_and_resize(
        image=image,
        boxes=boxes,
        box_indices=indices,
        crop_size=crop_size,
        method=method,
        extrapolation_value=fill,
        sampling=sampling,
        out=target,
    )
    return deliver(crops, out)


def _check_units(boxes: NDArray[np.float32], is_half_pixel: bool) -> None:
    """One stray box among others, or one that surrounds the image, may be meant as it is."""
    problem = (
        f"boxes reach {boxes.max():g}, so their units look like pixels. They should be "
        "normalised to 0..1: divide y by "
        + ("height and x by width" if is_half_pixel else "height - 1 and x by width - 1")
    )
    reaches = boxes.max(axis=1)
    if boxes.min() >= 0 and reaches[reaches > 0].min() > _PLAINLY_PIXELS:
        raise ValueError(problem)
    warn(problem)


def _as_indices(value: Any, count: int, batch: int) -> NDArray[np.int32]:
    if value is None:
        if batch != 1 and count:
            raise ValueError(f"image is a batch of {batch}, so box_indices is required")
        return np.zeros(count, np.int32)
    indices = as_array("box_indices", value)
    if indices.size and indices.dtype.kind not in "iu":
        raise TypeError(f"box_indices has dtype {indices.dtype}; expected integers")
    if indices.shape != (count,):
        raise ValueError(f"box_indices has shape {indices.shape}; expected ({count},), one per box")
    if count and (indices.min() < 0 or int(indices.max()) >= batch):
        bad = next(index for index in indices.tolist() if not 0 <= index < batch)
        raise ValueError(f"box_indices holds {bad}, which is outside a batch of {batch}")
    return np.ascontiguousarray(indices, np.int32)
