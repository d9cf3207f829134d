"""JPEG and WebP files, from Pillow's encoders."""

import io

import numpy as np

from pixlift.core.values import Strips
from pixlift.host.desktop.extra import library


async def encode(strips: Strips, size: tuple[int, int], kind: str, quality: int) -> bytes:
    pillow = library("PIL.Image", f"format={kind!r}")
    rgba = np.empty((*size, 4), np.uint8)
    for top, strip in strips:
        rgba[top : top + len(strip)] = strip
    image, file = pillow.fromarray(rgba), io.BytesIO()
    # At the highest quality, browsers keep every colour sample, and make a WebP lossless.
    if kind == "jpeg":
        image = pillow.alpha_composite(pillow.new("RGBA", image.size, "white"), image)
        image.convert("RGB").save(
            file, kind, quality=quality, subsampling="4:4:4" if quality == 100 else "4:2:0"
        )
    else:
        image.save(file, kind, quality=quality, lossless=quality == 100)
    return file.getvalue()
