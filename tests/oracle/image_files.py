"""Image files, and what Pillow reads from each."""

import io
import struct
import zlib

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from skimage import data

from tests.harness.png_tools import KINDS, chunk, png_of, random_png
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
    yield from files_with_hidden_orientations(photo, small)
    yield from rarer_files(photo, small, clear)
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


def files_with_hidden_orientations(photo, small):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = exif.tobytes()
    profile = f"\nexif\n{len(data):8}\n{data.hex()[:40]}\n{data.hex()[40:]}\n".encode()
    key, xmp = b"Raw profile type exif\0", b"<tiff:Orientation>8</tiff:Orientation>"
    for name, place, text in (
        ("profile in tEXt", "before", chunk(b"tEXt", key + profile)),
        ("profile in zTXt", "after", chunk(b"zTXt", key + b"\0" + zlib.compress(profile))),
        ("profile in iTXt", "before", chunk(b"iTXt", key + b"\1\0en\0\0" + zlib.compress(profile))),
        ("exif in tEXt", "before", chunk(b"tEXt", b"exif\0" + data)),
        ("exif last", "after", chunk(b"eXIf", data[6:])),
        ("xmp in tEXt", "before", chunk(b"tEXt", b"XML:com.adobe.xmp\0" + xmp)),
        (
            "xmp deflated",
            "after",
            chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp)),
        ),
    ):
        yield f"{name}.png", png_of(np.asarray(small), 2, 8, **{place: text})
    exif[0x0112] = 0
    yield "exif over xmp.jpg", saved(photo, "JPEG", exif=exif, xmp=xmp)
    yield "xmp.webp", saved(small, "WEBP", lossless=True, xmp=xmp)
    plain = saved(photo, "JPEG")
    parts = (data[:20], data[:6] + data[20:], b"http://ns.adobe.com/xmp/extension/\0" + xmp)
    first, second, other = (b"\xff\xe1" + struct.pack(">H", len(p) + 2) + p for p in parts)
    yield "exif in two parts.jpg", plain[:2] + first + second + plain[2:]
    yield "another's xmp.jpg", plain[:2] + other + plain[2:]


def rarer_files(photo, small, clear):
    others = {"save_all": True, "append_images": [ImageOps.invert(small), ImageOps.flip(small)]}
    yield from {
        "animated.png": saved(small, "PNG", **others),
        "default image.png": saved(small, "PNG", default_image=True, **others),
        "one bit key.png": saved(small.convert("1"), "PNG", transparency=1),
        "no end.png": saved(small, "PNG")[:-12],
        "trailer.png": saved(small, "PNG") + b"SEFT" * 9,
        "animated.webp": saved(small, "WEBP", lossless=True, **others),
        "lossy.webp": saved(photo, "WEBP"),
        "lossy alpha.webp": saved(clear, "WEBP"),
        "profile.webp": saved(small, "WEBP", lossless=True, icc_profile=swapped_profile()),
        "rgb.jpg": saved(photo, "JPEG", keep_rgb=True),
        "restarts.jpg": saved(photo, "JPEG", restart_marker_blocks=2),
        "two pictures.jpg": saved(photo, "MPO", save_all=True, append_images=[small]),
        "trailer.jpg": saved(photo, "JPEG")[:-2] + b"\0\0\1\nImage_UTC_Data1700000000000SEFT",
    }.items()
    for seed in range(4 * len(KINDS)):
        yield f"random {seed}.png", random_png(seed)[0]


def cases():
    for name, content in files():
        if name == "rgb.png":  # served by URL too
            (FIXTURES / "images" / name).write_bytes(content)
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        yield {"name": name, "hex": content.hex()}, np.asarray(image.convert("RGBA"))
