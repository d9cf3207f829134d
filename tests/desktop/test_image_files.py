"""What only the desktop's read_image and encode_image do. The conformance suite has the rest."""

import asyncio
import io
import random
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
from PIL import Image, ImageOps

import pixlift
from tests.desktop.fuzz_files import damaged
from tests.harness.hostile_images import FILES
from tests.harness.png_tools import chunk, png_of
from tests.harness.samples import FIXTURES, assert_same, noise
from tests.harness.server import serving

pytestmark = pytest.mark.filterwarnings("error")

RGB = noise((16, 24, 3))


def read(*arguments, **options):
    return asyncio.run(pixlift.read_image(*arguments, **options))


def saved(kind, **options):
    Image.fromarray(RGB).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_every_kind_of_argument(monkeypatch):
    path = FIXTURES / "images/rgb.png"
    content, expected = path.read_bytes(), np.array(Image.open(path))
    monkeypatch.chdir(FIXTURES)
    with serving({"a.png": path}) as server:
        for file in (path, "images/rgb.png", f"{server.url}a.png", np.frombuffer(content, "u1")):
            assert_same(read(file), expected)
        with pytest.raises(OSError, match=r"b\.png.*404"):
            read(f"{server.url}b.png")
    with pytest.raises(OSError, match=r"missing\.png"):
        read("missing.png")
    with pytest.raises(TypeError, match="file is of type int"):
        read(7)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "ICO", "AVIF"])
def test_a_format_that_browsers_read_gives_an_array_to_keep(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(kind, exif=exif)
    found = read(content, 4)
    assert_same(
        found, np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA"))
    )
    assert found.flags.c_contiguous
    assert found.flags.writeable


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("TIFF", "it is TIFF"), ("PPM", "not in a format"), ("JPEG2000", "it is JPEG 2000")],
)
def test_a_format_that_only_pillow_reads_is_refused(kind, cause):
    with pytest.raises(OSError, match=cause):
        read(saved(kind))


def test_pillows_own_limit_on_size_does_not_apply_to_a_jpeg_or_a_png(monkeypatch):
    expected = np.array(Image.open(io.BytesIO(saved("JPEG"))))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert_same(read(saved("JPEG")), expected)
    assert_same(read(saved("PNG")), RGB)


def test_colours_that_we_cannot_convert_are_refused():
    hdr = png_of(RGB, 2, 8, before=chunk(b"cICP", bytes([9, 16, 0, 1])))
    assert_same(read(hdr), RGB)
    with pytest.raises(OSError, match=r"cICP.*color_profile=False"):
        read(hdr, color_profile=True)


def test_a_damaged_file_is_read_or_refused_with_its_cause():
    files = [file for name, file in FILES.items() if not name.endswith(".png")]
    chance, refusals = random.Random(0), []

    async def read_all():
        for _ in range(600):
            try:
                await pixlift.read_image(damaged(chance.choice(files), chance), color_profile=True)
            except (OSError, ValueError) as error:
                refusals.append(str(error))

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Image was not the expected size")  # Pillow's, of an ICO
        asyncio.run(read_all())
    assert 100 < len(refusals) < 550
    assert [
        text for text in refusals if not re.match("cannot decode file: it is|file needs", text)
    ] == []


def test_the_highest_quality_of_webp_loses_nothing():
    file = asyncio.run(pixlift.encode_image(RGB, "webp", quality=100))
    assert_same(np.array(Image.open(io.BytesIO(file))), RGB)


def test_without_pillow_the_error_names_the_extra():
    script = """
import asyncio, sys

class NoPillow:
    def find_spec(name, *_):
        if name == "PIL":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoPillow)
import pixlift
assert not any(name.startswith(("pixlift.host.browser", "pixlift.testing")) for name in sys.modules)
png = asyncio.run(pixlift.encode_image(pixlift.testing.Canvas([[1]])))
for call in (pixlift.read_image(png), pixlift.encode_image([[1]], "jpeg")):
    try:
        asyncio.run(call)
    except RuntimeError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert ["`desktop` extra" in line for line in lines] == [True, True]
