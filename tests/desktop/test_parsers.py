"""Our parsers of image files: seeded properties against Pillow, a fuzzer, and files built to be slow."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from pixlift.core.orientation import Orientation
from pixlift.formats.images import png_pixels
from pixlift.formats.images.detection import read_header
from pixlift.formats.images.headers import edited
from tests.desktop.fuzz_files import unfilter
from tests.harness.png_tools import KINDS, random_png
from tests.harness.samples import assert_same, noise


def by_pillow(data):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA"))


def decoded(data, dtype):
    header = read_header("file", data)
    out = np.empty((*header.size, 4), dtype)
    png_pixels.decode(header, out, unfilter)
    return out


def test_any_png_decodes_as_in_pillow_or_to_its_16_bit_samples():
    for seed in range(40 * len(KINDS)):
        (data, samples), (colour_type, depth) = random_png(seed), KINDS[seed % len(KINDS)]
        if (colour_type, depth) != (0, 16):
            assert_same(decoded(data, np.uint8), by_pillow(data))
        if depth == 16:
            places = {0: [0], 2: [0, 1, 2], 4: [0, 3], 6: [0, 1, 2, 3]}[colour_type]
            assert_same(decoded(data, np.uint16)[..., places], samples)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_file_less_its_metadata_and_then_turned_is_what_pillow_reads(kind):
    for seed in range(60):
        height, width, in_exif, in_xmp, flags = (noise((5,), seed=seed) % 40).tolist()
        exif, file = Image.Exif(), io.BytesIO()
        exif.endian, exif[0x010F] = "<>"[flags & 1], "x" * flags
        if in_exif < 20:
            exif[0x0112] = in_exif % 10
        options = {"xmp": b'<x tiff:Orientation="%d"/>' % (in_xmp % 10), "progressive": flags & 2}
        Image.fromarray(noise((height + 1, width + 1, 3))).save(file, kind, exif=exif, **options)
        header = read_header("file", data := file.getvalue())
        head, rest = edited(data, header.edits)
        stored = Image.open(io.BytesIO(head + data[rest:]))
        assert "exif" not in stored.info
        assert header.size == (height + 1, width + 1)
        upright = Orientation.of_exif(header.orientation).upright(
            np.asarray(stored.convert("RGBA"))
        )
        assert_same(upright, by_pillow(data))


def capped(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_damaged_files_are_read_or_refused_under_a_cap(request):
    cases = request.config.option.fuzz_cases
    outcomes = capped("-m", "tests.desktop.fuzz_files", str(cases), "1")
    assert outcomes[::2] == ["damaged", "read", "truncated"]
    assert min(map(int, outcomes[1::2])) > cases / 20


def test_files_that_are_built_to_be_slow_or_large_stay_under_the_cap():
    script = r"""
import zlib
from tests.desktop.fuzz_files import cap, parse
from tests.harness.png_tools import chunk, file_of
deflater = zlib.compressobj(1)
bomb = b"".join(deflater.compress(bytes(1 << 20)) for _ in range(300)) + deflater.flush()
one, text = zlib.compress(bytes(2)), chunk(b"zTXt", b"Raw profile type exif\0\0" + bomb)
frame = b"\xff\xd8\xff\xc2\0\x0b\x08\0\1\0\1\1\1\x11\0"
files = [
    file_of(1, 1, 0, 8, bomb),
    file_of(1, 1, 0, 8, one, before=text * 3),
    file_of(1, 1, 0, 8, one, before=chunk(b"IDAT") * 100_000 + chunk(b"gAMA") * 100_000),
    file_of(1, 1, 0, 8, one, before=chunk(b"eXIf", b"Exif\0\0" * 500_000)),
    frame + b"\xff" * 5_000_000,
    frame + b"\xff\xe1\0\0" * 200_000,
    frame + b"\xff\xda\0\x08\1\1\0\1\x3f\0" * 50_000,
    b"RIFF" + (4 + 8 * 200_000).to_bytes(4, "little") + b"WEBP" + b"EXIF\0\0\0\0" * 200_000,
    b"GIF89a" + bytes(7) + b"!\xfe\1a\0" * 200_000,
    b"\0\0\1\0" + b"\xff" * 2_000_000,
    b"\0\0\0\x10ftypheic" + bytes(4) + b"\0\0\0\x0cmeta\0\0\0\0" * 100_000,
]
cap()
print(*map(parse, files))
"""
    assert capped("-c", script) == ["read"] * 4 + ["truncated"] * 2 + [
        "read",
        "damaged",
        "truncated",
        "truncated",
        "damaged",
    ]


def test_each_refusal_takes_under_a_second_and_next_to_no_memory():
    script = """
import asyncio, signal
import PIL.Image, pixlift
from tests.desktop.fuzz_files import cap
from tests.harness.hostile_images import claiming, too_large, with_many_scans
cap()
for file in (*too_large().values(), *claiming(16_000).values(), *with_many_scans()):
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        asyncio.run(pixlift.read_image(file))
    except (OSError, ValueError) as error:
        print(str(error).split()[-1])
"""
    assert capped("-c", script) == ["limit"] * 15 + ["truncated"] * 9 + ["scans"] * 3


def test_a_large_jpeg_takes_under_three_times_its_result(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = Image.fromarray(noise((30, 40, 3))).resize((4000, 3000))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo.save(file := io.BytesIO(), "JPEG", exif=exif, icc_profile=profile)
    (tmp_path / "whole.jpg").write_bytes(file.getvalue())
    (tmp_path / "trailer.jpg").write_bytes(file.getvalue()[:-2] + b"SEFT")
    script = """
import asyncio, re, sys
import PIL.ImageCms, PIL.JpegImagePlugin, pixlift
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
for path in sys.argv[1:]:
    size = asyncio.run(pixlift.read_image(path, color_profile="whole" in path)).nbytes
    print((peak() - before) / size)
"""
    times = [*map(float, capped("-c", script, *tmp_path.iterdir()))]
    assert len(times) == 2
    assert 1 < max(times) < 3
