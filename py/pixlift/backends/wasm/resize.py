from functools import cache
from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.core import Array
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image
from pixlift.geometry.plans import Job, Size


@kernels.resize.kernel
def kernel(
    backend: object, *, image: Image, job: Job, dtype: np.dtype[Any], out: Array | None, **_: object
) -> Array:
    return follow(image, job, dtype, out)


def follow(image: Image, job: Job, dtype: np.dtype[Any], out: Array | None) -> Array:
    count = image.shape[0] if image.ndim == 4 else 1
    resized = targets = output(out, (count, job.rows.new, job.columns.new, image.shape[-1]), dtype)
    if job.plan.arithmetic == "nearest" and dtype not in (np.uint8, np.float32):
        image, targets = np.ascontiguousarray(image).view(np.uint8), resized.view(np.uint8)
    require_pixels(image)
    images = image if isinstance(image, np.ndarray) and image.ndim == 4 else [image]
    numbers = np.array(integers(job), np.int32)
    for one, target in zip(images, targets, strict=True):
        if not rows.run(library().resize, one, address(numbers), view(target)):
            return NotImplemented
    return resized


@cache
def number_of(name: str) -> int:
    return int(library().number_of(name.encode()))


def integers(job: Job, corner: Size = (0, 0), offset: Size = (0, 0)) -> list[int]:
    """The fields of the C++'s Job, which checks them and works out its own taps.

    Its input starts at `corner` of the image, and its whole result would at `offset` of the output.
    """
    (plan, down, across), (top, left) = job, offset
    ys, xs = down.outputs, across.outputs
    return [
        *(number_of(plan.arithmetic), plan.down_first, plan.premultiply, plan.weight_bits),
        *(number_of(plan.down.name), down.old, down.new, ys.start, len(ys)),
        *(number_of(plan.across.name), across.old, across.new, xs.start, len(xs)),
        *(*corner, top + ys.start, left + xs.start),
    ]
