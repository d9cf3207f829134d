"""pixlift.testing.Canvas."""

import asyncio

import numpy as np
import pytest
from PIL import Image

import pixlift
from pixlift.testing import Canvas
from tests.harness.samples import assert_same, noise, raw_source, with_alpha

pytestmark = pytest.mark.filterwarnings("error")

RGB = noise((6, 9, 3))


def test_it_holds_a_copy_of_the_last_image_as_it_would_be_shown():
    canvas, image = Canvas(), RGB.copy()
    assert (canvas.pixels, canvas.annotations) == (None, [])
    assert_same(pixlift.from_pixels(canvas, 4), np.zeros((150, 300, 4), np.uint8))
    pixlift.draw(image, canvas)
    image[...] = 0
    assert_same(canvas.pixels, RGB)
    assert (canvas.height, canvas.width) == (6, 9)
    pixlift.draw([[0.0, 0.2, 1.5, np.nan]], canvas)
    assert canvas.pixels.tolist() == [[[level] * 3 for level in (0, 51, 255, 0)]]
    pixlift.draw(RGB * 2.0, canvas, max_value=510)
    assert_same(canvas.pixels, RGB)
    with pytest.raises(ValueError, match="max_value"):
        pixlift.draw(RGB * 1.0, canvas)


def test_a_failed_draw_changes_nothing():
    canvas = Canvas(RGB)
    with pytest.raises(ValueError, match="of a batch, pass one image"):
        pixlift.draw(RGB[None], canvas)
    assert_same(canvas.pixels, RGB)


def test_it_is_a_source_for_every_op():
    canvas = Canvas(Image.fromarray(RGB))
    assert_same(pixlift.from_pixels(canvas, 4), with_alpha(RGB))
    assert_same(asyncio.run(pixlift.from_pixels_async(canvas)), RGB)
    expected = np.array(Image.fromarray(RGB).resize((4, 3), Image.BILINEAR))
    assert_same(pixlift.resize(canvas, (3, 4)), expected)
    prepare = pixlift.Preprocessor((3, 4), layout="NHWC", dtype=np.uint8)
    assert_same(prepare.many([canvas, canvas]).batch, np.stack([expected] * 2))
    assert_same(pixlift.blend(canvas, 0, np.ones((6, 9))), RGB)
    assert_same(asyncio.run(pixlift.read_image(asyncio.run(pixlift.encode_image(canvas)))), RGB)
    taken = asyncio.run(pixlift.snapshot(canvas))
    pixlift.draw(255 - RGB, canvas)
    assert_same(np.asarray(taken), RGB)


def test_transparency_is_as_on_a_canvas():
    rgba = np.uint8([[(200, 100, 50, 0), (200, 100, 50, 51)]])
    canvas, shown = Canvas(rgba), np.uint8([[(255, 255, 255), (244, 224, 214)]])
    assert pixlift.from_pixels(canvas, 4).tolist() == [[[0, 0, 0, 0], [200, 100, 50, 51]]]
    assert_same(canvas.pixels, shown)
    pixlift.draw(canvas, canvas)
    for drawn in (canvas, Canvas(raw_source(rgba))):
        assert_same(pixlift.from_pixels(drawn, 4), with_alpha(shown))


def test_annotations_are_painted_and_kept_until_the_next_draw():
    canvas, mask = Canvas(RGB), np.eye(2, dtype=bool)
    pixlift.annotate(canvas, boxes=[[1, 2, 3, 4]], labels=["cup"], classes=[2.0])
    pixlift.annotate(canvas, mask=mask)
    mask[...] = False
    with pytest.raises(ValueError, match="labels has too many items"):
        pixlift.annotate(canvas, boxes=[[1, 2, 3, 4]], labels=["a", "b"])
    first, second = canvas.annotations
    assert (first.boxes.tolist(), first.labels, first.classes) == ([[1, 2, 3, 4]], ["cup"], [2])
    assert (second.boxes, second.mask.tolist()) == (None, [[True, False], [False, True]])
    assert (canvas.pixels != RGB).any()
    assert_same(pixlift.from_pixels(canvas), canvas.pixels)
    pixlift.annotate(canvas, pixlift.Detections([[1, 1, 5, 5]], [0.5], labels=["cat"]))
    assert (canvas.annotations[2].labels, canvas.annotations[2].scores) == (["cat"], [0.5])
    pixlift.draw(RGB, canvas)
    assert canvas.annotations == []


def test_setting_a_side_clears_it():
    canvas = Canvas(RGB)
    canvas.width = 2
    assert canvas.pixels is None
    assert_same(pixlift.from_pixels(canvas), np.zeros((6, 2, 3), np.uint8))
    canvas.height = 0
    with pytest.raises(ValueError, match="canvas has no pixels"):
        pixlift.annotate(canvas, points=[[1, 1]])


def test_what_is_passed_in_its_place_gets_an_error_that_names_it():
    for call in (
        lambda: pixlift.draw(RGB, None),
        lambda: pixlift.annotate(RGB),
        lambda: pixlift.from_pixels(RGB),
        lambda: asyncio.run(pixlift.from_pixels_async(RGB)),
        lambda: asyncio.run(pixlift.snapshot(Image.fromarray(RGB))),
    ):
        with pytest.raises(
            TypeError, match=r"is a pixlift\.testing\.Canvas|pixlift\.Frame\(array\)"
        ):
            call()
