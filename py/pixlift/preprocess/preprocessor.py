"""Preprocessor: from any source to a model's input, in one call."""

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from pixlift.arguments.arrays import Array, as_array
from pixlift.arguments.images import Image, as_image, in_colour
from pixlift.arguments.ranges import warn_if_fractions
from pixlift.arguments.resizing import check_dtype, check_job, check_method
from pixlift.arguments.scalars import (
    as_choice,
    as_dtype,
    as_integer,
    as_number,
    as_number_within,
    as_size,
)
from pixlift.browser.sources.pixels import Source
from pixlift.geometry.batches import Levels, Row
from pixlift.geometry.like import job_for
from pixlift.geometry.plans import Job, Request, Size
from pixlift.limits import MOST_BYTES, check_limit
from pixlift.preprocess.configs import read_config
from pixlift.preprocess.layout import Layout, Placement
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.regions import regions_of
from pixlift.registry import dispatch

_FITS = ("stretch", "letterbox", "shortest_edge", "longest_edge")
_PLAINLY_SMALL = 32
_SHAPES = "one image: (H, W), or (H, W, C) with 1, 3 or 4 channels"


class Preprocessor:
    """Resizes, crops, pads and normalises, in that order.

    Args:
        size: (height, width) for "stretch" and "letterbox". One number for "shortest_edge" and
            "longest_edge".
        fit: how the image is brought to `size`.
        longest_edge: with "shortest_edge", the most that the other edge may be.
        center_crop: (height, width), or one number for a square.
        pad_to_multiple: pad the bottom and the right, until both sides are multiples of this.
        pad_value: the pixel value, 0 to 255, of whatever is outside the image.
        method, like: as for `resize`.
        scale, mean, std: a pixel value v becomes (v * scale - mean) / std.
        channel_order: "RGB" or "BGR". `pad_value`, `mean` and `std` may each be three numbers,
            which are in this order.
        layout: "NCHW" or "NHWC".
        dtype: float32, or uint8 for pixel values as they are.

    >>> prepare = Preprocessor((4, 4), fit="letterbox", like="opencv", pad_value=114)
    >>> prepared = prepare(np.zeros((10, 20, 3), np.uint8))
    >>> prepared.batch.shape, prepared.boxes_to_source([0, 1, 4, 3]).tolist()
    ((1, 3, 4, 4), [0.0, 0.0, 20.0, 10.0])
    """

    def __init__(
        self,
        size: Any,
        *,
        fit: str = "stretch",
        longest_edge: int | None = None,
        center_crop: Any = None,
        pad_to_multiple: int | None = None,
        pad_value: Any = 0,
        method: str = "bilinear",
        like: str = "pillow",
        scale: float = 1 / 255,
        mean: Any = 0.0,
        std: Any = 1.0,
        channel_order: str = "RGB",
        layout: str = "NCHW",
        dtype: DTypeLike = np.float32,
    ) -> None:
        self._layout = _as_layout(size, fit, longest_edge, center_crop, pad_to_multiple)
        check_method(method, like)
        self._method, self._like = method, like
        self._planar = as_choice("layout", layout, ("NCHW", "NHWC")) == "NCHW"
        self._dtype = as_dtype(dtype, ("float32", "uint8"))
        reverse = as_choice("channel_order", channel_order, ("RGB", "BGR")) == "BGR"
        self._levels = _as_levels(scale, mean, std, pad_value, self._dtype, reverse)

    @classmethod
    def from_config(
        cls, config: Mapping[str, Any], *, processor_type: str | None = None, like: str = "pillow"
    ) -> Self:
        """The preprocessing that a Hugging Face or timm model's config describes.

        Args:
            config: a parsed preprocessor_config.json, or timm's config.json.
            processor_type: such as "ViTImageProcessor" or "vit", for a file that does not say.
            like: "pillow12" gives what the processor gives with Pillow 12 installed.
        """
        as_choice("like", like, ("pillow", "pillow12"))
        arguments, quirks = read_config(config, processor_type)
        try:
            preprocessor = cls(**arguments, like=like)
        except (TypeError, ValueError) as error:
            raise ValueError(f"config has a bad value: {error}") from None
        preprocessor._layout = dataclasses.replace(preprocessor._layout, **quirks)
        return preprocessor

    def __call__(self, image: Any, boxes: Any = None) -> Prepared:
        """Make a batch with one row for the whole image, or one for each box.

        Args:
            image: a source, a Pillow image, or a uint8 or float32 array in 0..255. Grey is repeated
                and alpha is dropped.
            boxes: (N, 4) as x1, y1, x2, y2 in pixels. Each edge rounds to the nearest pixel, halves
                to even, and a box is at least one pixel each way. It may overhang the image.
        """
        image = _as_colour(image)
        if isinstance(image, np.ndarray) and image.dtype.kind == "f" and self._expects_bytes():
            warn_if_fractions(image)
        whole = image.shape[0], image.shape[1]
        regions = [((0, 0), whole)] if boxes is None else regions_of(boxes, image)
        sizes = dict.fromkeys(size for _, size in regions) or [whole]
        placed = {size: self._place(size, image) for size in sizes}
        canvases = {placement.canvas for _, placement in placed.values()}
        if len(canvases) > 1:
            raise ValueError(
                f"boxes give rows of unequal size, such as {sorted(canvases)[:2]}; "
                "add center_crop, or use fit='stretch' or 'letterbox'"
            )
        rows = [Row(corner, placed[size][0], placed[size][1].offset) for corner, size in regions]
        batch = self._empty_batch(len(rows), *canvases)
        if rows:
            out = batch.transpose(0, 2, 3, 1) if self._planar else batch
            dispatch("_Prepare", image=image, rows=rows, levels=self._levels, out=out)
        return Prepared(batch, whole, rows)

    def _expects_bytes(self) -> bool:
        """Whether it would make next to nothing of the difference between 0 and 1."""
        scale, mean, std, *_ = self._levels
        return self._dtype == np.uint8 or abs(scale) * _PLAINLY_SMALL < max(
            1, *abs(mean), *abs(std)
        )

    def _place(self, size: Size, image: Image) -> tuple[Job, Placement]:
        placement = self._layout.place(size)
        request = Request(size, placement.resized, 3, image.dtype, self._method)
        job = job_for(self._like, request, placement.window)
        check_job(job, 3)
        return job, placement

    def _empty_batch(self, count: int, canvas: Size) -> Array:
        shape = (3, *canvas) if self._planar else (*canvas, 3)
        what = "the batch, at this size and for these boxes,"
        check_limit(what, (count or 1, *shape), self._dtype.itemsize)
        return np.empty((count, *shape), self._dtype)


