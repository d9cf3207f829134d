import itertools
import random

import numpy as np
import pytest

from pixlift import blend, resize
from tests.harness.parity import (
    ENGINES,
    ONE_BROWSER,
    WASM_PLACES,
    any_array,
    any_size,
    assert_as_on_numpy,
    laid_out,
)
from tests.harness.samples import assert_same, noise, over_white, stored_cases
from tests.harness.sources import each_source

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]

FRONT, BACK = noise((2, 12, 18, 3))
LEVELS = noise((12, 18), seed=1)


def assert_blended(found, front, back, share, dtype=np.uint8):
    share = share[..., None] if found.ndim == 3 else share
    expected = np.multiply(front, share) + np.multiply(back, 1 - share)
    assert (found.dtype, found.shape) == (dtype, expected.shape)
    assert abs(found - expected).max() < (0.51 if dtype == np.uint8 else 1e-3)


def test_each_kind_of_mask_with_images_and_colours():
    masks = [(LEVELS, LEVELS / 255), (LEVELS > 99, 1.0 * (LEVELS > 99))]
    masks += [((LEVELS / 255).astype(dtype),) * 2 for dtype in ("f2", "f4", "f8")]
    for (mask, share), dtype in itertools.product(masks, (np.uint8, np.float32)):
        front, back, share = FRONT.astype(dtype), BACK.astype(dtype), share.astype(float)
        for layers in (
            (front, back),
            (front, BACK),
            (front, back[..., :1]),
            (front, (0, 255, 7)),
            (200, back),
            (front[..., 0], back[..., 1]),
            (front[..., 0], 9),
        ):
            assert_blended(blend(*layers, mask), *layers, share, dtype)
        assert_blended(blend((255, 0, 9), 30, mask[..., None]), (255, 0, 9), 30, share)


def test_a_mask_of_another_size_is_stretched_as_pytorch_does_it():
    for case, stretched in stored_cases("masks"):
        if case["method"] == "bilinear":
            front, back = noise((2, *stretched.shape[1:], 4))
            mask = noise(case["shape"], "float32")[0] / 255
            assert_blended(blend(front, back, mask), front, back, stretched[0] / np.float64(255))


def test_true_is_one_whatever_its_byte_is():
    """A Pillow image in mode "1" gives bools whose byte is 255."""
    mask = np.uint8([[0, 255]]).view(bool)
    assert blend(np.full((1, 4), 200, np.uint8), 0, mask).tolist() == [[0, 50, 150, 200]]


def test_a_background_of_another_size_covers_the_picture_centred():
    nothing = np.zeros((1, 1), bool)
    for shape, middle in (((12, 30), np.s_[:, 6:24]), ((20, 9), np.s_[7:13]), ((24, 36), ...)):
        back = noise((*shape, 3))
        assert_same(blend(FRONT, back, nothing), resize(back[middle], (12, 18)))
    assert_same(blend(FRONT, BACK[:1, :1], nothing), np.tile(BACK[0, 0], (12, 18, 1)))


def test_shares_are_clipped_and_nan_is_background():
    front = np.full((1, 5), 200, np.uint8)
    with pytest.raises(ValueError, match="not logits"):
        blend(front, 100, [[-3, 9, np.nan, np.inf, -np.inf]])
    assert blend(front, 100, [[-0.1, 1.1, np.nan, 1, 0]]).tolist() == [[100, 200, 100, 200, 100]]


def test_what_is_plainly_in_the_wrong_range_is_refused():
    with pytest.raises(ValueError, match=r"only 0 and 1.*astype\(bool\)"):
        blend(FRONT, BACK, LEVELS % 2)
    with pytest.raises(ValueError, match=r"background \* 255"):
        blend(FRONT, BACK / np.float32(255), LEVELS)
    with pytest.raises(ValueError, match=r"foreground \* 255"):
        blend(FRONT / np.float32(255), BACK, LEVELS)
    with pytest.raises(ValueError, match=r"background.*0\.\.255"):
        blend(FRONT, (1.0, 0.5, 0.0), LEVELS)
    assert_same(blend(FRONT, BACK, 0 * LEVELS), BACK)


@ENGINES
@pytest.mark.backends("wasm")
async def test_either_layer_may_be_a_source():
    other, mask = noise((18, 38, 3), seed=5), noise((18, 38))
    for source, rgba in await each_source():
        assert_blended(blend(source, other, mask), over_white(rgba), other, mask / 255)
        assert_blended(blend((1, 2, 3), source, mask), (1, 2, 3), over_white(rgba), mask / 255)


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_blends_equal_the_numpy_backend():
    chance = random.Random(0)
    for _ in range(160):
        size, channels = any_size(chance), chance.randint(1, 5)
        dtype = chance.choice(["uint8", "uint8", "float32"])
        front, back = (any_array(chance, (*size, channels), dtype) for _ in range(2))
        back = chance.choice([back, back, back[..., :1], back[::2], noise((channels,))])
        levels = noise(chance.choice([size, any_size(chance)])) | 2
        shares = levels / np.float32(200) - np.float32(0.1)
        shares.flat[chance.randrange(shares.size)] = chance.choice([np.nan, -0.0, 1])
        mask = laid_out(chance, chance.choice([levels, levels > 99, shares]))
        assert_as_on_numpy(blend, *chance.choice([(front, back), (3, front)]), mask)


def test_refusals_say_why():
    for kind, arguments, message in (
        (TypeError, (FRONT, BACK, LEVELS.astype("i4")), "labels == number"),
        (TypeError, (FRONT, BACK / 1, LEVELS), "background: image has dtype float64"),
        (ValueError, (FRONT, noise((12, 18, 4)), LEVELS), "background has 4 channels"),
        (ValueError, (FRONT, (1, 2), LEVELS), r"background has shape \(2,\)"),
        (ValueError, ([], 0, LEVELS), r"foreground has shape \(0,\)"),
        (ValueError, (256, BACK, LEVELS), "foreground is 256"),
        (ValueError, (FRONT, BACK, LEVELS[:0]), "mask has shape"),
        (ValueError, (FRONT, BACK, BACK), "mask has shape"),
    ):
        with pytest.raises(kind, match=message):
            blend(*arguments)
