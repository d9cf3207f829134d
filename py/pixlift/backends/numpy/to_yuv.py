import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Bytes, row_strips


@kernels.to_yuv.kernel
def kernel(_: object, *, rgb: Bytes, weights: Array) -> Array:
    height, width = rgb.shape[:2]
    out = np.empty(height * width * 3 // 2, np.uint8)
    luma = out[: height * width].reshape(height // 2, 2, width)
    chroma = out[height * width :].reshape(2, height // 2, width // 2)
    for top, bottom in row_strips(height // 2, 8 * width):
        red, green, blue = np.moveaxis(rgb[2 * top : 2 * bottom], 2, 0).astype(np.int32, order="C")
        y, u, v = (
            (red * of_red + green * of_green + blue * of_blue).reshape(-1, 2, width)
            for of_red, of_green, of_blue in weights.tolist()
        )
        luma[top:bottom] = (y + (1 << 14) >> 15) + 16
        for plane, values in zip(chroma, (u, v), strict=True):
            pairs = values[:, 0] + values[:, 1]
            plane[top:bottom] = (pairs[:, ::2] + pairs[:, 1::2] + (1 << 16) >> 17) + 128
    return out
