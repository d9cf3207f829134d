"""A canvas that is too large, lost or noisy never changes pixels without a word."""

from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

import pixlift
from pixlift import PixliftWarning, from_pixels, from_pixels_async, read_image
from pixlift.formats.images.png_writer import encode
from pixlift.host.browser import canvas as canvases
from tests.harness import inside
from tests.harness.js_tools import (
    evaluate,
    image_data,
    js,
    js_bytes,
    loaded_img,
    opaque,
    painted,
    replaced,
    shown_on,
)
from tests.harness.samples import assert_same, noise, on_numpy

pytestmark = [pytest.mark.browser, pytest.mark.backends("wasm")]

SMALL = opaque(noise((5, 7, 4)))
CONTEXT = "OffscreenCanvasRenderingContext2D.prototype"


@contextmanager
def dead_when(condition):
    """A context for which the JavaScript `condition` holds reads as zeros, as a real one does."""
    canvases._can_hold.cache_clear()
    dead = f"function (x, y, w, h) {{ return ({condition}) ? new ImageData(w, h) : original.call(this, x, y, w, h); }}"
    with replaced(CONTEXT, "getImageData", dead):
        yield
    canvases._can_hold.cache_clear()


@pytest.mark.backends("numpy", "wasm", "webgl")
@pytest.mark.may_decline
@pytest.mark.parametrize("shape", [(2, 4097), (8200, 3), (3, 30_000)])
async def test_a_long_source_is_read_in_tiles_and_spoils_no_later_read(shape):
    rgba = opaque(noise((*shape, 4)))
    bitmap = await js.createImageBitmap(image_data(rgba))
    assert_same(from_pixels(bitmap, 4), rgba)
    assert_same(await from_pixels_async(bitmap), rgba[..., :3])
    assert_same(pixlift.resize(bitmap, (2, 9)), on_numpy(pixlift.resize, rgba[..., :3], (2, 9)))
    assert_same(from_pixels(painted(SMALL), 4), SMALL)
    bitmap.close()


@pytest.mark.page
async def test_a_long_img():
    rgba, img = opaque(noise((2, 20_000, 4))), js.Image.new()
    data = js_bytes(np.frombuffer(encode(rgba), np.uint8))
    evaluate("(img, data) => { img.src = URL.createObjectURL(new Blob([data])); }", img, data)
    assert_same(await from_pixels_async(img, 4), rgba)


@pytest.mark.usually_in("chromium-page")
@pytest.mark.environments("chromium-page", "webkit-worker")
async def test_a_photo_where_a_canvas_is_capped_at_4096_squared():
    rgba = opaque(noise((41, 43, 4))).repeat(100, 0).repeat(100, 1)
    bitmap = await js.createImageBitmap(pixlift.to_pixels(rgba))
    target = js.OffscreenCanvas.new(1, 1)
    with (
        dead_when("this.canvas.width * this.canvas.height > 4096 ** 2"),
        replaced("globalThis", "VideoFrame"),
    ):
        assert_same(from_pixels(bitmap, 4), rgba)
        assert_same(await from_pixels_async(bitmap, 4), rgba)
        with pytest.raises(ValueError, match="image is 4100×4300, which is larger than a canvas"):
            pixlift.draw(rgba, target)
        with pytest.raises(ValueError, match="source is 4100×4300, which is larger than a canvas"):
            from_pixels(js.OffscreenCanvas.new(4300, 4100))
    assert target.width == 1
    bitmap.close()


def test_drawing_what_is_very_wide_works_or_says_why_not():
    rgba, target = opaque(noise((2, 70_000, 4))), js.OffscreenCanvas.new(1, 1)
    if "webkit" in inside.environment:
        pixlift.draw(rgba, target)
        assert_same(shown_on(target), rgba)
        return
    with pytest.raises(ValueError, match="larger than a canvas"):
        pixlift.draw(rgba, target)


def test_a_lost_scratch_canvas_is_replaced_and_if_none_works_that_is_an_error():
    source = painted(SMALL)
    from_pixels(source)
    canvases._scratch.isLost = True
    with dead_when("this.isLost"):
        assert_same(from_pixels(source, 4), SMALL)
    with dead_when("true"), pytest.raises(MemoryError, match="no working canvas"):
        from_pixels(source)
    assert_same(from_pixels(source, 4), SMALL)


async def test_noise_is_announced_once_and_does_not_reach_a_png():
    source, flipping = (
        painted(SMALL),
        (
            "function (...area) { const found = original.apply(this, area); "
            "found.data[found.data.length - 2] ^= 1; return found; }"
        ),
    )
    assert pixlift.diagnostics()["canvas_noise"] is False
    with replaced(CONTEXT, "getImageData", flipping), replaced("globalThis", "VideoFrame"):
        assert pixlift.diagnostics()["canvas_noise"] is True
        assert_same(await read_image(encode(SMALL), 4), SMALL)
        with pytest.warns(PixliftWarning, match="adds noise"):
            from_pixels(source)
        assert np.count_nonzero(from_pixels(source, 4) != SMALL) == 1
    assert pixlift.diagnostics()["canvas_noise"] is False


@pytest.mark.environments("chromium-page")  # the others have no such ImageData on Linux
def test_an_image_data_in_another_colour_space_is_converted():
    stored = opaque(noise((5, 7, 4)) // 2 + 64)
    pixels = js.ImageData.new(image_data(stored).data, 7, 5, colorSpace="display-p3")
    from_p3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    light = (((stored[..., :3] / 255 + 0.055) / 1.055) ** 2.4 @ np.transpose(from_p3)).clip(0)
    expected = 255 * np.where(light < 0.0031, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    for found in (from_pixels(pixels), pixlift.resize(pixels, (5, 7))):
        assert abs(found - expected).max() <= 2


@pytest.mark.page
async def test_an_img_with_a_srcset_is_smaller_than_its_file():
    rgba = opaque(noise((6, 8, 4)))
    img = await loaded_img(rgba)
    evaluate("(img) => { img.srcset = `${img.src} 2x`; img.removeAttribute('src'); }", img)
    await img.decode()
    assert from_pixels(img).shape == (3, 4, 3)
    assert_same(await read_image(img.currentSrc, 4), rgba)


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-page", "webkit-worker")
def test_where_an_offscreen_canvas_has_no_webgl_a_page_uses_an_element():
    only_2d = "function (kind, options) { return kind === '2d' ? original.call(this, kind, options) : null; }"
    with replaced("OffscreenCanvas.prototype", "getContext", only_2d), ExitStack() as stack:
        if "worker" in inside.environment:
            stack.enter_context(pytest.raises(RuntimeError, match="no WebGL context"))
        with pixlift.webgl.Context() as context, context.upload(SMALL) as texture:
            assert_same(texture.read(), SMALL)
