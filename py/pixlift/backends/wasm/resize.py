from typing import Any

import numpy as np

from pixlift.backends.wasm import resample
from pixlift.backends.wasm.buffers import output
from pixlift.browser.sources.pixels import Source
from pixlift.geometry.resizing import result_dtype


def kernel(
    backend: object,
    *,
    image: Any,
    size: tuple[int, int],
    method: str = "bilinear",
    like: str = "pillow",
    sampling: str = "half_pixel",
    out: Any = None,
    **_: object,
) -> Any:
    images = [image] if isinstance(image, Source) else np.asarray(image)
    shape = (len(images), *size, image.shape[-1])
    resized = output(out, shape, result_dtype(image.dtype, method, like))
    options: dict[str, Any] = {"size": size, "method": method, "like": like, "sampling": sampling}
    for one, target in zip(images, resized, strict=True):
        if resample.kernel(backend, image=one, out=target, **options) is NotImplemented:
            return NotImplemented
    return resized
