import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels
from pixlift.backends.numpy.sampling import bilinear
from pixlift.backends.numpy.tiles import Region, as_batch, span, tiles
from pixlift.core.arguments.images import Image
from pixlift.geometry.boxes import Samples, samples


@kernels.crop_and_resize.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    boxes: NDArray[np.float32],
    box_indices: NDArray[np.int32],
    crop_size: tuple[int, int],
    method: str,
    extrapolation_value: float,
    sampling: str = "align_corners",
    **_: object,
) -> NDArray[np.float32]:
    images = as_batch(image)
    height, width, channels = images.shape[1:]
    crops = np.empty((len(boxes), *crop_size, channels), np.float32)
    for crop, box, index in zip(crops, boxes, box_indices, strict=True):
        down = samples(box[None, 0::2], height, crop_size[0], method, sampling)
        across = samples(box[None, 1::2], width, crop_size[1], method, sampling)
        for rows, columns in tiles(range(crop_size[0]), range(crop_size[1]), channels):
            ys, xs = _part(down, span(rows)), _part(across, span(columns))
            tile, region = crop[span(rows), span(columns)], Region(images[index])
            if method == "nearest":
                with np.errstate(over="ignore", invalid="ignore"):
                    tile[...] = region.take(ys.low, xs.low)
            else:
                tile[...] = bilinear(region, (ys.low, ys.high, ys.t), (xs.low, xs.high, xs.t))
            tile[~ys.inside] = tile[:, ~xs.inside] = extrapolation_value
    return crops


def _part(of_box: Samples, part: slice) -> Samples:
    low, high, t, inside = of_box
    return Samples(low[0, part], high[0, part], t[0, part], inside[0, part])
