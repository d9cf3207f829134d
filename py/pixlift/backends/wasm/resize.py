import operator
from typing import Any

import numpy as np

from pixlift.backends.wasm import jobs, rows
from pixlift.backends.wasm.buffers import address, output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.geometry.like import LIBRARIES, job_for
from pixlift.geometry.plans import NEAREST_METHODS, Request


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
    if method in NEAREST_METHODS and image.dtype not in (np.uint8, np.float32):
        result = output(out, (len(image), *size, image.shape[-1]), image.dtype)
        as_bytes = {
            "image": np.ascontiguousarray(image).view(np.uint8),
            "out": result.view(np.uint8),
        }
        done = kernel(backend, size=size, method=method, like=like, sampling=sampling, **as_bytes)
        return done if done is NotImplemented else result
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
