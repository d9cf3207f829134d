from typing import Any

import numpy as np

from pixlift.backends.numpy.plans import carry_out
from pixlift.backends.numpy.tiles import Region, as_batch, span
from pixlift.core.values import Array
from pixlift.geometry.like import LIBRARIES, job_for
from pixlift.geometry.plans import Request


def kernel(
    backend: object,
    *,
    image: Any,
    size: tuple[int, int],
    method: str,
    like: str,
    sampling: str = "half_pixel",
    **_: object,
) -> Array:
    height, width, channels = image.shape[-3:]
    request = Request((height, width), (size[0], size[1]), channels, image.dtype, method, sampling)
    job, images = job_for(like, request), as_batch(image)
    dtype = LIBRARIES[like].result_dtype(image.dtype, method)
    resized = np.empty((len(images), *size, channels), dtype)
    for one, target in zip(images, resized, strict=True):
        for ys, xs, pixels in carry_out(job, Region(one)):
            target[span(ys), span(xs)] = pixels
    return resized
