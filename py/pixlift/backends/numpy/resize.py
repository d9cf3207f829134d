from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.plans import carry_out
from pixlift.backends.numpy.tiles import Region, span
from pixlift.core import Array
from pixlift.core.arguments.images import Image
from pixlift.geometry.plans import Job


@kernels.resize.kernel
def kernel(backend: object, *, image: Image, job: Job, dtype: np.dtype[Any], **_: object) -> Array:
    return follow(image, job, dtype)


def follow(image: Image, job: Job, dtype: np.dtype[Any]) -> Array:
    images = np.array(image, ndmin=4, copy=None)
    resized = np.empty((len(images), job.rows.new, job.columns.new, image.shape[-1]), dtype)
    for one, target in zip(images, resized, strict=True):
        for ys, xs, pixels in carry_out(job, Region(one)):
            target[span(ys), span(xs)] = pixels
    return resized
