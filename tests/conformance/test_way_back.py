"""From each kind of row back to the image: its matrix, and points, boxes and masks."""

import random

import numpy as np
import pytest

from pixlift import Preprocessor
from tests.harness.parity import (
    ONE_BROWSER,
    WASM_PLACES,
    any_array,
    any_matrix,
    any_size,
    assert_as_on_numpy,
)
from tests.harness.samples import assert_same, noise, stored_cases

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]

IMAGE = noise((30, 40, 3))
TILT = np.array([[0.513, -0.217, 1.37], [0.193, 0.471, -5.61], [0.0043, 0.0027, 1]])
HORIZON = np.array([[0.513, -0.217, 1.37], [0.193, 0.471, -5.61], [0.0931, 0.0027, 1]])


def mapping(x_gain, y_gain, x=0, y=0):
    return np.array([[x_gain, 0, x], [0, y_gain, y], [0, 0, 1]])


def of_corners(matrix):
    return mapping(1, 1, 0.5, 0.5) @ matrix @ mapping(1, 1, -0.5, -0.5)


def rows():
    """Each is a batch, a matrix to its last row, and that row's window as x1, y1, x2, y2.

    These matrices count from the corner of the first pixel.
    """
    stretch, letterbox = Preprocessor((12, 20)), Preprocessor((20, 20), fit="letterbox")
    crop = Preprocessor(15, fit="shortest_edge", center_crop=(11, 12))
    padded = Preprocessor(15, fit="shortest_edge", pad_to_multiple=8)
    # Its sides go 20 along (0.8, 0.6) and 10 along (-0.6, 0.8), with a little to spare.
    quad = np.array([11.13, 2.31]) + 1.01 * np.array([[0, 0], [16, 12], [10, 20], [-6, 8]])
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1.01]]) @ mapping(1, 1, -11.13, -2.31)
    return [
        (stretch(IMAGE), mapping(0.5, 0.4), (0, 0, 20, 12)),
        (letterbox(IMAGE), mapping(0.5, 0.5, 0, 2), (0, 2, 20, 17)),
        (letterbox.many([IMAGE[:3], IMAGE]), mapping(0.5, 0.5, 0, 2), (0, 2, 20, 17)),
        (crop(IMAGE), mapping(0.5, 0.5, -4, -2), (0, 0, 12, 11)),
        (padded(IMAGE), mapping(0.5, 0.5), (0, 0, 20, 15)),
        (stretch(IMAGE, [[0, 0, 1, 1], [5, 8, 15, 14]]), mapping(2, 2, -10, -16), (0, 0, 20, 12)),
        (letterbox(IMAGE, [[35, -4, 45, 16]]), mapping(1, 1, -30, 4), (5, 0, 15, 20)),
        (stretch(IMAGE, [[50, 0, 70, 12]]), mapping(1, 1, -50), (0, 0, 20, 12)),
        (letterbox(IMAGE, quads=[quad]), mapping(1, 1, 0, 5) @ turn, (0, 5, 20, 15)),
        (crop(IMAGE, quads=[quad]), mapping(1.5, 1.5, -9, -2) @ turn, (0, 0, 12, 11)),
        (stretch(IMAGE, matrices=[np.eye(3), TILT]), of_corners(TILT), (0, 0, 20, 12)),
        (stretch(IMAGE, matrices=-HORIZON), of_corners(HORIZON), (0, 0, 20, 12)),
        (stretch(IMAGE, matrices=mapping(1, 1, 99)), mapping(1, 1, 99), (0, 0, 20, 12)),
    ]


def through(matrix, points):
    mapped = np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1) @ matrix.T
    return mapped[..., :2] / mapped[..., 2:]


def brought_back(masks, prepared, matrix, window, method):
    """The masks at the centre of each of the image's pixels, and whether the row looked there."""
    centres = through(matrix, np.stack(np.meshgrid(range(40), range(30)), axis=-1) + 0.5)
    is_seen = ((centres >= window[:2]) & (centres < window[2:])).all(axis=-1)
    sides = np.array(masks.shape[:0:-1])
    x, y = np.moveaxis(
        (centres * sides / prepared.batch.shape[:1:-1] - 0.5).clip(0, sides - 1), 2, 0
    )
    if method == "nearest":
        return masks[:, np.int32(y + 0.5 + 1e-9), np.int32(x + 0.5 + 1e-9)], is_seen
    down, across = (
        np.maximum(1 - abs(place[..., None] - np.arange(length)), 0)
        for place, length in ((y, sides[1]), (x, sides[0]))
    )
    return np.einsum("kij,yxi,yxj->kyx", masks.astype(float), down, across), is_seen


def test_matrices_go_from_the_image_to_the_row_as_warp_takes_them():
    for prepared, matrix, _ in rows():
        assert (prepared.matrices.dtype, len(prepared.matrices)) == ("f8", len(prepared.batch))
        found = of_corners(prepared.matrices[-1])
        np.testing.assert_allclose(found / found[2, 2], matrix / matrix[2, 2], rtol=0, atol=1e-9)


def test_points_and_boxes_with_and_without_clip():
    points = noise((5, 2, 2), "float64") / 5 - (2, 9)
    for prepared, matrix, _ in rows():
        row = len(prepared.batch) - 1
        given = through(matrix, points)
        for clip, expected in ((False, points), (True, points.clip(0, (40, 30)))):
            found = prepared.points_to_source(given, row, clip=clip)
            assert found.dtype == np.float32
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4)
        corners = through(np.linalg.inv(matrix), np.array([[-3, -1], [2, -1], [2, 9], [-3, 9]]))
        bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
        for clip, expected in ((False, bounds), (True, bounds.clip(0, (40, 30)))):
            found = prepared.boxes_to_source([[-3, -1, 2, 9]], row, clip=clip)
            np.testing.assert_allclose(found, expected.reshape(1, 4), rtol=1e-5, atol=1e-4)
        assert prepared.boxes_to_source([], row).shape == (0, 4)


