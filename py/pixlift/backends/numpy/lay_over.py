import numpy as np

from pixlift.core import Array, kernels


@kernels.lay_over.kernel
def kernel(_: object, *, rgba: Array, background: Array) -> Array:
    rgb, alpha = rgba[..., :3], rgba[..., 3:]
    if rgba.dtype != np.uint8:
        return np.asarray(rgb * (alpha / 255) + background * (1 - alpha / 255))
    sums = rgb.astype(np.int32) * alpha + background.astype(np.int32) * (255 - alpha)
    return np.asarray((sums + 127) // 255, np.uint8)
