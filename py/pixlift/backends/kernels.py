# mypy: disable-error-code="empty-body"
"""The signature of each kernel. An op checks its arguments and plans, and then calls one of these.

Those that core/ needs for reading pictures are declared there.
"""

from __future__ import annotations

from collections.abc import Awaitable, Sequence
from typing import TYPE_CHECKING, Any

from pixlift.backends.registry import active_backend, try_kernel
from pixlift.core.kernels import ArrayOp, Op, P, R

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from pixlift.core import Array, Bytes, Floats, Normalisation, Source
    from pixlift.core.annotations import Marks
    from pixlift.core.arguments.images import Image
    from pixlift.geometry.batches import BatchItem
    from pixlift.geometry.blurs import Box
    from pixlift.geometry.plans import Axis, Indices, Job, Plan, Rule, Size, Table
    from pixlift.geometry.stretches import Stretched
    from pixlift.geometry.warps import Warp


class OptionalOp(Op[P, R]):
    """One that only the active backend is offered. If that declines, it gives NotImplemented."""

    def __call__(self, *_: P.args, **arguments: P.kwargs) -> R:
        result: R = try_kernel(self.name, active_backend(), arguments)
        return result


@OptionalOp
def from_pixels(
    *,
    source: object,
    pixels: Source,
    num_channels: int,
    dtype: np.dtype[Any],
    display_size: bool,
    out: Array | None,
    timeout: float | None = None,
) -> ArrayLike | Awaitable[ArrayLike]:
    """`pixels` are those of the caller's `source`. With a `timeout`, it may give an awaitable."""


@ArrayOp
def crop_and_resize(
    *,
    image: Image,
    boxes: Floats,
    box_indices: Indices,
    crop_size: Size,
    method: str,
    extrapolation_value: float,
    sampling: str,
    out: Array | None,
) -> ArrayLike:
    """float32 (B, h, w, C), from (N, H, W, C) or a source."""


@ArrayOp
def resize(
    *,
    image: Image,
    size: Size,
    method: str,
    like: str,
    sampling: str,
    job: Job,
    dtype: np.dtype[Any],
    out: Array | None,
) -> ArrayLike:
    """(N, h, w, C) of `dtype`. A built-in kernel follows `job`, which the op has planned."""


@ArrayOp
def resample(*, image: Array, job: Job) -> ArrayLike:
    """As `resize`, for a job that no `like` and `method` name, so it is not for users' kernels."""


@ArrayOp
def non_max_suppression(
    *, boxes: Floats, classes: Indices, iou_threshold: float, max_boxes: int
) -> ArrayLike:
    """Places in `boxes`, which come in order of score, and have their lesser corner first."""


@ArrayOp
def prepare(
    *, image: Image, items: list[BatchItem], normalisation: Normalisation, out: Array
) -> ArrayLike:
    """A (B, h, w, 3 or 1) view of a batch, from an image of 1 or 3 channels, or 4 to lay over."""


@Op
def weights(*, plan: Plan, rule: Rule, axis: Axis) -> Table:
    """For one axis of a plan whose arithmetic is in integers."""


@ArrayOp
def warp(*, image: Image, warp: Warp, fill: Array, out: Array) -> ArrayLike:
    """(B, h, w, C), for B inverses. `fill` is the pixel outside, and beyond a horizon."""


@ArrayOp
def blur(*, image: Array, box: Box, out: Array) -> ArrayLike:
    """Three passes across, and then three down. `out` may be `image`."""


@ArrayOp
def blend(
    *, foreground: Array, background: Array, mask: Stretched, white: int, out: Array
) -> ArrayLike:
    """The layers have the shape and the dtype of `out`, which may be `foreground`.

    In the mask, `white` is 1, and NaN 0.
    """


@ArrayOp
def stretch(*, masks: Stretched, out: Array) -> ArrayLike:
    """To float32 (H, W, K), or if `out` is int32 or uint8 (H, W, 1), to which is greatest."""


@ArrayOp
def count_classes(*, classes: Bytes) -> ArrayLike:
    """How many of them have each value from 0 to 255."""


@ArrayOp
def to_yuv(*, rgb: Array, weights: Array) -> ArrayLike:
    """Flat planes of Y, U and V in 4:2:0, for even sides. `weights` is (3, 3), in 32,768ths."""


@Op
def find_regions(*, mask: Array, min_area: int) -> Sequence[ArrayLike]:
    """The label image, and each region's box, area and calipers."""


@Op
def paint(*, marks: Marks, image: Bytes) -> None:
    """In place, on contiguous RGB, or on RGBA whose alpha is not premultiplied."""
