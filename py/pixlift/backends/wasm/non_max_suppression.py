import operator
from ctypes import addressof, c_int32

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import dense, output
from pixlift.backends.wasm.library import library
from pixlift.core import Array
from pixlift.core.addresses import address


@kernels.non_max_suppression.kernel
def kernel(
    backend: object,
    *,
    boxes: Array,
    classes: Array,
    iou_threshold: float,
    max_boxes: int,
    **_: object,
) -> Array:
    count = len(boxes)
    boxes = dense("boxes", boxes, np.float32, (count, 4))
    classes = dense("classes", classes, np.int32, (count,))
    most = min(operator.index(max_boxes), count)
    kept, found, lib = output(None, (most,), np.int32), c_int32(), library()
    arguments = (address(boxes), address(classes), count, iou_threshold, most, address(kept))
    lib.with_scratch(lib.suppress, *arguments, addressof(found))
    return kept[: found.value]
