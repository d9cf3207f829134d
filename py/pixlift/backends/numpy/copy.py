import numpy as np

from pixlift.core import Array, HeldPixels, StreamedPixels, kernels, row_strips
from pixlift.core.arguments.images import Image
from pixlift.core.yuv import YuvPixels


@kernels.copy.kernel
def kernel(_: object, *, image: Image, out: Array) -> Array:
    if isinstance(image, YuvPixels):
        for top, bottom in row_strips(image.height, 40 * image.width):  # of its int32 terms
            _fill(out[top:bottom], _converted(image, top, bottom))
    elif isinstance(image, StreamedPixels):
        fetch = image.fetcher()
        for top, bottom in row_strips(image.height, 4 * image.width):
            stored = np.empty((bottom - top, image.width, 4), np.uint8)
            fetch(top, bottom - top, stored.ctypes.data)
            alpha = stored[..., 3] if image.may_have_alpha else 255
            _fill(out[top:bottom], [*np.moveaxis(image.order.rgb_of(stored), 2, 0), alpha])
    else:
        array = image.frame if isinstance(image, HeldPixels) else np.asarray(image)
        _fill(out, np.moveaxis(array, 2, 0))
    return out


def _fill(out: Array, channels: Array | list[Array | int]) -> None:
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(out.shape[-1]):
        out[..., channel] = channels[channel] if channel < len(channels) else 255


def _converted(image: YuvPixels, top: int, bottom: int) -> list[Array | int]:
    (down, across), colours = image.blocks, image.colours
    rows = (np.arange(top, bottom) + down.phase) >> down.shift
    columns = (np.arange(image.width) + across.phase) >> across.shift
    u, v = (image.chroma[rows, :, i][:, columns].astype(np.int32) - 128 for i in (0, 1))
    luma = (image.luma[top:bottom, :, 0].astype(np.int32) * colours.gain >> 2) + colours.bias
    rgb = [
        np.clip((luma + ((u * of_u + v * of_v) >> 8)) >> 5, 0, 255)
        for of_u, of_v in zip(colours.of_u, colours.of_v, strict=True)
    ]
    return [*rgb, 255 if image.alpha is None else image.alpha[top:bottom, :, 0]]
