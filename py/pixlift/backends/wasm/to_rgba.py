import numpy as np

from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import address, view
from pixlift.backends.wasm.library import library
from pixlift.core import Array, Strips, kernels, row_strips


@kernels.to_rgba.kernel
def kernel(_: object, *, image: Array, white: float) -> Strips:
    if image.shape[2:] not in ((1,), (3,), (4,)):
        return NotImplemented
    if image.dtype != np.uint8 or white != 255:
        image = _levels(image, white)
    if image.shape[2] == 1:
        image = np.broadcast_to(image, (*image.shape[:2], 3))
    return _strips(image)


def _strips(image: Array) -> Strips:
    # Four times the usual height, as each costs Python, and a transposed view needs long columns.
    spans = row_strips(len(image), image.shape[1])
    rgba = np.empty((spans[0][1], image.shape[1], 4), np.uint8)
    for top, bottom in spans:
        strip = rgba[: bottom - top]
        rows.run(library().copy, image[top:bottom], view(strip))
        yield top, strip


def _levels(image: Array, white: float) -> Array:
    """The image as bytes that lie as its values do, so that a turned view is read in order."""
    flips = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in image.strides)
    order = sorted(range(3), key=lambda axis: -abs(image.strides[axis]))
    values = image[flips].transpose(order)
    levels = np.empty(values.shape, np.uint8)
    floats = np.dtype(np.float32 if np.can_cast(image.dtype, np.float32) else np.float64)
    is_ready = values.dtype == floats and values.flags.c_contiguous
    for top, end in [(0, len(values))] if is_ready else row_strips(len(values), 8 * values[0].size):
        part = np.ascontiguousarray(values[top:end], floats)
        library().quantize(address(part), floats.itemsize, part.size, white, address(levels[top:]))
    return levels.transpose(np.argsort(order))[flips]
