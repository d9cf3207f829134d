import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import output, view
from pixlift.backends.wasm.library import library
from pixlift.core import Array
from pixlift.core.addresses import address

_USUAL_REGIONS = 1024


@kernels.find_regions.kernel
def kernel(_: object, *, mask: Array, min_area: int) -> tuple[Array, ...]:
    (height, width), lib = mask.shape, library()
    if mask.strides[1] != 1 or mask.itemsize != 1:
        mask = np.ascontiguousarray(mask != 0)
    labels = output(None, (height, width), np.int32)
    regions = np.empty((0, 11), np.int64)  # each has a box, an area and six calipers
    found = np.array([_USUAL_REGIONS if mask.size else 0], np.int32)
    while found[0] > len(regions):
        regions = output(None, (int(found[0]), 11), np.int64)
        results = address(labels), address(regions), len(regions), address(found)
        lib.with_scratch(lib.find_regions, view(mask[..., np.newaxis]), min_area, *results)
    regions = regions[: found[0]]
    return labels, regions[:, :4].astype(np.int32), regions[:, 4].astype(np.int32), regions[:, 5:]
