from contextlib import closing

import numpy as np
import pytest

from pixlift import draw, from_pixels, snapshot
from tests.harness.js_tools import js, loaded_img, opaque, painted, replaced, shown_on
from tests.harness.samples import assert_same, noise, over_white, with_alpha
from tests.harness.sources import each_source
from tests.harness.video_tools import colour_space, noisy_frame

pytestmark = [
    pytest.mark.browser,
    pytest.mark.backends("wasm"),
    pytest.mark.environments("chromium-page", "firefox-worker", "webkit-page", "webkit-worker"),
]


def drawn(source, **options):
    canvas = js.OffscreenCanvas.new(3, 3)
    draw(source, canvas, **options)
    return shown_on(canvas)


@pytest.mark.backends("numpy", "wasm")
async def test_each_source_is_drawn_over_white():
    for source, rgba in await each_source():
        assert_same(drawn(source), with_alpha(over_white(rgba)))
        assert_same(drawn(source, max_value=85)[..., :3], np.minimum(over_white(rgba), 85) * 3)


@pytest.mark.environments("chromium-page")
async def test_planes_of_several_strips_keep_their_chroma_in_step():
    # A strip is then an odd number of rows.
    frame, _ = noisy_frame("I420", 250, 4040, colour_space("bt709"))
    with closing(frame):
        taken = await snapshot(frame)
    assert_same(drawn(taken), with_alpha(np.asarray(taken)))


async def test_what_the_browser_can_draw_is_not_read():
    rgba, canvas = opaque(noise((6, 9, 4))), js.OffscreenCanvas.new(9, 6)
    context = canvas.getContext("2d")
    context.globalAlpha = 0.5
    context.translate(2, 2)
    with (
        closing(await js.createImageBitmap(painted(rgba))) as bitmap,
        replaced("OffscreenCanvasRenderingContext2D.prototype", "getImageData"),
    ):
        draw(bitmap, canvas)
    assert_same(shown_on(canvas), rgba)
    assert (context.globalAlpha, context.getTransform().e) == (0.5, 2)


def test_a_translucent_canvas_lies_over_white_even_on_itself():
    rgba = noise((6, 9, 4))
    expected = with_alpha(over_white(rgba)).astype(int)
    source, other = painted(rgba), painted(opaque(noise((6, 9, 4), seed=1)))
    for canvas in (other, source):
        draw(source, canvas)
        assert abs(shown_on(canvas) - expected).max() <= 1


async def test_a_video_frame_is_drawn_as_it_is_read():
    with closing(noisy_frame()[0]) as frame:
        assert_same(drawn(frame), with_alpha(from_pixels(frame)))
    with pytest.raises(ValueError, match="closed"):
        drawn(frame)


@pytest.mark.page
async def test_an_img_is_drawn_at_its_own_size():
    rgba = opaque(noise((6, 9, 4)))
    img = await loaded_img(rgba)
    img.width = 50
    assert_same(drawn(img), rgba)
