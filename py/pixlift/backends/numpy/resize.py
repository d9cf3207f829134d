from typing import Any

import numpy as np

from pixlift.backends.numpy.plans import Array, carry_out
from pixlift.geometry.like import job_for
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
    job, images = job_for(like, request), np.asarray(image).reshape(-1, height, width, channels)
    return np.stack([carry_out(job, one) for one in images])
