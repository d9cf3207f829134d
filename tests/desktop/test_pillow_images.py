"""Pillow's images as arguments. There is no Pillow in the browsers that we test in."""

import numpy as np
import pytest
from PIL import Image

import pixlift
from tests.harness.samples import assert_same, noise, over_white

PHOTO = Image.fromarray(noise((6, 9, 3)))
AS_IT_IS = pixlift.Preprocessor((6, 9), dtype=np.uint8, layout="NHWC")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "mode", ["RGB", "RGBA", "L", "LA", "1", "P", "PA", "CMYK", "YCbCr", "HSV", "LAB"]
)
def test_a_preprocessor_takes_the_colours_of_any_mode(mode):
    image = PHOTO.convert(mode)
    assert_same(AS_IT_IS(image).batch[0], np.asarray(image.convert("RGB")))


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr"])
def test_an_op_that_may_want_the_numbers_asks_and_drawing_takes_the_colours(mode):
    image = PHOTO.convert(mode)
    with pytest.raises(TypeError, match=f"mode {mode}.*convert.*asarray"):
        pixlift.resize(image, (6, 9), "nearest")
    assert_same(pixlift.testing.Canvas(image).pixels, np.asarray(image.convert("RGB")))


def test_every_level_and_alpha_lies_over_white_as_in_pillow():
    level, alpha = np.indices((256, 256), np.uint8)
    image = Image.fromarray(rgba := np.dstack([level, level, level, alpha]))
    expected = np.array(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))
    assert_same(over_white(rgba), expected[..., :3])  # which the conformance suite expects
    prepare = pixlift.Preprocessor(None, dtype=np.uint8, layout="NHWC")
    for given in (image, image.convert("LA")):
        assert_same(prepare(given).batch[0], expected[..., :3])
