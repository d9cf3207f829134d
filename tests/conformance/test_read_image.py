import struct
import zlib

import numpy as np
import pytest

from pixlift import PixliftWarning, read_image
from pixlift.codecs import png
from tests.harness import inside
from tests.harness.js_tools import evaluate, js, js_bytes, replaced
from tests.harness.samples import assert_same, fixture, noise

pytestmark = pytest.mark.browser

CASES, RESULTS = fixture("image_files")
FILES = {case["name"]: bytes.fromhex(case["hex"]) for case in CASES}
PILLOW = {case["name"]: RESULTS[str(i)] for i, case in enumerate(CASES)}
INEXACT = ("cmyk.jpg", "16 bit.png", "16 bit grey.png")
WITH_WEBGL = pytest.mark.environments(
    *("chromium-page", "chromium-worker", "firefox-page", "firefox-worker"),
    *("chromium-webgl1-worker", "chromium-high-heap"),
)


def as_file(content, name):
    data = js_bytes(np.frombuffer(content, np.uint8))
    return evaluate("(data, name) => new File([data], name)", data, name)


@pytest.mark.parametrize("name", [name for name in FILES if name not in INEXACT])
async def test_equals_pillow(name):
    expected = PILLOW[name]
    if inside.environment == "chromium-nogl" and expected[..., 3].min() < 255:
        with pytest.warns(PixliftWarning, match="without WebGL"):
            found = await read_image(FILES[name], 4)
        assert_same(found[..., 3], expected[..., 3])
        assert_same(found[found[..., 3] == 255], expected[expected[..., 3] == 255])
    else:
        assert_same(await read_image(FILES[name], 4), expected)


async def test_cmyk_and_16_bit_files_differ_as_the_docs_say():
    async def difference(name, expected):
        return np.abs((await read_image(FILES[name])).astype(int) - expected).max()

    assert await difference("cmyk.jpg", PILLOW["cmyk.jpg"][..., :3]) <= 1
    assert await difference("16 bit.png", PILLOW["16 bit.png"][..., :3]) <= 1
    # Pillow clips 16-bit grey at 255, where a browser scales it.
    assert await difference("16 bit grey.png", noise((6, 9, 1), "uint16") >> 8) <= 1


async def test_every_kind_of_argument():
    content, expected = FILES["rgb.png"], PILLOW["rgb.png"]
    typed = js_bytes(np.frombuffer(content, np.uint8))
    url = f"/fixtures/rgb.png?{'long' * 200}"
    for file in (
        bytearray(content),
        as_file(content, "a.png"),
        typed,
        typed.buffer,
        url,
        js.URL.new(url[:20], js.location.href),
    ):
        assert_same(await read_image(file), expected[..., :3])
    assert_same(await read_image(content, 1), expected[..., :1])


async def test_color_profile_applies_the_profile():
    converted = await read_image(FILES["profile.png"], color_profile=True)
    assert np.abs(converted.astype(int) - PILLOW["profile.png"][..., 2::-1]).max() <= 3


@WITH_WEBGL
async def test_transparency_in_an_image_wider_than_any_texture():
    rgba = noise((3, 17_000, 4))
    for image in (rgba, rgba.swapaxes(0, 1).copy()):
        assert_same(await read_image(png.encode(image), 4), image)


def huge_png():
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + FILES["rgb.png"][24:29]
    return (
        FILES["rgb.png"][:12]
        + header
        + struct.pack(">I", zlib.crc32(header))
        + FILES["rgb.png"][33:]
    )


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (b"", OSError, "empty"),
        (FILES["rgb.png"][:-40], OSError, "truncated"),
        (FILES["420.jpg"][:-40], OSError, "truncated"),
        (FILES["progressive.jpg"][:100], OSError, "truncated"),
        (FILES["lossless.webp"][:-40], OSError, "truncated"),
        (FILES["rgb.png"][:80] + b"?" + FILES["rgb.png"][81:], OSError, "damaged"),
        (b"II*\0" + bytes(100), OSError, "TIFF"),
        (b"<html>", OSError, "not in a format"),
        (huge_png(), ValueError, "1 GiB"),
    ],
    ids=range(9),
)
async def test_a_bad_file_is_named_with_the_cause(content, error, cause):
    with pytest.raises(error, match=f"holiday.img.*{cause}"):
        await read_image(as_file(content, "holiday.img"))


async def test_a_url_that_fails_and_an_argument_that_is_no_file():
    with pytest.raises(OSError, match=r"missing\.png: HTTP status 404"):
        await read_image("missing.png")
    with pytest.raises(OSError, match="CORS"):
        await read_image(f"http://127.0.0.1:{js.location.port}/fixtures/rgb.png")
    with pytest.raises(TypeError, match="file is of type int"):
        await read_image(7)


@pytest.mark.parametrize("name", ["createImageBitmap", "Blob"])
async def test_without_a_feature_that_it_needs(name):
    with replaced("globalThis", name), pytest.raises(RuntimeError, match=name):
        await read_image(FILES["rgb.png"])


@pytest.mark.parametrize("padding", [1, 6])
async def test_a_large_jpeg_with_a_profile_and_an_orientation(padding):
    """Only the start of a large file is read, unless its metadata is longer than that."""
    plain, expected = FILES["orientation 6.jpg"], PILLOW["orientation 6.jpg"]
    chunk = FILES["profile.png"].index(b"iCCP")
    profile = zlib.decompressobj().decompress(
        FILES["profile.png"][chunk + 4 :].split(b"\0\0", 1)[1]
    )
    segments = [(0xE2, b"ICC_PROFILE\0\1\1" + profile), *[(0xFE, bytes(60_000))] * padding]
    metadata = b"".join(
        struct.pack(">BBH", 255, kind, len(body) + 2) + body for kind, body in segments
    )
    content = plain[:2] + metadata + plain[2:] + bytes(300_000) + b"\xff\xd9"
    assert_same(await read_image(content, 4), expected)
    converted = await read_image(content, color_profile=True)  # which swaps red and blue
    assert np.abs(converted.astype(int) - expected[..., 2::-1]).max() <= 3
