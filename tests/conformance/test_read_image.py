import re
import struct
import tempfile
import zlib
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from pixlift import PixliftWarning, read_image
from pixlift.formats.images import png_writer
from pixlift.host.webgl.bitmaps import read_bitmap
from tests.harness import inside
from tests.harness.hostile_images import claiming
from tests.harness.js_tools import evaluate, js, js_bytes, replaced
from tests.harness.parity import ENGINES
from tests.harness.png_tools import chunk, file_of, filtered, png_of
from tests.harness.samples import assert_same, fixture, noise, over_white

CASES, RESULTS = fixture("image_files")
FILES = {case["name"]: bytes.fromhex(case["hex"]) for case in CASES}
PILLOW = {case["name"]: RESULTS[str(i)] for i, case in enumerate(CASES)}
# The colour type and the depth are bytes 25 and 24 of a PNG.
DEEP_GREY = [name for name in FILES if FILES[name][24:26] == b"\x10\0" and ".png" in name]
EXACT = [name for name in FILES if name not in ("cmyk.jpg", *DEEP_GREY)]


def as_file(content, name):
    data = js_bytes(np.frombuffer(content, np.uint8))
    return evaluate("(data, name) => new File([data], name)", data, name)


async def check_webp_with_alpha(name, is_exact):
    expected = PILLOW[name]
    assert (
        abs(await read_image(FILES[name]) - over_white(expected).astype(int)).max() <= 1 - is_exact
    )
    if is_exact:
        assert_same(await read_image(FILES[name], 4), expected)
        return
    with pytest.warns(PixliftWarning, match="rounds the colours"):
        found = await read_image(FILES[name], 4)
    assert_same(found[..., 3], expected[..., 3])
    assert_same(found[found[..., 3] == 255], expected[expected[..., 3] == 255])


@ENGINES
@pytest.mark.one_backend
@pytest.mark.parametrize("name", EXACT)
async def test_equals_pillow(name):
    if name.endswith("alpha.webp"):
        await check_webp_with_alpha(name, "webkit" not in inside.environment)
        return
    assert_same(await read_image(FILES[name], 4), PILLOW[name])
    assert_same(await read_image(FILES[name], background=None), PILLOW[name][..., :3])
    for channels in (1, 3):
        assert_same(
            await read_image(FILES[name], channels), over_white(PILLOW[name])[..., :channels]
        )


@pytest.mark.browser
async def test_a_png_needs_neither_webgl_nor_video_frames_and_a_webp_needs_one():
    with replaced("globalThis", "VideoFrame"):
        await check_webp_with_alpha("alpha.webp", not re.search("webkit|nogl", inside.environment))
        with (
            replaced("globalThis", "WebGLRenderingContext"),
            replaced("globalThis", "WebGL2RenderingContext"),
        ):
            for name in ("rgb.png", "palette alpha.png", "orientation 6.png", "one bit key.png"):
                assert_same(await read_image(FILES[name], 4), PILLOW[name])


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_the_browser_decodes_what_it_can_decode_exactly():
    names = ["rgb.png", "palette.png", "default image.png", "gamma.png"]
    with mock.patch("pixlift.formats.images.png_pixels.decode", side_effect=AssertionError):
        for name in names + ["alpha.png"] * ("webkit" not in inside.environment):
            assert_same(await read_image(FILES[name], 4), PILLOW[name])


async def test_cmyk_is_within_a_level():
    assert (
        np.abs((await read_image(FILES["cmyk.jpg"], 4)).astype(int) - PILLOW["cmyk.jpg"]).max() <= 1
    )


@pytest.mark.backends("numpy", "wasm")
async def test_16_bit_values_are_kept_or_scaled():
    grey = png_of(np.uint16([[[1000], [1100]]]), 0, 16)
    assert_same(await read_image(grey, 1, dtype=np.uint16), np.uint16([[[1000], [1100]]]))
    with pytest.warns(PixliftWarning, match="16-bit grey.*dtype=np.uint16") as caught:
        assert_same(await read_image(grey, 1), np.uint8([[[3], [4]]]))
    assert caught[0].filename.endswith("test_read_image.py")
    values = noise((70, 1100, 4), "uint16")
    for colour_type, stored, rgba in (
        (6, values, values),
        (4, values[..., 2:], values[..., [2, 2, 2, 3]]),
        (2, values[..., :3], values | np.uint16([0, 0, 0, 65535])),
    ):
        assert_same(await read_image(png_of(stored, colour_type, 16), 4, dtype="uint16"), rgba)
    alpha = values[..., 3:] / 65535
    shown = np.rint(values[..., :3] * alpha + 65535 * (1 - alpha)).astype("u2")
    assert_same(await read_image(png_of(values, 6, 16), dtype="uint16"), shown)
    shown = over_white(PILLOW["alpha.png"]).astype("u2")
    assert_same(await read_image(FILES["alpha.png"], dtype="uint16"), shown)
    for name in ("orientation 6.png", "420.jpg", "palette.png"):
        assert_same(await read_image(FILES[name], 4, dtype=np.uint16), PILLOW[name].astype("u2"))
    with pytest.raises(ValueError, match=r"color_profile.*dtype"):
        await read_image(grey, color_profile=True, dtype=np.uint16)
    with pytest.raises(TypeError, match="dtype is"):
        await read_image(grey, dtype=np.float32)


