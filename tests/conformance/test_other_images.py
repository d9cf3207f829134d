"""`read_image` of the formats beside PNG, JPEG and WebP, and its limits for every format."""

from unittest import mock

import pytest

from pixlift import read_image
from tests.harness import hostile_images, inside
from tests.harness.hostile_images import FILES, bitmap, bmp
from tests.harness.js_tools import replaced
from tests.harness.samples import assert_same, over_white, stored_cases

pytestmark = pytest.mark.one_backend

MOST_ERROR = 20
PILLOW = {case["name"]: rgba for case, rgba in stored_cases("other_images")}


def assert_as_libheif(found, expected):
    """Its build for browsers leaves out HEVC's smoothing filters."""
    if inside.environment == "desktop":
        assert_same(found, expected)
    assert found.shape == expected.shape
    errors = abs(found.astype(int) - expected)
    assert (errors.max() <= MOST_ERROR, errors.mean() < 1) == (True, True), errors.max()


async def test_heic_is_upright_and_as_pillow_heif_reads_it():
    assert (await read_image(FILES["photo.heic"])).shape == (96, 128, 3)
    assert PILLOW["orientation 6.heic"].shape == (91, 67, 4)
    for name in [name for name in PILLOW if name.endswith(".heic")]:
        assert_as_libheif(await read_image(FILES[name]), over_white(PILLOW[name]))
    assert_as_libheif(await read_image(FILES["alpha.heic"], 4), PILLOW["alpha.heic"])
    converted = await read_image(FILES["profile.heic"], color_profile=True)
    assert abs(converted.astype(int) - PILLOW["profile.heic"][..., 2::-1]).max() <= MOST_ERROR


async def test_a_damaged_heic_is_refused_and_the_next_is_read():
    whole = FILES["photo.heic"]
    for content, cause in (
        (whole[:-40], "truncated"),
        (whole.replace(b"hvcC", b"junk"), "a damaged HEIC"),
        (whole[:-150] + bytes(150), "a damaged HEIC"),
    ):
        with pytest.raises(OSError, match=cause):
            await read_image(content)
    assert_as_libheif(await read_image(whole, 4), PILLOW["photo.heic"])


@pytest.mark.browser
async def test_in_a_site_without_libheif_the_error_names_the_flag():
    with (
        mock.patch("pixlift.host.browser.site.url_of", return_value=None),
        pytest.raises(OSError, match=r"it is HEIC.*--heic"),
    ):
        await read_image(FILES["photo.heic"])


async def test_gif_bmp_ico_and_avif_are_as_pillow_reads_them():
    for name in [name for name in PILLOW if not name.endswith(".heic")]:
        error = abs(await read_image(FILES[name]) - over_white(PILLOW[name]).astype(int)).max()
        # Each decoder of AVIF has its own colours, and may take a sequence's first frame or its still.
        assert error <= {"photo.avif": 3, "animated.avif": 20}.get(name, 0), name


def without_decoders():
    if inside.environment == "desktop":
        return mock.patch(
            "pixlift.host.desktop.image_files.PillowFile._upright", side_effect=AssertionError
        )
    return mock.patch(
        "pixlift.host.browser.image_files.BrowserFile._upright", side_effect=AssertionError
    )


async def test_a_file_that_asks_too_much_reaches_no_decoder():
    others = (b"\xff\x0a", b"8BPS", b"\0\0\2\0", b"P6 22000 22000 255 ")
    with without_decoders():
        for files, error, cause in (
            (hostile_images.too_large().values(), ValueError, "1 GiB"),
            (hostile_images.claiming(16_000).values(), OSError, "truncated"),
            (hostile_images.with_many_scans(), ValueError, "100 scans"),
            ([bmp(bitmap(1, 1, 0, 5))], OSError, "another format"),
            ([start + bytes(99) for start in others], OSError, "expected one of PNG, JPEG"),
        ):
            for content in files:
                with pytest.raises(error, match=cause):
                    await read_image(content)


@pytest.mark.page
async def test_an_svg_that_is_too_large_is_not_drawn():
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="230in" height="22000"/>'
    with (
        replaced("OffscreenCanvasRenderingContext2D.prototype", "drawImage"),
        pytest.raises(ValueError, match="1 GiB"),
    ):
        await read_image(svg)
