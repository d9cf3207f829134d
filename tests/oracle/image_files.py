"""Image files, and what Pillow reads from each."""

import io
import struct

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from skimage import data

from tests.harness.samples import FIXTURES, noise


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def swapped_profile():
    """sRGB with red and blue exchanged, so that applying it is plain to see."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")


def files():
    photo, rgba = Image.fromarray(data.chelsea()[100:121, 150:183]), noise((6, 9, 4))
    rgba[0, :2] = (200, 100, 50, 0), (200, 100, 50, 3)
    clear, small = Image.fromarray(rgba), Image.fromarray(rgba[..., :3])
    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", struct.pack(">I", 100_000))
    yield from {
        "rgb.png": saved(small, "PNG"),
        "alpha.png": saved(clear, "PNG"),
        "grey.png": saved(small.convert("L"), "PNG"),
        "grey alpha.png": saved(clear.convert("LA"), "PNG"),
        "one bit.png": saved(small.convert("1"), "PNG"),
        "palette.png": saved(small.quantize(9), "PNG"),
        "palette alpha.png": saved(small.quantize(9), "PNG", transparency=bytes([0, 3, 128])),
        "colour key.png": saved(small, "PNG", transparency=(200, 100, 50)),
        "gamma.png": saved(small, "PNG", pnginfo=gamma),
        "profile.png": saved(small, "PNG", icc_profile=swapped_profile()),
        "profile alpha.png": saved(clear, "PNG", icc_profile=swapped_profile()),
        "420.jpg": saved(photo, "JPEG", subsampling=2),
        "422.jpg": saved(photo, "JPEG", subsampling=1),
        "444.jpg": saved(photo, "JPEG", subsampling=0),
        "progressive.jpg": saved(photo, "JPEG", progressive=True),
        "grey.jpg": saved(photo.convert("L"), "JPEG"),
        "profile.jpg": saved(photo, "JPEG", icc_profile=swapped_profile()),
        "xmp.jpg": saved(photo, "JPEG", xmp=b'<x tiff:Orientation="8"/>'),
        "lossless.webp": saved(small, "WEBP", lossless=True),
        "alpha.webp": saved(clear, "WEBP", lossless=True, exact=True),
        "cmyk.jpg": saved(
            Image.merge("CMYK", [*ImageOps.invert(photo).split(), photo.convert("L")]), "JPEG"
        ),
        "16 bit.png": cv2.imencode(".png", noise((6, 9, 3), "uint16"))[1].tobytes(),
        "16 bit grey.png": saved(Image.fromarray(noise((6, 9), "uint16")), "PNG"),
    }.items()
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        yield f"orientation {orientation}.jpg", saved(small, "JPEG", exif=exif)
        if orientation == 6:  # as cameras write it: EXIF comes first, with no JFIF segment
            content = saved(photo, "JPEG", exif=exif)
            yield "camera.jpg", content[:2] + content[content.index(b"\xff\xe1") :]
        if orientation in (3, 6):
            yield f"orientation {orientation}.png", saved(clear, "PNG", exif=exif)
            yield f"orientation {orientation}.webp", saved(small, "WEBP", lossless=True, exif=exif)


def cases():
    for name, content in files():
        if name == "rgb.png":  # served by URL too
            (FIXTURES / "images" / name).write_bytes(content)
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        yield {"name": name, "hex": content.hex()}, np.asarray(image.convert("RGBA"))