def _as_colour(value: Any) -> Image:
    image = as_image(in_colour(value), (2, 3), _SHAPES)
    if isinstance(image, Source):
        return image
    check_dtype(image.dtype)
    if image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"image has shape {image.shape}; expected {_SHAPES}")
    return image[..., None] if image.ndim == 2 else image[..., :3]


def _as_layout(size: Any, fit: Any, longest_edge: Any, center_crop: Any, multiple: Any) -> Layout:
    def side(name: str, value: Any) -> int:
        return as_integer(name, value, 1, MOST_BYTES)

    if as_choice("fit", fit, _FITS).endswith("_edge"):
        size = (side(f"size, with fit={fit!r},", size),) * 2
    if longest_edge is not None:
        longest_edge = side("longest_edge", longest_edge)
        if fit != "shortest_edge":
            raise ValueError(f"longest_edge goes with fit='shortest_edge', and fit is {fit!r}")
    if isinstance(center_crop, int | np.integer):
        center_crop = (center_crop, center_crop)
    sizes = {"size": size} | ({} if center_crop is None else {"center_crop": center_crop})
    checked = {name: as_size(name, value) for name, value in sizes.items()}
    for name, value in checked.items():
        check_limit(name, (*value, 3), 1)
    multiple = 1 if multiple is None else side("pad_to_multiple", multiple)
    return Layout(fit, checked["size"], longest_edge, checked.get("center_crop"), multiple)


def _per_channel(name: str, value: Any) -> Array:
    values = as_array(name, as_number(name, value) if type(value) is int else value)
    if values.shape not in ((), (1,), (3,)):
        raise ValueError(f"{name} has shape {values.shape}; expected one number or three")
    if not (np.abs(values.astype(np.float64)) <= float(np.finfo(np.float32).max)).all():
        raise ValueError(f"{name} is {values.tolist()}; expected finite numbers")
    return np.broadcast_to(values, 3).astype(np.float32)


def _as_levels(
    scale: Any, mean: Any, std: Any, pad_value: Any, dtype: np.dtype[Any], reverse: bool
) -> Levels:
    scale = as_number_within("scale", scale, -sys.float_info.max, sys.float_info.max)
    mean, std = _per_channel("mean", mean), _per_channel("std", std)
    if not std.all():
        raise ValueError(f"std is {std.tolist()}; it divides, so none of it can be 0")
    if dtype == np.uint8 and (scale not in (1, 1 / 255) or mean.any() or (std != 1).any()):
        raise ValueError("dtype is uint8, which keeps pixel values; leave out scale, mean and std")
    pad = _per_channel("pad_value", pad_value)
    if not np.isin(pad, np.arange(256)).all():
        raise ValueError(f"pad_value is {pad.tolist()}; expected whole numbers from 0 to 255")
    return Levels(scale, mean, std, pad, reverse)
