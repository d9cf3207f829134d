"""Preprocessor: from any source to a model's input, in one call."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core import Source, check_limit, foreign_class, type_name
from pixlift.core.arguments.drawing import check_dark_floats, refuse_fractional_alpha
from pixlift.core.arguments.images import (
    Image,
    as_stored_image,
    check_dtype,
    check_source,
    in_colour,
)
from pixlift.core.arguments.scalars import as_choice, as_dtype
from pixlift.geometry.batches import Batch, BatchItem
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.plans import Job, Request, Size
from pixlift.geometry.resizes import check_job, check_method
from pixlift.preprocess import regions
from pixlift.preprocess.framing import Placement
from pixlift.preprocess.options import Recipe, as_fit, as_framing, as_normalisation
from pixlift.preprocess.prepared import Prepared, prepared_from

# With a scale under 1/32 of the mean or the deviation, the model is taken to want 0..255.
_PLAINLY_SMALL = 32
_SHAPES = "one image: (H, W), or (H, W, C) with 1, 3 or 4 channels"

_Plan = tuple[Size, list[BatchItem]]  # the size of the batch's items, and those


class Preprocessor:
    """Resizes, crops, pads and normalises, in that order.

    Args:
        size: (height, width) for "stretch" and "letterbox". One number for "shortest_edge",
            "longest_edge" and "height". None keeps the size.
        fit: how the image is brought to `size`.
        longest_edge: the most that the other edge may be, with "shortest_edge" or "height".
        enlarge, shrink: False leaves an image as it is, where the fit would do that to it.
        resize_to_multiple: resize each side to the nearest multiple of this.
        center_crop: (height, width), or one number for a square.
        pad_to_multiple: pad until both sides are multiples of this.
        pad_rows: pad items of unequal size to the largest.
        align: "center" or "top_left", within all padding. By default a letterbox is centred, and
            other padding is at the bottom and the right.
        pad_value: the pixel value, 0 to 255, of whatever is outside the image.
        background: the R, G and B under transparency. None drops alpha, so that the model gets
            the stored colours, those of erased pixels too.
        method, like: as for `resize`. With "torchvision", sizes, crops and `scale` round as in its
            Resize, CenterCrop and ToDtype too.
        scale, mean, std: a pixel value v becomes (v * scale - mean) / std.
        channel_order: "RGB", "BGR", or "L" for one grey channel. `pad_value`, `mean` and `std` may
            each be three numbers, which are in this order.
        layout: "NCHW" or "NHWC".
        dtype: float32, or uint8 for pixel values as they are.

    >>> prepare = Preprocessor((4, 4), fit="letterbox", like="opencv", pad_value=114)
    >>> prepared = prepare(np.zeros((10, 20, 3), np.uint8))
    >>> prepared.batch.shape, prepared.boxes_to_source([0, 1, 4, 3]).tolist()
    ((1, 3, 4, 4), [0.0, 0.0, 20.0, 10.0])
    """

    _last: tuple[object, _Plan] | None = None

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
        align: str | None = None,
        enlarge: bool = True,
        shrink: bool = True,
        resize_to_multiple: int | None = None,
        pad_rows: bool = False,
        background: Any = (255, 255, 255),
    ) -> None:
        check_method(method, like)
        sizing = as_fit(
            size,
            fit,
            like,
            longest_edge=longest_edge,
            enlarge=enlarge,
            shrink=shrink,
            multiple=resize_to_multiple,
        )
        framing = as_framing(
            sizing,
            like,
            letterbox=fit == "letterbox",
            center_crop=center_crop,
            multiple=pad_to_multiple,
            pad_rows=pad_rows,
            align=align,
        )
        self._planar = as_choice("layout", layout, ("NCHW", "NHWC")) == "NCHW"
        self._dtype = as_dtype(dtype, ("float32", "uint8"))
        order = as_choice("channel_order", channel_order, ("RGB", "BGR", "L"))
        normalisation = as_normalisation(
            self._dtype,
            order,
            like,
            scale=scale,
            mean=mean,
            std=std,
            pad_value=pad_value,
            background=background,
        )
        self._recipe = Recipe(framing, LIBRARIES[like], method, normalisation, len(order))

    @classmethod
    def from_config(
        cls,
        config: Mapping[str, Any],
        *,
        processor_type: str | None = None,
        like: str = "torchvision",
    ) -> Self:
        """The preprocessing that a Hugging Face or timm model's config describes.

        Transparency is laid over white, whatever the config says.

        Args:
            config: a parsed preprocessor_config.json or processor_config.json, or timm's config.
            processor_type: for a file that does not say: a class such as "ViTImageProcessor", or a
                model_type such as "swinv2".
            like: "torchvision" for transformers' default processor, and "pillow" for its PIL one.
                "pillow12" gives what that gives with Pillow 12 installed. timm resizes with Pillow
                even for "torchvision".
        """
        from pixlift.preprocess.configs import read_config  # its tables are large

        like = as_choice("like", like, ("pillow", "pillow12", "torchvision"))
        preprocessor = cls(None)
        preprocessor._recipe = read_config(config, processor_type, like)
        return preprocessor

    def __call__(
        self,
        image: Any,
        boxes: Any = None,
        *,
        quads: Any = None,
        turn_tall: float | None = None,
        matrices: Any = None,
    ) -> Prepared:
        """Make a batch with one item for the whole image, or one for each box, quad or matrix.

        Args:
            image: a source, a Pillow image, or a uint8 or float32 array in 0..255.
            boxes: (B, 4) as x1, y1, x2, y2 in pixels. Each edge rounds to the nearest pixel, halves
                to even, and a box is at least one pixel each way. It may overhang the image.
            quads: (B, 4, 2) as x, y, clockwise from the top left. Each is straightened, bicubically
                and with the image's edges replicated, to the longer of each two opposite sides,
                rounded down. It is then treated as a box is. One that is not convex, or is under a
                pixel, gives an item of padding.
            turn_tall: a quad whose height over its width reaches this gets `np.rot90`.
            matrices: as for `warp`, straight to `size`, with `pad_value` outside the image.
        """
        parts = {"boxes": boxes, "quads": quads, "matrices": matrices}
        name, *others = [key for key, value in parts.items() if value is not None] or ["image"]
        if others:
            raise ValueError(f"{name} cannot go with {others[0]}: each makes all of the items")
        if turn_tall is not None and quads is None:
            raise ValueError("turn_tall goes with quads, and there are none")
        image, framing = self._checked(image), self._recipe.framing
        if boxes is not None:
            found = regions.of_boxes(boxes, image)
        elif quads is not None:
            found = regions.of_quads(quads, turn_tall, image)
        elif matrices is not None:
            found = regions.of_matrices(matrices, image, framing.warp_size(), self._recipe.method)
        else:
            return self._of_whole(image)
        canvas, items = self._plan(name, image, found)
        return self._prepared([(image, items)] if items else [], canvas)

    def _of_whole(self, image: Image) -> Prepared:
        """A video's frames all have one plan, so the last is kept."""
        kind, last = (image.shape[:2], image.dtype), self._last
        if last is None or last[0] != kind:
            whole = regions.Region((0, 0), (image.shape[0], image.shape[1]))
            last = self._last = kind, self._plan("image", image, [whole])
        canvas, items = last[1]
        return self._prepared([(image, items)], canvas)

    def _plan(self, name: str, image: Image, found: list[regions.Region]) -> _Plan:
        whole = image.shape[0], image.shape[1]
        sizes = dict.fromkeys(region.size for region in found if region.size) or [whole]
        canvas, placed = self._recipe.framing.place(name, sizes)
        jobs = {size: self._job(image, size, placed[size]) for size in sizes}
        return canvas, [
            BatchItem(corner, jobs[size], placed[size].offset, warp, matrix)
            if size
            else BatchItem.empty(corner, canvas)
            for corner, size, warp, matrix in found
        ]

    def many(self, images: Iterable[Any]) -> Prepared:
        """Make a batch with one item for each image. They may differ in size and in kind."""
        is_one = (
            isinstance(images, np.ndarray)
            and images.ndim != 4
            and images.shape[2:] in ((), (1,), (3,), (4,))
        )
        kind = foreign_class(images)
        is_many = kind == "Array" if kind else isinstance(images, Iterable)
        if is_one or not is_many or isinstance(images, str | bytes | Mapping):
            raise TypeError(
                f"images is {type_name(images)}; expected a list of images, or (N, H, W, C)"
            )
        checked = []
        for number, image in enumerate(images):
            try:
                checked.append(self._checked(image))
            except (TypeError, ValueError) as error:
                raise type(error)(f"images[{number}]: {error}") from None
        sizes = [(image.shape[0], image.shape[1]) for image in checked]
        framing = self._recipe.framing
        canvas, placed = framing.place("images", sizes or [framing.fit.size])
        parts = [
            (image, [BatchItem((0, 0), self._job(image, size, placed[size]), placed[size].offset)])
            for image, size in zip(checked, sizes, strict=True)
        ]
        return self._prepared(parts, canvas)

    def _prepared(self, parts: list[tuple[Image, list[BatchItem]]], canvas: Size) -> Prepared:
        normalisation, channels = self._recipe.normalisation, self._recipe.channels
        batch = Batch(parts, normalisation, canvas, channels, self._planar, self._dtype)
        what = "the batch, at this size and for these boxes or images,"
        count, *item = batch.shape
        check_limit(what, (count or 1, *item), self._dtype.itemsize)
        return prepared_from(batch)

    def _checked(self, value: Any) -> Image:
        if isinstance(value, Source):  # as a pipeline passes what it has captured
            return check_source("image", value)
        image = as_stored_image(in_colour(value), (2, 3), _SHAPES)
        if isinstance(image, Source):
            return image
        check_dtype(image.dtype)
        if image.shape[2:] not in ((), (1,), (3,), (4,)):
            raise ValueError(f"image has shape {image.shape}; expected {_SHAPES}")
        channels = 3 if self._recipe.normalisation.background is None else 4
        image = image[..., None] if image.ndim == 2 else image[..., :channels]
        if image.dtype.kind == "f" and self._expects_bytes():
            check_dark_floats("image", image[..., :3])
        if image.dtype.kind == "f" and image.shape[2] == 4:
            refuse_fractional_alpha(image)
        return image

    def _expects_bytes(self) -> bool:
        """Whether it would make next to nothing of the difference between 0 and 1."""
        normalisation = self._recipe.normalisation
        span = max(1, *abs(normalisation.mean), *abs(normalisation.std))
        return self._dtype == np.uint8 or bool(abs(normalisation.scale) * _PLAINLY_SMALL < span)

    def _job(self, image: Image, size: Size, placement: Placement) -> Job:
        request = Request(size, placement.resized, 3, image.dtype, self._recipe.method)
        job = self._recipe.library.job(request, placement.window)
        check_job(job, 3)
        return job
