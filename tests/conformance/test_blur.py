import random

import numpy as np
import pytest

from pixlift import Preprocessor, blur
from tests.harness.parity import (
    ENGINES,
    ONE_BROWSER,
    WASM_PLACES,
    any_array,
    any_size,
    assert_as_on_numpy,
)
from tests.harness.samples import assert_same, digest, noise, over_white, stored_cases
from tests.harness.sources import each_source

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]


def test_equals_pillow_byte_for_byte():
    for case, expected in stored_cases("blurs"):
        image = noise(case["shape"])
        assert (digest(blur(image, case["sigma"], boxes=case["boxes"])) == expected).all(), case
        assert_same(image, noise(case["shape"]))


def test_white_stays_white_at_any_sigma():
    white = np.full((3, 19), 255, np.uint8)
    for sigma in np.geomspace(1e-30, 1e3, 8).tolist() + np.geomspace(0.1, 2**21 - 1, 60).tolist():
        assert_same(blur(white, sigma), white)


def test_no_boxes_or_boxes_far_outside_give_a_copy():
    image = noise((5, 6, 3))
    for boxes in ([], np.empty((0, 4)), [[1e30, 0, 3e38, 5], [-3e38, -3e38, 0, 0]]):
        assert_same(result := blur(image, 2, boxes=boxes), image)
        assert not np.shares_memory(result, image)
    assert_same(blur(image, 2, boxes=[[-3e38, -3e38, 3e38, 3e38]]), blur(image, 2))


def test_floats_are_blurred_as_bytes_are_but_for_rounding():
    image = noise((23, 35, 2))
    for sigma in (0, 0.7, 3, 40):
        found = blur(image.astype("f4"), sigma)
        assert found.dtype == np.float32
        assert abs(found - blur(image, sigma)).max() <= 3  # half a level in each of six passes
    soft = blur(np.pad(np.ones((20, 20), "f4"), 20), 2)
    assert (soft.min(), soft.max(), soft[30, 30], soft[-1, -1]) == (0, 1, 1, 0)
    assert soft.sum() == pytest.approx(400)


@ENGINES
@pytest.mark.backends("wasm")
async def test_a_source_is_blurred_as_it_looks_and_stays_as_it_was():
    for source, rgba in await each_source():
        for boxes in (None, [[3, 2, 30, 15]], [[0, 0, 20, 12], [9, 5, 38, 18]], []):
            assert_same(blur(source, 2, boxes=boxes), blur(over_white(rgba), 2, boxes=boxes))


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_images_equal_the_numpy_backend():
    chance = random.Random(0)
    for number in range(120):
        size = any_size(chance) if number else (150, 270)
        image = any_array(chance, (*size, chance.randint(1, 5)))
        sigma = chance.choice([0.5, 2, 12, 200, 3000, 2**21]) * chance.random()
        assert_as_on_numpy(blur, image, sigma, boxes=chance.choice([None, [[1, 2, 20, 30]]]))


def test_refusals_say_why():
    image = noise((4, 4))
    for arguments, boxes, message in (
        ((image, -1), None, "sigma is -1"),
        ((image, 1), [[3, 0, 1, 2]], r"boxes\[0\] is"),
        ((np.full((2, 2), np.nan, "f4"), 1), None, "NaN or infinity"),
    ):
        with pytest.raises(ValueError, match=message):
            blur(*arguments, boxes=boxes)


@pytest.mark.one_backend
def test_boxes_that_are_fractions_are_refused_wherever_pixels_are_expected():
    image, face = noise((20, 30, 3)), [0.1, 0.1, 0.6, 0.7]
    prepare = Preprocessor((8, 8))
    for call in (
        lambda boxes: blur(image, 3, boxes=boxes),
        lambda boxes: prepare(image, boxes),
        lambda boxes: prepare(image, quads=np.array(boxes)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]),
        lambda boxes: prepare(image).boxes_to_source(boxes),
    ):
        for boxes in ([face], [[0, 0, 1, 1], face], [face, [-1] * 4], [[-0.02, 0.5, 0.3, 1.03]]):
            with pytest.raises(ValueError, match=r"look like fractions.*expected pixels"):
                call(boxes)
        for boxes in ([[0, 0, 1, 1]], [[0.5] * 4], [face, [2, 3, 9, 9]], [[0.2, 0.2, 1.6, 1.6]]):
            call(boxes)
