"""Pillow's images as arguments. There is no Pillow in the browsers that we test in."""

import numpy as np
import pytest
from PIL import Image

import pixlift
from tests.harness.samples import assert_same, noise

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
def test_an_op_that_takes_the_numbers_warns(mode):
    image = PHOTO.convert(mode)
    with pytest.warns(pixlift.PixliftWarning, match=f"mode {mode}.*convert") as caught:
        assert_same(pixlift.resize(image, (6, 9), "nearest"), np.asarray(image))
    assert caught[0].filename == __file__
