import operator
from typing import Any

import numpy as np

from pixlift.backends.wasm import jobs, rows
from pixlift.backends.wasm.buffers import address, output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.geometry.like import LIBRARIES, job_for
from pixlift.geometry.plans import Request


def kernel(
    backend: object,
    *,
    image: Any,
    size: tuple[int, int],
    method: str = "bilinear",
    like: str = "pillow",
    sampling: str = "half_pixel",
    out: Any = None,
    **_: object,
) -> Any:
    image, size = rows.as_image(image), (operator.index(size[0]), operator.index(size[1]))
    images = [image] if image.ndim == 3 else list(image)
    require_pixels(image)
    height, width, channels = image.shape[-3:]
    job = job_for(like, Request((height, width), size, channels, image.dtype, method, sampling))
    dtype = LIBRARIES[like].result_dtype(image.dtype, method)
    resized = output(out, (len(images), *size, channels), dtype)
    numbers = np.array(jobs.integers(job), np.int32)
    for one, target in zip(images, resized, strict=True):
        if not rows.run(library().resize, one, address(numbers), view(target)):
            return NotImplemented
    return resized
