import numpy as np

from pixlift.core import Array, Strips, kernels, row_strips


@kernels.to_rgba.kernel
def kernel(_: object, *, image: Array, white: float) -> Strips:
    height, width, channels = image.shape
    for top, bottom in row_strips(height, 4 * width):
        levels, rgba = image[top:bottom], np.empty((bottom - top, width, 4), np.uint8)
        if image.dtype != np.uint8 or white != 255:
            with np.errstate(all="ignore"):
                scaled = levels.astype(np.float64) * 255 / white
                levels = np.floor(np.where(scaled > 0, np.minimum(scaled, 255), 0) + 0.5)
        for channel in range(3):
            rgba[..., channel] = levels[..., channel % channels]
        rgba[..., 3] = levels[..., 3] if channels == 4 else 255
        yield top, rgba
