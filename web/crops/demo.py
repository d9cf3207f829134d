from time import perf_counter
from typing import Any

import pixlift


def crop(source: Any, boxes: Any, canvases: Any, backend: str, method: str) -> list[float]:
    pixlift.set_backend(backend)
    start = perf_counter()

    rgba = pixlift.from_pixels(source, 4)  # (H, W, 4) uint8
    read = perf_counter()

    pixels = pixlift.blend(rgba[..., :3], 255, rgba[..., 3])  # transparency lies over white
    ready = perf_counter()

    crops = pixlift.crop_and_resize(pixels, boxes, crop_size=(224, 224), method=method)
    cropped = perf_counter()

    for one, canvas in zip(crops, canvases, strict=True):
        pixlift.draw(one, canvas, max_value=255)

    return [read - start, cropped - ready, perf_counter() - cropped]