def test_a_point_beyond_a_horizon_is_nan():
    prepared = Preprocessor((12, 20))(IMAGE, matrices=HORIZON)
    found = prepared.points_to_source([[2, 0], [19, 0]])
    assert np.isnan(found).tolist() == [[False, False], [True, True]]


def test_masks_equal_pytorchs():
    for case, expected in stored_cases("masks"):
        prepared = Preprocessor((16, 16))(np.zeros(expected.shape[1:], np.uint8))
        masks, method = noise(case["shape"], "float32"), case["method"]
        found = prepared.masks_to_source(masks, method=method)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * (method == "bilinear"))
        labels = prepared.masks_to_source(masks, method=method, argmax=True)
        assert_same(labels, expected.argmax(axis=0).astype(np.int32))


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_masks_and_labels_from_every_kind_of_row(method):
    for number, (prepared, matrix, window) in enumerate(rows()):
        masks, row = noise((3, 7, 9), "float32", number), len(prepared.batch) - 1
        values, is_seen = brought_back(masks, prepared, matrix, window, method)
        found = prepared.masks_to_source(masks, row, method=method, fill=-5)
        expected = np.where(is_seen, values, -5)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3, err_msg=str(number))
        assert_same(prepared.masks_to_source(masks[1], row, method=method, fill=-5), found[1])
        labels = prepared.masks_to_source(masks, row, method=method, argmax=True)
        assert_same(labels, np.where(is_seen, values.argmax(axis=0), -1).astype(np.int32))


def test_dtypes_and_no_masks():
    boxed = Preprocessor((4, 5))(IMAGE, [[1, 2, 6, 6]])
    for prepared in (boxed, Preprocessor((4, 5))(IMAGE, matrices=mapping(1, 1, -1, -2))):
        for dtype in ("bool", "uint8", "int8", "uint16", "int64", "float16", "float64"):
            masks, expected = (noise((2, 4, 5)) % 3).astype(dtype), np.ones((2, 30, 40), dtype)
            expected[:, 2:6, 1:6] = masks
            assert_same(prepared.masks_to_source(masks, method="nearest", fill=1), expected)
            if dtype in ("bool", "uint8", "float16", "float64"):
                assert_same(prepared.masks_to_source(masks, fill=1), expected.astype("f4"))
        assert prepared.masks_to_source(np.empty((0, 4, 5))).shape == (0, 30, 40)
        labels = prepared.masks_to_source(np.empty((0, 4, 5)), argmax=True)
        assert_same(labels, np.full((30, 40), -1, np.int32))


def test_infinity_stays_infinity_at_any_scale():
    for side in range(1, 40):
        prepared = Preprocessor((1, side))(np.zeros((1, 35), np.uint8))
        for length in (7, 21, 105):
            assert (prepared.masks_to_source(np.full((1, length), -np.inf)) == -np.inf).all()


def test_a_class_that_is_ruled_out_with_infinity_never_wins():
    logits = noise((3, 12, 20), "float32")
    logits[0], logits[2] = -np.inf, logits[1] - 1
    same_size = Preprocessor((12, 20))
    wholly = [same_size(IMAGE, [[0, 0, 20, 12]]), same_size(IMAGE, matrices=np.eye(3))]
    for prepared in (*wholly, *(prepared for prepared, *_ in rows())):
        assert set(prepared.masks_to_source(logits, argmax=True).ravel().tolist()) <= {-1, 1}
        assert (prepared.masks_to_source(logits, fill=-np.inf)[0] == -np.inf).all()


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_masks_equal_the_numpy_backend():
    chance = random.Random(0)
    for _ in range(150):
        old, new = any_size(chance), any_size(chance)
        box = [chance.randint(-3, 3), chance.randint(-3, 3), old[1] + 3, old[0] + 3]
        kinds = [{}, {}, {"boxes": [box]}, {"matrices": any_matrix(chance, old, new)}]
        prepare = Preprocessor(new, fit=chance.choice(["stretch", "letterbox"]))
        prepared = prepare(np.zeros(old, np.uint8), **chance.choice(kinds))
        shape = (chance.choice([1, 2, 3, 4, 5, 21]), *any_size(chance))
        masks = any_array(chance, shape, chance.choice(["float32", "float32", "uint8"]))
        method = chance.choice(["bilinear", "bilinear", "bilinear", "nearest"])
        argmax = chance.random() < 0.5
        assert_as_on_numpy(prepared.masks_to_source, masks, method=method, argmax=argmax, fill=2)


def test_refusals_say_why():
    prepared, masks = Preprocessor((4, 4))(IMAGE), np.zeros((4, 4), np.int32)
    with pytest.raises(TypeError, match="pass method='nearest'"):
        prepared.masks_to_source(masks)
    for given, options, message in (
        (masks[None, None], {}, "pass one item's"),
        (masks, {"argmax": True}, "with argmax=True"),
        (masks[:0], {}, "has no pixels"),
        (masks, {"fill": np.nan}, "fill is nan"),
        (masks, {"row": 1}, "row is 1"),
    ):
        with pytest.raises(ValueError, match=message):
            prepared.masks_to_source(given, method="nearest", **options)
    with pytest.raises(ValueError, match="batch is empty"):
        Preprocessor((4, 4))(IMAGE, []).masks_to_source(masks)