@pytest.mark.one_backend
@pytest.mark.parametrize("name", ["420.jpg", "progressive.jpg", "restarts.jpg", "grey.jpg"])
async def test_a_jpeg_needs_all_of_its_pixels_and_not_its_end(name):
    whole = FILES[name][:-2]
    for trailer in (b"", b"\xff", b"SEFT" * 50, b"\xff\xc4\0\5junk", FILES["grey.jpg"] + b"SEFT"):
        assert_same(await read_image(whole + trailer, 4), PILLOW[name])
    markers = [found.end() for found in re.finditer(rb"\xff[\xc4\xd0-\xd7\xda]", whole)][-3:]
    for length in (len(whole) - 9, len(whole) - 40, *markers, *(end - 2 for end in markers)):
        with pytest.raises(OSError, match="truncated"):
            await read_image(whole[:length])


@pytest.mark.one_backend
@pytest.mark.parametrize("interlaced", [False, True])
async def test_a_png_that_lacks_rows_though_its_chunks_are_sound(interlaced):
    rows = b"".join(
        filtered(np.full((1, width, 3), 200), 8, [0])
        for width in ([1, 1] if interlaced else [8] * 4)
    )
    for stream in (zlib.compress(rows), zlib.compress(rows * 9, 0)[: len(rows)]):
        with pytest.raises(OSError, match="truncated"):
            await read_image(file_of(8, 8, 2, 8, stream, interlaced=interlaced))


@pytest.mark.one_backend
async def test_an_svg_is_drawn_on_a_page_and_named_elsewhere():
    svg = b"""<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" width="4" height="2">
        <rect width="2" height="2" fill="#c86432"/></svg>"""
    if re.search("worker|desktop", inside.environment):
        with pytest.raises(OSError, match="it is SVG, which only a page"):
            await read_image(svg)
        return
    assert_same(
        await read_image(svg, 4), np.uint8([[(200, 100, 50, 255)] * 2 + [(0,) * 4] * 2] * 2)
    )
    with pytest.raises(OSError, match="it is an SVG that"):
        await read_image(svg[:-9])


@pytest.mark.browser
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


@pytest.mark.one_backend
async def test_color_profile_is_for_every_format_and_changes_no_alpha():
    is_webkit = "webkit" in inside.environment  # which passes over a WebP's profile
    for name in ["profile.jpg"] + ["profile.webp"] * (not is_webkit):
        converted = await read_image(FILES[name], color_profile=True)
        assert np.abs(converted.astype(int) - PILLOW[name][..., 2::-1]).max() <= 3
    for name in ("rgb.png", "420.jpg", "orientation 6.webp"):
        assert_same(await read_image(FILES[name], 4, color_profile=True), PILLOW[name])
    if not is_webkit:
        is_drawn = inside.environment == "chromium-nogl"  # on a canvas, which rounds its colours
        with pytest.warns(PixliftWarning, match="rounds") if is_drawn else nullcontext():
            converted = await read_image(FILES["profile alpha.png"], 4, color_profile=True)
        assert_same(converted[..., 3], PILLOW["profile alpha.png"][..., 3])


@pytest.mark.one_backend
@pytest.mark.environments("desktop", "chromium-page")
async def test_color_profile_follows_a_pngs_other_chunks():
    rgb = noise((9, 9, 3)) // 2 + 64
    light = ((rgb / 255 + 0.055) / 1.055) ** 2.4
    linear, usual = (chunk(b"gAMA", gamma.to_bytes(4)) for gamma in (100_000, 45_455))
    swapped = struct.pack(">8I", 31270, 32900, 15000, 6000, 30000, 60000, 64000, 33000)
    from_p3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    for before, shown in (
        (linear, rgb / 255),
        (linear + chunk(b"cHRM", swapped), rgb[..., ::-1] / 255),
        (usual, light),
        (chunk(b"sRGB", b"\0") + linear, light),
        (chunk(b"cICP", bytes([12, 13, 0, 1])) + linear, light @ np.transpose(from_p3)),
        (chunk(b"iCCP", b"a\0\0" + zlib.compress(b"no profile")), light),
    ):
        expected = 255 * np.where(
            shown < 0.0031, 12.92 * shown.clip(0), 1.055 * abs(shown) ** (1 / 2.4) - 0.055
        )
        found = await read_image(png_of(rgb, 2, 8, before=before), color_profile=True)
        assert abs(found - expected).max() <= 1, before


