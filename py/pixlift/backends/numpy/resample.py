from numpy.typing import ArrayLike

from pixlift.backends import kernels
from pixlift.backends.numpy import resize
from pixlift.core import Array
from pixlift.geometry.plans import Job


@kernels.resample.kernel
def kernel(backend: object, *, image: Array, job: Job) -> ArrayLike:
    return resize.follow(image, job, image.dtype)
