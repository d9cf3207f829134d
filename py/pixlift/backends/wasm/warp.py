from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import address, dense, output, require_pixels, view
from pixlift.backends.wasm.library import Warp, library
from pixlift.core.arguments.images import Image
from pixlift.core.values import Array
from pixlift.geometry.warps import BORDERS

_TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}
WARP = np.dtype(Warp)


@kernels.warp.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    inverses: Array,
    method: str,
    border: str,
    fill: Array,
    out: Array,
    **_: object,
) -> Array:
    image = rows.as_image(image)
    height, width = out.shape[1:3]
    result = target = output(out, (len(inverses), height, width, image.shape[-1]), image.dtype)
    fill = dense("fill", fill, image.dtype, image.shape[-1:])
    if method == "nearest" and image.dtype not in (np.uint8, np.float32):
        image, target = np.ascontiguousarray(image).view(np.uint8), result.view(np.uint8)
    require_pixels(image)
    warps = np.empty(len(inverses), WARP)
    warps["inverse"], warps["taps"], warps["border"] = fields(inverses, method, border)
    image = rows.for_passes(image, passes(warps, height, width, image.shape[0]))
    arguments = (address(warps), len(warps), address(fill), view(target), target.strides[0])
    return result if rows.run(library().warp, image, *arguments) else NotImplemented


def fields(inverses: Array, method: str, border: str) -> tuple[Array, int, int]:
    return inverses.reshape(*inverses.shape[:-2], 9), _TAPS[method], BORDERS.index(border)


def passes(warps: Array, heights: Any, widths: Any, image_height: int) -> float:
    """About how many times over the image's rows are read, for results of these sizes."""
    if len(warps) < 2:
        return 1
    terms = abs(warps["inverse"])
    with np.errstate(all="ignore"):
        spans = (terms[:, 3] * widths + terms[:, 4] * heights) / terms[:, 8]
    return float(np.fmin(spans / image_height, 1).sum())
