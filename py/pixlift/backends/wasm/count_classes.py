import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import dense
from pixlift.backends.wasm.library import library
from pixlift.core import Array, Bytes
from pixlift.core.addresses import address


@kernels.count_classes.kernel
def kernel(_: object, *, classes: Bytes) -> Array:
    classes, areas = dense("classes", classes, np.uint8, classes.shape), np.empty(256, np.int32)
    library().count_classes(address(classes), classes.size, address(areas))
    return areas
