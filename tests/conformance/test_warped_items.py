"""A Preprocessor's quads= and matrices=."""

import itertools
import random

import numpy as np
import pytest

from pixlift import Preprocessor, resize, warp
from pixlift.geometry.like import LIBRARIES
from tests.harness.parity import (
    ENGINES,
    ONE_BROWSER,
    WASM_PLACES,
    any_array,
    any_matrix,
    any_size,
    assert_as_on_numpy,
)
from tests.harness.samples import assert_same, noise, stored_cases
from tests.harness.sources import each_source

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]

RAW, IMAGE = {"dtype": np.uint8, "layout": "NHWC"}, noise((48, 60, 3))
QUAD = [[3.3, 4.2], [30.7, 1.9], [33.1, 12.4], [4.9, 16.3]]
MATRIX = np.array([[0.9, -0.4, 3.3], [0.3, 0.8, -2.6], [0.002, 0.001, 1]])
COLOURS = (
    {},
    {"channel_order": "BGR", "pad_value": (1, 2, 3), "mean": (0.1, 0.2, 0.3), "std": 0.5},
    {"channel_order": "L", "pad_value": 77},
    {"background": (9, 130, 200), **RAW},
    {"background": 255, "channel_order": "L", **RAW},
)


def corners_of(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


@pytest.mark.parametrize("turn_tall", [None, 1.5])
def test_quads_equal_opencvs_crops(turn_tall):
    errors = []
    for case, crop in stored_cases("warps"):
        if case["kind"] == "quad":
            expected = np.rot90(crop) if turn_tall and case["is_tall"] else crop
            prepared = Preprocessor(None, **RAW)(IMAGE, quads=[case["quad"]], turn_tall=turn_tall)
            assert prepared.batch.shape == (1, *expected.shape)
            errors += abs(prepared.batch[0].astype(int) - expected).ravel().tolist()
    assert max(errors) <= 1
    assert np.mean(errors) < 0.001


def test_an_upright_quad_is_a_box():
    boxes = [[3, 5, 40, 17], [50, 2, 60, 48], [7, 7, 8, 8]]
    for like, options in itertools.product(LIBRARIES, COLOURS[:3]):
        prepare = Preprocessor((9, 12), fit="letterbox", like=like, **options)
        boxed, warped = prepare(IMAGE, boxes), prepare(IMAGE, quads=[corners_of(*b) for b in boxes])
        assert_same(warped.batch, boxed.batch)
        assert_same(warped.pixel_mask, boxed.pixel_mask)
        np.testing.assert_allclose(warped.matrices, boxed.matrices, rtol=0, atol=1e-9)


def test_lines_of_text_are_turned_brought_to_one_height_and_padded():
    prepare = Preprocessor(8, fit="height", pad_rows=True, like="opencv", pad_value=5, **RAW)
    quads = np.float64([corners_of(3, 5, 43, 21), corners_of(50, 2, 60, 17)])
    given, expected = quads.copy(), np.full((2, 8, 20, 3), 5, np.uint8)
    expected[0] = resize(IMAGE[5:21, 3:43], (8, 20), like="opencv")
    expected[1, :, :12] = resize(np.rot90(IMAGE[2:17, 50:]), (8, 12), like="opencv")
    prepared = prepare(IMAGE, quads=given, turn_tall=1.5)
    assert_same(prepared.batch, expected)
    assert_same(given, quads)
    assert prepared.sizes.tolist() == [[8, 20], [8, 12]]
    np.testing.assert_allclose(prepared.points_to_source([[0, 0], [12, 8]], 1), [[60, 2], [50, 17]])


def test_matrices_are_a_warp_and_then_the_levels():
    pad, mean = (1, 2, 3), np.float32([0.1, 0.2, 0.3])
    for method, dtype in itertools.product(("nearest", "bilinear", "bicubic"), ("u1", "f4")):
        image, matrices = IMAGE.astype(dtype), np.array([MATRIX, -MATRIX * 3])
        prepare = Preprocessor(
            (14, 19), method=method, channel_order="BGR", pad_value=pad, mean=mean, std=0.5
        )
        prepared = prepare(image, matrices=matrices)
        warped = warp(image[..., ::-1], matrices, (14, 19), method, border_value=pad)
        expected = ((warped / 255 - mean) / 0.5).transpose(0, 3, 1, 2)
        np.testing.assert_allclose(prepared.batch, expected, rtol=0, atol=1e-6)
        assert (prepared.matrices == matrices).all()
    assert prepare(IMAGE, matrices=MATRIX[:2]).matrices.tolist() == [
        [*MATRIX[:2].tolist(), [0, 0, 1]]
    ]


def test_grey_and_a_background_come_before_the_warp():
    rgba = noise((18, 38, 4))
    for options, rows in itertools.product(COLOURS[2:], ({"quads": [QUAD]}, {"matrices": MATRIX})):
        plain = Preprocessor(None, **options | RAW)(rgba).batch[0]
        prepare = Preprocessor((9, 21), **options)
        assert_same(prepare(rgba, **rows).batch, prepare(plain, **rows).batch)


@ENGINES
@pytest.mark.backends("wasm")
async def test_a_source_gives_what_its_pixels_give():
    far = [[1, 0, -30.5], [0, 1, -11.5], [0, 0, 1]]
    kinds = ({"quads": [QUAD, np.add(QUAD, 9)]}, {"matrices": [MATRIX, far]})
    for (source, rgba), options, rows in itertools.product(await each_source(), COLOURS, kinds):
        prepare = Preprocessor((7, 18), **options)
        assert_same(prepare(source, **rows).batch, prepare(rgba, **rows).batch)


def test_a_degenerate_quad_gives_an_item_of_padding_and_no_quads_give_no_items():
    quads = [
        [[5, 5]] * 4,
        [[0, 0], [10, 10], [20, 20], [30, 30]],
        [[0, 0], [20, 0], [0, 20], [20, 20]],
        [[0, 0], [20, 0], [3, 3], [0, 20]],
        corners_of(5, 5, 30, 5.5),
        [[3e38, -3e38]] * 4,
    ]
    prepare = Preprocessor((4, 6), pad_value=(7, 8, 9), **RAW)
    prepared = prepare(IMAGE, quads=[*quads, corners_of(1, 2, 7, 6)], turn_tall=0.9)
    assert_same(prepared.batch[:-1], np.full((6, 4, 6, 3), (7, 8, 9), np.uint8))
    assert_same(prepared.batch[-1], IMAGE[2:6, 1:7])
    assert prepared.sizes.tolist() == [[0, 0]] * 6 + [[4, 6]]
    assert prepared.pixel_mask.sum() == 24
    assert np.isfinite(prepared.matrices).all()
    for row in range(6):
        assert (prepared.masks_to_source(np.ones((2, 2)), row, fill=3) == 3).all()
        assert np.isfinite(prepared.boxes_to_source([0, 0, 6, 4], row)).all()
    for rows in ({"quads": []}, {"quads": np.empty((0, 4, 2))}, {"matrices": []}):
        prepared = prepare(IMAGE, **rows)
        assert (prepared.batch.shape, prepared.matrices.shape) == ((0, 4, 6, 3), (0, 3, 3))


def test_a_quad_that_is_far_away_has_the_nearest_corner_of_the_image():
    for far in (1e3, 2.0**31, 1e12):
        quads = np.add(corners_of(0, 0, 9, 5), [[[far, far]], [[-far, far]], [[-far, -far]]])
        batch = Preprocessor((5, 9), **RAW)(IMAGE, quads=quads).batch
        assert_same(batch, np.tile(IMAGE[[-1, -1, 0], [-1, 0, 0], None, None], (1, 5, 9, 1)))


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_rows_equal_the_numpy_backend():
    chance = random.Random(0)
    for _ in range(100):
        old, new, like = any_size(chance), any_size(chance), chance.choice(sorted(LIBRARIES))
        dtype = chance.choice(["uint8", "uint8", "float32"])
        image = any_array(chance, (*old, chance.choice([1, 3, 4])), dtype)
        if dtype == "float32":
            image = image + 3  # so that none looks like 0..1
        options = {"like": like, "fit": chance.choice(["stretch", "letterbox"])}
        if chance.random() < 0.5:
            options["method"] = chance.choice(["nearest", "bilinear", "bicubic"])
            rows = {"matrices": [any_matrix(chance, old, new) for _ in range(2)]}
        else:
            options["method"] = chance.choice(LIBRARIES[like].methods)
            jitter = noise((3, 4, 2), "float32", chance.randrange(999)) / 40 - 3
            rows = {"quads": corners_of(0, 0, *old[::-1]) + jitter, "turn_tall": 1.2}
        if options["method"] in LIBRARIES[like].methods:
            prepare = Preprocessor(new, **options, **chance.choice(COLOURS))
            assert_as_on_numpy(batch_of, prepare, image, rows)


def batch_of(prepare, image, rows):
    return prepare(image, **rows).batch


def test_refusals_say_why():
    for options, rows, message in (
        ({}, {"quads": QUAD}, r"quads has shape \(4, 2\); expected \(B, 4, 2\)"),
        ({}, {"quads": [[*QUAD[:3], [np.inf, 0]]]}, r"quads\[0, 3\] is"),
        ({}, {"quads": [QUAD, corners_of(0, 0, 1e6, 1e6)]}, r"quads\[1\].*limit"),
        ({}, {"quads": [corners_of(0, 0, 1e8, 2)]}, r"quads\[0\].*limit"),
        ({}, {"quads": [corners_of(-3e38, -3e38, 3e38, 3e38)]}, r"quads\[0\].*limit"),
        ({}, {"quads": [QUAD], "boxes": []}, "boxes cannot go with quads"),
        ({}, {"quads": [QUAD], "turn_tall": np.nan}, "turn_tall is"),
        ({}, {"turn_tall": 1.5}, "turn_tall goes with quads"),
        ({}, {"matrices": [MATRIX, 0 * MATRIX]}, r"matrices\[1\] is singular"),
        ({"size": None}, {"matrices": MATRIX}, "matrices cannot go with this size"),
        ({"size": 8, "fit": "height"}, {"matrices": MATRIX}, "matrices cannot go with this size"),
        ({"center_crop": 2}, {"matrices": MATRIX}, "matrices cannot go with center_crop"),
        ({"method": "lanczos"}, {"matrices": MATRIX}, "matrices cannot go with method"),
    ):
        prepare = Preprocessor(**{"size": (4, 4)} | options)
        with pytest.raises(ValueError, match=message):
            prepare(IMAGE, **rows)
