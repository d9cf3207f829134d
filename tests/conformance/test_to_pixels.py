import itertools

import numpy as np
import pytest

from pixlift import draw, to_pixels
from tests.harness.js_tools import bytes_of, grow_heap, image_data, js, opaque, shown_on
from tests.harness.samples import assert_same, noise, over_white, with_alpha

pytestmark = pytest.mark.browser


def levels(values, dtype, **keywords):
    return bytes_of(to_pixels(np.array([values], dtype), **keywords))[0, :, 0].tolist()


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_channels_at_widths_around_the_vector_size(channels):
    for shape in ((1, 1), (1, 15), (1, 16), (1, 17), (3, 7), (400, 500)):
        image = noise((*shape, channels))
        expected = np.full((*shape, 4), 255, np.uint8)
        expected[..., : max(channels, 3)] = image
        assert_same(bytes_of(to_pixels(image)), expected)
        assert_same(bytes_of(to_pixels(image.astype("f4") / 255)), expected)
        assert_same(bytes_of(to_pixels(image[::-1, ::-1])), expected[::-1, ::-1])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", ">f4"])
def test_floats_are_clipped_and_round_halves_up(dtype):
    values = [-0.000005, 1.0005, np.nan, 0.5, np.inf, -np.inf, 0.25]
    assert levels(values, dtype) == [0, 255, 0, 128, 255, 0, 64]


def test_bools_integers_and_max_value():
    assert levels([False, True], bool) == [0, 255]
    assert levels([-300, 7, 300], "int16") == [0, 7, 255]
    assert levels([-(2**40), 7, 2**40], "int64") == [0, 7, 255]
    assert levels([0, 500, 1000, 65535], "uint16", max_value=1000) == [0, 128, 255, 255]
    assert levels([0, 1, 2], "uint8", max_value=2) == [0, 128, 255]
    assert levels([0.49, 0.5, 254.5, 99], "float32", max_value=255) == [0, 1, 255, 99]


def test_floats_that_are_plainly_bytes_are_refused_unless_white_is_named():
    with pytest.raises(ValueError, match="max_value=255"):
        levels([0, 80, 255], "float32")
    assert levels([0, 80, 255], "float32", max_value=1) == [0, 255, 255]


def test_a_source_lies_over_white():
    rgba = noise((3, 4, 4))
    assert_same(bytes_of(to_pixels(image_data(rgba))), with_alpha(over_white(rgba)))


def test_draw_resizes_the_canvas():
    canvas = js.OffscreenCanvas.new(300, 150)
    for shape in ((5, 9, 4), (5, 9, 4), (11, 2, 4)):
        rgba = opaque(noise(shape))
        draw(rgba[..., :3], canvas)
        assert_same(shown_on(canvas), rgba)


@pytest.mark.page
def test_draw_on_a_canvas_element():
    canvas, rgba = js.document.createElement("canvas"), opaque(noise((5, 9, 4)))
    draw(rgba, canvas)
    assert_same(shown_on(canvas), rgba)
    given_away = js.document.createElement("canvas")
    given_away.transferControlToOffscreen()
    with pytest.raises(ValueError, match="transferred"):
        draw(rgba, given_away)


@pytest.mark.backends("wasm")
@pytest.mark.environments(
    "chromium-page", "chromium-worker", "firefox-page", "firefox-worker", "webkit-page"
)
def test_the_pixels_outlive_the_array_and_the_growth_of_the_heap():
    image, canvas = opaque(noise((20, 30, 4))), js.OffscreenCanvas.new(30, 20)
    pixels, expected = to_pixels(image), image.copy()
    image[...] = 0
    grow_heap()
    canvas.getContext("2d").putImageData(pixels, 0, 0)
    assert_same(shown_on(canvas), expected)


def test_refusals_leave_the_canvas_alone():
    canvas = js.OffscreenCanvas.new(3, 2)
    for image, keywords, message in (
        (noise((4, 4, 2)), {}, "1, 3 or 4 channels"),
        (noise((1, 4, 4, 3)), {}, "pass one image"),
        (noise((4, 4)), {"max_value": 0}, "max_value"),
    ):
        with pytest.raises(ValueError, match=message):
            draw(image, canvas, **keywords)
    canvas.getContext("bitmaprenderer")
    with pytest.raises(ValueError, match="not 2D"):
        draw(noise((4, 4)), canvas)
    assert (canvas.height, canvas.width) == (2, 3)
    with pytest.raises(TypeError, match="canvas is of type str"):
        draw(noise((4, 4)), "#canvas")


@pytest.mark.backends("numpy", "wasm")
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64", "int64"])
def test_views_that_are_flipped_transposed_or_channels_first(dtype):
    shapes = itertools.product([(1, 9), (7, 3), (21, 38), (270, 9)], (1, 3, 4))
    layouts = itertools.product(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    )
    for (size, channels), (axes, steps) in itertools.product(shapes, layouts):
        image, flips = noise((*size, channels)), tuple(slice(None, None, step) for step in steps)
        stored = np.ascontiguousarray(image[flips].transpose(axes), dtype)
        view = stored.transpose(np.argsort(axes))[flips]
        expected = np.full((*size, 4), 255, np.uint8)
        expected[..., : max(channels, 3)] = image
        assert_same(bytes_of(to_pixels(view, max_value=255)), expected)


@pytest.mark.backends("numpy", "wasm")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("white", [1, 255, 0.3, 1e-30, 1e30])
def test_floats_on_either_side_of_each_half(dtype, white):
    halves = ((np.arange(256) + 0.5) * white / 255).astype(dtype)[:, None]
    shares = [0, *(sign * 2.0**-bits for bits in (52, 30, 24, 23, 22, 20, 16) for sign in (1, -1))]
    # Each is alone among values that are far from any half.
    values = np.zeros((256, len(shares), 17), dtype)
    values[..., 5] = halves * (1 + np.array(shares))
    expected = np.floor((values.astype(float) * 255 / white).clip(0, 255) + 0.5).astype(np.uint8)
    found = bytes_of(to_pixels(values.reshape(256, -1), max_value=white))
    assert_same(found[..., 0], expected.reshape(256, -1))
