from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends.numpy.sampling import bilinear
from pixlift.geometry.boxes import samples


def kernel(
    backend: object,
    *,
    image: Any,
    boxes: NDArray[np.float32],
    box_indices: NDArray[np.int32],
    crop_size: tuple[int, int],
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    **_: object,
) -> NDArray[np.float32]:
    images = np.asarray(image).reshape(-1, *image.shape[-3:])
    height, width, channels = images.shape[1:]
    crops = np.empty((len(boxes), *crop_size, channels), np.float32)
    ys = samples(boxes[:, 0::2], height, crop_size[0], method)
    xs = samples(boxes[:, 1::2], width, crop_size[1], method)
    for i, (crop, index) in enumerate(zip(crops, box_indices, strict=True)):
        if method == "nearest":
            with np.errstate(over="ignore", invalid="ignore"):
                crop[...] = images[index][np.ix_(ys.low[i], xs.low[i])]
        else:
            rows, columns = (ys.low[i], ys.high[i], ys.t[i]), (xs.low[i], xs.high[i], xs.t[i])
            crop[...] = bilinear(images[index], rows, columns)
        crop[~ys.inside[i]] = extrapolation_value
        crop[:, ~xs.inside[i]] = extrapolation_value
    return crops
