"""HEIC, AVIF, GIF, BMP and ICO files, and what Pillow and pillow-heif read from each."""

import io

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from tests.harness.samples import FIXTURES, noise
from tests.oracle.image_files import saved, swapped_profile


def files():
    y, x = np.mgrid[:67, :91]
    ramps = Image.fromarray(
        np.uint8(np.dstack([2 * x, 3 * y, 250 - x - y, np.minimum(4 * x, 255)]))
    )
    photo, small = ramps.convert("RGB"), Image.fromarray(noise((16, 16, 4)))
    yield "photo.heic", (FIXTURES / "images/photo.heic").read_bytes()
    for orientation in (2, 6, 7):
        exif = Image.Exif()
        exif[0x0112] = orientation
        yield f"orientation {orientation}.heic", saved(photo, "HEIF", exif=exif.tobytes())
    second = {"save_all": True, "append_images": [photo], "primary_index": 1}
    yield from {
        "alpha.heic": saved(ramps, "HEIF"),
        "premultiplied.heic": saved(ramps.convert("RGBa"), "HEIF"),
        "tiles.heic": saved(photo, "HEIF", tile_size=64),
        "second is primary.heic": saved(small, "HEIF", **second),
        "profile.heic": saved(photo, "HEIF", icc_profile=swapped_profile()),
        "photo.avif": saved(photo, "AVIF", subsampling="4:4:4"),
        "animated.avif": saved(
            photo, "AVIF", subsampling="4:4:4", save_all=True, append_images=[photo]
        ),
        "key.gif": saved(small.convert("RGB").quantize(9), "GIF", transparency=3, comment=b"a"),
        "rgb.bmp": saved(photo, "BMP"),
        "one bit.bmp": saved(photo.convert("1"), "BMP"),
        "pngs.ico": saved(small.convert("RGB"), "ICO", sizes=[(8, 8), (16, 16)]),
        # Pillow pads the rows of its mask rightly only at such a width.
        "bitmap.ico": saved(
            photo.crop((0, 0, 32, 32)), "ICO", sizes=[(32, 32)], bitmap_format="bmp"
        ),
    }.items()


def cases():
    pillow_heif.register_heif_opener()
    for name, content in files():
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        yield {"name": name, "hex": content.hex()}, np.asarray(image.convert("RGBA"))
