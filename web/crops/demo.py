from time import perf_counter
from typing import Any

import pixlift


def crop(source: Any, boxes: Any, canvases: Any, backend: str, method: str) -> list[float]:
    pixlift.set_backend(backend)
    start = perf_counter()

    pixels = pixlift.from_pixels(source)  # (H, W, 3) uint8
    read = perf_counter()

    crops = pixlift.crop_and_resize(pixels, boxes, crop_size=(224, 224), method=method)
    cropped = perf_counter()

    for one, canvas in zip(crops, canvases, strict=True):
        pixlift.draw(one, canvas, max_value=255)

    return [read - start, cropped - read, perf_counter() - cropped]
