from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import jobs, rows
from pixlift.backends.wasm.buffers import address, output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.core.arguments.images import Image
from pixlift.core.values import Array
from pixlift.geometry.plans import Job


@kernels.resize.kernel
def kernel(
    backend: object, *, image: Image, job: Job, dtype: np.dtype[Any], out: Array | None, **_: object
) -> Array:
    image = rows.as_image(image)
    if image.shape[-3:-1] != (job.rows.old, job.columns.old):
        raise ValueError(f"image has shape {image.shape}, which is not the size that job resizes")
    count = len(image) if isinstance(image, np.ndarray) and image.ndim == 4 else 1
    resized = targets = output(out, (count, job.rows.new, job.columns.new, image.shape[-1]), dtype)
    if job.plan.arithmetic == "nearest" and dtype not in (np.uint8, np.float32):
        image, targets = np.ascontiguousarray(image).view(np.uint8), resized.view(np.uint8)
    require_pixels(image)
    images = image if isinstance(image, np.ndarray) and image.ndim == 4 else [image]
    numbers = np.array(jobs.integers(job), np.int32)
    for one, target in zip(images, targets, strict=True):
        if not rows.run(library().resize, one, address(numbers), view(target)):
            return NotImplemented
    return resized
