import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import library, rows
from pixlift.backends.wasm.buffers import dense, output, require_pixels, view
from pixlift.core import Array
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image
from pixlift.geometry.warps import BORDERS, Warp

_TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}
WARP = np.dtype(library.Warp)


@kernels.warp.kernel
def kernel(_: object, *, image: Image, warp: Warp, fill: Array, out: Array) -> Array:
    count, (height, width) = len(warp.inverse), out.shape[1:3]
    result = target = output(out, (count, height, width, image.shape[-1]), image.dtype)
    fill = dense("fill", fill, image.dtype, image.shape[-1:])
    if warp.method == "nearest" and image.dtype not in (np.uint8, np.float32):
        image, target = np.ascontiguousarray(image).view(np.uint8), result.view(np.uint8)
    require_pixels(image)
    warps = np.empty(count, WARP)
    warps["inverse"], warps["taps"], warps["border"] = fields(warp)
    image = rows.for_passes(image, passes(warps, [height], [width], image.shape[0]))
    arguments = (address(warps), count, address(fill), view(target), target.strides[0])
    return result if rows.run(library.library().warp, image, *arguments) else NotImplemented


def fields(warp: Warp) -> tuple[Array, int, int]:
    inverse, method, border = warp
    return inverse.reshape(*inverse.shape[:-2], 9), _TAPS[method], BORDERS.index(border)


def passes(warps: Array, heights: list[int], widths: list[int], image_height: int) -> float:
    """About how many times over the image's rows are read, for results of these sizes."""
    if len(warps) < 2:
        return 1
    terms = abs(warps["inverse"])
    with np.errstate(all="ignore"):
        spans = (terms[:, 3] * widths + terms[:, 4] * heights) / terms[:, 8]
    return float(np.fmin(spans / image_height, 1).sum())
