import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.plans import tensorflow_bilinear
from pixlift.backends.numpy.tiles import Region, span, tiles
from pixlift.core import Floats
from pixlift.core.arguments.images import Image
from pixlift.geometry.boxes import Samples, samples
from pixlift.geometry.plans import Indices, Pairs


@kernels.crop_and_resize.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    boxes: Floats,
    box_indices: Indices,
    crop_size: tuple[int, int],
    method: str,
    extrapolation_value: float,
    sampling: str = "align_corners",
    **_: object,
) -> Floats:
    images = np.array(image, ndmin=4, copy=None)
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
                tile[...] = tensorflow_bilinear(region, ys, xs)
        crop[~down.inside[0]] = crop[:, ~across.inside[0]] = extrapolation_value
    return crops


def _part(of_box: Samples, part: slice) -> Pairs:
    return Pairs(of_box.low[0, part], of_box.high[0, part], of_box.t[0, part])
