import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Bytes


@kernels.count_classes.kernel
def kernel(_: object, *, classes: Bytes) -> Array:
    return np.asarray(sum(np.bincount(row, minlength=256) for row in classes))
