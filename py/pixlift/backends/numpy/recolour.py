import numpy as np

from pixlift.core import Array, Bytes, Floats, kernels, row_strips
from pixlift.core.recolouring import LAST, Recolouring


@kernels.recolour.kernel
def kernel(
    _: object, *, luma: Array, chroma: Array, shifts: tuple[int, int], recolouring: Recolouring
) -> Bytes:
    height, width = luma.shape[:2]
    out = np.empty((height, width, 3), np.uint8)
    columns = np.arange(width) >> shifts[1]
    for top, bottom in row_strips(height, 48 * width):
        rows = np.arange(top, bottom) >> shifts[0]
        planes = luma[top:bottom, :, 0], *(chroma[rows, :, i][:, columns] for i in (0, 1))
        samples = [plane.astype(np.float32) for plane in planes]
        places = (_dot(row, samples) + row[3] for row in recolouring.to_places)
        light = [_look_up(recolouring.light, place) for place in places]
        gain = _look_up(recolouring.gain, np.sqrt(_dot(recolouring.luminance, light)))
        for channel, row in enumerate(recolouring.gamut):
            place = np.sqrt(np.maximum(_dot(row, light) * gain, 0))
            out[top:bottom, :, channel] = _look_up(recolouring.bytes, place)
    return out


def _dot(weights: Floats, values: list[Floats]) -> Array:
    return np.asarray(weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2])


def _look_up(table: Array, places: Floats) -> Array:
    return table.take(np.clip(places, 0, LAST).astype(np.intp))