@pytest.mark.one_backend
async def test_a_background_lies_under_transparency():
    rgba, under = PILLOW["orientation 6.png"], np.array([9, 250, 77])
    expected = np.rint(under + (rgba[..., :3] - under) * (rgba[..., 3:] / 255)).astype("u1")
    assert_same(await read_image(FILES["orientation 6.png"], background=under), expected)


@pytest.mark.one_backend
@pytest.mark.parametrize("length", [17_000, 40_000, 65_536])
async def test_a_png_that_is_longer_than_any_canvas_or_texture(length):
    rgba = noise((2, length, 4))
    for image in (rgba, rgba.swapaxes(0, 1).copy()):
        assert_same(await read_image(png_writer.encode(image), 4), image)
        assert_same(await read_image(png_of(image[..., :3], 2, 8)), image[..., :3])
        assert_same(await read_image(FILES["420.jpg"], 4), PILLOW["420.jpg"])


@pytest.mark.browser
@pytest.mark.environments("chromium-page", "chromium-webgl1-worker", "firefox-worker")
@pytest.mark.backends("webgl")
async def test_a_bitmap_that_is_wider_than_any_texture():
    rgba = noise((3, 17_000, 4))
    for image in (rgba, rgba.swapaxes(0, 1).copy()):
        bitmap = await js.createImageBitmap(
            as_file(png_writer.encode(image), "a"), premultiplyAlpha="none"
        )
        assert_same(await read_bitmap(bitmap), image)
        bitmap.close()


@ENGINES
@pytest.mark.one_backend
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
        (b"<html>", OSError, "it is an HTML page"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), OSError, "damaged"),
        (claiming(20_000)["PNG"], ValueError, "1 GiB"),
        (b"%PDF-1.7", OSError, "it is PDF"),
        (b"plain words", OSError, "not in a format"),
        (FILES["rgb.png"][:33] + FILES["rgb.png"][8:], OSError, "two headers"),
    ],
    ids=range(13),
)
async def test_a_bad_file_is_named_with_the_cause(content, error, cause):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "holiday.img")).write_bytes(content)
        file = path if inside.environment == "desktop" else as_file(content, path.name)
        with pytest.raises(error, match=f"holiday.img.*{cause}"):
            await read_image(file)


@pytest.mark.browser
async def test_a_url_that_fails_and_an_argument_that_is_no_file():
    with pytest.raises(OSError, match=r"missing\.png: HTTP status 404"):
        await read_image("missing.png")
    with pytest.raises(OSError, match="CORS"):
        await read_image(f"http://127.0.0.1:{js.location.port}/fixtures/rgb.png")
    with pytest.raises(TypeError, match="file is of type int"):
        await read_image(7)


@pytest.mark.browser
@pytest.mark.parametrize("name", ["createImageBitmap", "Blob"])
async def test_without_a_feature_that_it_needs(name):
    with replaced("globalThis", name), pytest.raises(RuntimeError, match=name):
        await read_image(FILES["rgb.png"])


@pytest.mark.parametrize("padding", [1, 6])
async def test_a_large_jpeg_with_a_profile_and_an_orientation(padding):
    """Only the start of a large file is read, unless its metadata is longer than that."""
    plain, expected = FILES["orientation 6.jpg"], PILLOW["orientation 6.jpg"]
    start = FILES["profile.png"].index(b"iCCP")
    profile = zlib.decompressobj().decompress(
        FILES["profile.png"][start + 4 :].split(b"\0\0", 1)[1]
    )
    segments = [(0xE2, b"ICC_PROFILE\0\1\1" + profile), *[(0xFE, bytes(60_000))] * padding]
    metadata = b"".join(
        struct.pack(">BBH", 255, kind, len(body) + 2) + body for kind, body in segments
    )
    content = plain[:2] + metadata + plain[2:] + bytes(300_000) + b"\xff\xd9"
    assert_same(await read_image(content, 4), expected)
    converted = await read_image(content, color_profile=True)  # which swaps red and blue
    assert np.abs(converted.astype(int) - expected[..., 2::-1]).max() <= 3
