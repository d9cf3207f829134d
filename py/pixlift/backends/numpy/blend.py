import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.stretch import stretched_tiles
from pixlift.core import Array
from pixlift.geometry.stretches import Stretched

_ALL = 32767  # the weight of a whole pixel, for bytes


@kernels.blend.kernel
def kernel(
    _: object, *, foreground: Array, background: Array, mask: Stretched, white: int, out: Array
) -> Array:
    for place, values in stretched_tiles(mask):
        front, back = foreground[place], background[place]
        with np.errstate(all="ignore"):
            share = np.where(values > 0, np.minimum(values * np.float32(1 / white), 1), 0)
            if out.dtype == np.uint8:
                weight = np.rint(share * _ALL).astype(np.int32)
                out[place] = back + (((front.astype(np.int32) - back) * weight + (1 << 14)) >> 15)
            else:
                out[place] = front * share + back * (1 - share)
    return out
