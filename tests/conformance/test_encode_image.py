import asyncio
import itertools
import struct
import zlib

import numpy as np
import pytest

from pixlift import encode_image, read_image
from tests.harness import inside
from tests.harness.js_tools import image_data, painted
from tests.harness.parity import ENGINES
from tests.harness.samples import assert_same, noise, over_white, raw_source, with_alpha
from tests.harness.sources import each_source, is_raw

pytestmark = [pytest.mark.one_backend, ENGINES]

RAMP = np.dstack([*np.mgrid[20:116:3, 40:232:4], np.full((32, 48), 90)]).astype(np.uint8)


def error_of(found, expected):
    assert found.shape == expected.shape
    return abs(found.astype(int) - expected).mean()


async def test_a_png_comes_back_with_the_same_bytes():
    for dtype, channels in itertools.product(("uint8", "uint16"), (1, 3, 4)):
        image = noise((13, 17, channels), dtype)
        for view in (image, image[::-1, ::-2], image.swapaxes(0, 1), image[:1, :1]):
            file = await encode_image(view)
            assert type(file) is bytes
            assert_same(await read_image(file, channels, dtype=dtype), view)
    grey = noise((5, 7), "uint16")
    assert_same(
        (await read_image(await encode_image(grey.astype(">u2")), 1, dtype="u2"))[..., 0], grey
    )


async def test_a_png_of_several_strips_is_one_sound_stream():
    image = np.tile(noise((700, 5, 4)), (1, 160, 1))
    file = await encode_image(image)
    assert_same(await read_image(file, 4), image)
    start, kinds = 8, []
    while start < len(file):
        (length,) = struct.unpack_from(">I", file, start)
        chunk, start = file[start + 4 : start + 8 + length], start + 12 + length
        assert zlib.crc32(chunk).to_bytes(4) == file[start - 4 : start]
        kinds.append(chunk[:4])
    assert kinds == [b"IHDR", b"IDAT", b"IEND"]


async def test_other_dtypes_have_the_white_of_to_pixels():
    for channels in (1, 3, 4):
        image = noise((4, 19, channels))
        for given, max_value in (
            (image / 255, None),
            (image.astype("f4"), 255),
            (image.astype("i8"), None),
            (image.astype("u2") * 4, 1020),
        ):
            file = await encode_image(given, max_value=max_value)
            assert_same(await read_image(file, channels), image)
    assert (await read_image(await encode_image([[False, True]]), 1)).ravel().tolist() == [0, 255]
    for image, format in (([[300]], "png"), (np.uint16([[300]]), "jpeg"), ([[80.0]], "png")):
        with pytest.raises(ValueError, match="max_value"):
            await encode_image(image, format)


@pytest.mark.browser
async def test_raw_data_keeps_its_alpha_and_any_other_source_lies_over_white():
    for source, rgba in await each_source():
        file = await encode_image(source)
        expected = rgba if is_raw(source) else with_alpha(over_white(rgba))
        assert_same(await read_image(file, 4), expected)
        assert file[25] == (6 if is_raw(source) else 2)  # the colour type


@pytest.mark.environments(
    "desktop", "chromium-page", "firefox-worker", "webkit-page", "webkit-worker"
)
@pytest.mark.parametrize("format", ["jpeg", "webp"])
async def test_lossy_files(format):
    in_browser = inside.environment != "desktop"
    probe = in_browser and await painted(noise((1, 1, 4))).convertToBlob(type=f"image/{format}")
    if format == "webp" and probe and probe.type == "image/png":  # as in WebKit
        with pytest.raises(RuntimeError, match="cannot write format='webp'"):
            await encode_image(RAMP, format)
        return
    file = await encode_image(RAMP, format)
    assert file[:2] == b"\xff\xd8" if format == "jpeg" else file[8:12] == b"WEBP"
    assert error_of(await read_image(file), RAMP) < 2
    grey = await read_image(await encode_image(RAMP[..., 1], format))
    assert error_of(grey, RAMP[..., [1, 1, 1]]) < 2
    sizes = [len(await encode_image(noise((32, 48, 3)), format, quality=q)) for q in (1, 50, 99)]
    assert sizes == sorted(set(sizes))
    rgba = np.dstack([RAMP, np.repeat([np.uint8([0] * 16 + [128] * 16 + [255] * 16)], 32, 0)])
    for image in (rgba, image_data(rgba) if in_browser else raw_source(rgba)):
        found = await read_image(await encode_image(image, format, quality=98), 4)
        if format == "jpeg":
            assert error_of(found[..., :3], 255 - (255 - RAMP) * (rgba[..., 3:] / 255)) < 2
        else:
            assert_same(found[..., 3], rgba[..., 3])
            assert error_of(found[:, 16:, :3], RAMP[:, 16:]) < 3


async def test_encodings_at_once_do_not_mix():
    images = [RAMP, 255 - RAMP, RAMP[::-1]]
    files = await asyncio.gather(*(encode_image(image, "jpeg") for image in images))
    for file, image in zip(files, images, strict=True):
        assert error_of(await read_image(file), image) < 2


async def test_refusals_say_why():
    for image, options, message in (
        (RAMP, {"format": "jpg"}, "format is 'jpg'"),
        (RAMP, {"quality": 90}, "quality cannot go with format='png'"),
        (RAMP, {"format": "jpeg", "quality": 0}, "quality is 0"),
        (RAMP[..., :2], {}, "1, 3 or 4 channels"),
        (noise((1, 16384)), {"format": "webp"}, "16383 at most"),
    ):
        with pytest.raises(ValueError, match=message):
            await encode_image(image, **options)
