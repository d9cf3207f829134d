"""A model and a visitor get a picture as it looks. Each op's own file has more of its sources."""

import re
from contextlib import ExitStack, closing

import numpy as np
import pytest

import pixlift
from pixlift import Preprocessor
from pixlift.formats.images import png_writer
from tests.harness import inside
from tests.harness.js_tools import bytes_of, image_data, js, loaded_img, painted, shown_on
from tests.harness.samples import assert_same, noise, over_white, raw_source
from tests.harness.video_tools import frame_of, noisy_frame

HEIGHT, WIDTH = 18, 38
AS_BYTES = {"dtype": np.uint8, "layout": "NHWC"}
UNSCALED = {"do_resize": False, "do_rescale": False, "do_normalize": False}
TIMM = {"input_size": [3, HEIGHT, WIDTH], "crop_pct": 1, "mean": 0, "std": 1 / 255}


def cut_out():
    """Some rows are opaque, some are erased, and some have every alpha."""
    rgba = noise((HEIGHT, WIDTH, 4))
    rgba[:4, :, 3], rgba[4:8, :, 3], rgba[-3:, :, 3] = 255, 0, 255
    return rgba


def sampled(image):
    """What the ops that take raw data as numbers make of it, when they are to change nothing."""
    size = HEIGHT, WIDTH
    return {
        "resize": pixlift.resize(image, size),
        "crop_and_resize": pixlift.crop_and_resize(image, [[0, 0, 1, 1]], None, size, "nearest")[0],
        "warp": pixlift.warp(image, np.eye(3), size),
    }


def prepared(image):
    configs = (UNSCALED | {"image_processor_type": "ViT"}, {"pretrained_cfg": TIMM})
    vit, timm = (
        Preprocessor.from_config(one)(image).batch[0].transpose(1, 2, 0) for one in configs
    )
    return {
        "Preprocessor": Preprocessor(None, **AS_BYTES)(image).batch[0],
        "many": Preprocessor(None, **AS_BYTES).many([image]).batch[0],
        "transformers": vit,
        "timm": timm.round(),
    }


async def shown(source):
    """What every other op makes of it."""
    found = prepared(source) | {
        "blur": pixlift.blur(source, 0),
        "blend": pixlift.blend(source, 0, [[True]]),
        "snapshot": np.asarray(await pixlift.snapshot(source)),
        "encode_image": await pixlift.read_image(await pixlift.encode_image(source)),
    }
    if inside.environment == "desktop":
        return found | {"draw": pixlift.from_pixels(pixlift.testing.Canvas(source))}
    pixlift.draw(source, canvas := js.OffscreenCanvas.new(1, 1))
    screens = {"draw": shown_on(canvas), "to_pixels": bytes_of(pixlift.to_pixels(source))}
    assert all(rgba[..., 3].min() == 255 for rgba in screens.values())
    return found | {name: rgba[..., :3] for name, rgba in screens.items()}


def assert_all_are(results, expected, levels=0):
    errors = {op: abs(found - expected.astype(int)).max() for op, found in results.items()}
    assert {op: error for op, error in errors.items() if error > levels} == {}


async def test_raw_data_is_numbers_to_three_ops_and_a_picture_to_the_rest():
    rgba = cut_out()
    for source in [
        raw_source(rgba),
        *([] if inside.environment == "desktop" else [image_data(rgba)]),
    ]:
        assert_all_are(sampled(source), rgba[..., :3])
        assert_all_are(await shown(source), over_white(rgba))
        taken = await pixlift.snapshot(source)
        assert_all_are(sampled(taken) | await shown(taken), over_white(rgba))
        for either in (source, taken):
            assert_same(pixlift.from_pixels(either, 4), rgba)
            assert_same(pixlift.from_pixels(either), rgba[..., :3])
            stored = Preprocessor(None, background=None, **AS_BYTES)(either).batch[0]
            assert_same(stored, rgba[..., :3])
    assert_all_are(sampled(rgba), rgba)
    assert_all_are(prepared(rgba), over_white(rgba))
    assert_all_are(prepared(rgba.astype(np.float32)), over_white(rgba), 0.5)


async def test_what_a_browser_can_draw_lies_over_white():
    rgba = cut_out()
    with ExitStack() as stack:
        if inside.environment == "desktop":
            sources = [pixlift.testing.Canvas(rgba)]
        else:
            pixlift.draw(rgba, canvas := js.OffscreenCanvas.new(1, 1))  # which is not on the GPU
            bitmap = stack.enter_context(closing(await js.createImageBitmap(canvas)))
            sources = [painted(rgba), canvas, bitmap]
        if "page" in inside.environment:
            sources.append(await loaded_img(rgba))
        for source in sources:  # a canvas rounds the colours of translucent pixels
            assert_all_are(sampled(source) | await shown(source), over_white(rgba), 2)


@pytest.mark.browser
async def test_a_video_frame_shows_nothing_of_what_its_alpha_erases():
    rgba = cut_out()
    with closing(frame_of(rgba, "RGBA", HEIGHT, WIDTH)) as frame:
        erased = {op: found[4:8] for op, found in (sampled(frame) | await shown(frame)).items()}
        assert_all_are(erased, np.uint8(255))
    frame, yuva = noisy_frame("I420A", HEIGHT, WIDTH)
    with closing(frame):
        taken = await pixlift.snapshot(frame)
        expected = over_white(np.dstack([pixlift.from_pixels(taken), yuva[..., 3]]))
        assert_all_are(sampled(taken) | await shown(taken), expected)
        if "firefox" in inside.environment:
            for op in (sampled, lambda source: pixlift.draw(source, painted(rgba))):
                with pytest.raises(ValueError, match=r"I420A, whose alpha.*snapshot"):
                    op(frame)
            return
        is_faint = yuva[..., 3] < 9  # where the browser's own colours make little difference
        faint = {op: found[is_faint] for op, found in (sampled(frame) | await shown(frame)).items()}
        assert_all_are(faint, expected[is_faint], 9)


@pytest.mark.backends("numpy", "wasm")
async def test_strokes_on_a_clear_canvas_reach_a_model_on_white():
    rgba = np.zeros((300, 700, 4), np.uint8)  # of several strips, some of which are opaque
    rgba[:150, :, 3] = rgba[200:260, 300:333, 3] = 255
    canvas = pixlift.testing.Canvas(rgba) if inside.environment == "desktop" else painted(rgba)
    for order, method in (("RGB", "lanczos"), ("L", "bilinear")):
        prepare = Preprocessor((28, 28), channel_order=order, method=method)
        expected = prepare(over_white(rgba)).batch
        assert (expected.min(), expected.max()) == (0, 1)
        for image in (canvas, rgba, await pixlift.read_image(png_writer.encode(rgba))):
            assert_same(prepare(image).batch, expected)
    assert_same(pixlift.resize(canvas, (28, 28)), pixlift.resize(over_white(rgba), (28, 28)))


@pytest.mark.one_backend
def test_alpha_in_fractions_is_refused():
    rgba = np.ones((4, 4, 4), np.float32)
    for prepare, image in (
        (Preprocessor(None, scale=1), rgba),
        (Preprocessor(None), rgba * (9, 9, 9, 1)),
    ):
        with pytest.raises(ValueError, match=re.escape("alpha reaches only 1,")):
            prepare(image.astype(np.float32))
