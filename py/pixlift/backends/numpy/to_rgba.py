from typing import Any

import numpy as np
from numpy.typing import NDArray


def kernel(
    backend: object, *, image: NDArray[Any], white: float, out: NDArray[np.uint8], **_: object
) -> NDArray[np.uint8]:
    if image.dtype != np.uint8 or white != 255:
        with np.errstate(all="ignore"):
            scaled = image.astype(np.float64) * 255 / white
            image = np.floor(np.where(scaled > 0, np.minimum(scaled, 255), 0) + 0.5)
    channels = image.shape[-1]
    for channel in range(3):
        out[..., channel] = image[..., channel % channels]
    out[..., 3] = image[..., 3] if channels == 4 else 255
    return out
