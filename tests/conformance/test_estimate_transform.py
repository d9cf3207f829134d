import numpy as np
import pytest

from pixlift import estimate_transform, warp
from tests.harness.parity import ONE_BROWSER
from tests.harness.samples import assert_same, noise, stored_cases

pytestmark = [pytest.mark.backends("numpy"), ONE_BROWSER]

KINDS = ("similarity", "affine", "perspective")
SQUARE, LINE = np.array([[0, 0], [4, 0], [4, 4], [0, 4]]), [[0, 0], [1, 2], [2, 4], [5, 10]]


def test_equals_scikit_image_and_opencv():
    for case, expected in stored_cases("transforms"):
        found = estimate_transform(case["source"], case["target"], case["kind"])
        assert found.dtype == np.float64
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-12, err_msg=str(case))
        assert case["kind"] == "perspective" or found[2].tolist() == [0, 0, 1]


def test_leading_axes_broadcast_and_may_be_empty():
    shifts = noise((2, 3, 1, 2), "float64")
    expected = np.tile(np.diag([0.5, 0.5, 1]), (2, 3, 1, 1))
    expected[..., :2, 2] = -shifts[:, :, 0] / 2
    for kind in KINDS:
        found = estimate_transform(2 * SQUARE + shifts, SQUARE, kind)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
        assert estimate_transform(np.empty((0, 4, 2)), SQUARE, kind).shape == (0, 3, 3)


def test_a_road_is_seen_from_above_though_the_image_starts_in_the_sky():
    picture = np.zeros((40, 40), np.uint8)
    picture[20:] = 200
    road = [[18, 24], [22, 24], [36, 38], [4, 38]]
    matrix = estimate_transform(road, 2 * SQUARE, "perspective")
    assert_same(warp(picture, matrix, (9, 9)), np.full((9, 9), 200, np.uint8))


def test_points_that_fix_nothing_are_refused():
    three_in_line = [[0, 0], [1, 1], [2, 2], [0, 3]]
    for source, target, kind, message in (
        ([[3, 3]] * 4, SQUARE, "similarity", "source_points are all one point"),
        (SQUARE, [SQUARE, 0 * SQUARE], "affine", r"target_points\[1\] are all one point"),
        (LINE, SQUARE, "affine", "fix no affine"),
        (SQUARE, LINE, "affine", "fix no affine"),
        (three_in_line, SQUARE, "perspective", "fix no perspective"),
        ([SQUARE, LINE], SQUARE, "perspective", r"source_points\[1\]"),
        (SQUARE, SQUARE[::-1], "similarity", "another order"),
        (SQUARE[:3], SQUARE[:3], "perspective", "4 or more"),
        (SQUARE, SQUARE[:3], "affine", "for one K"),
        ([SQUARE] * 2, [SQUARE] * 3, "affine", "do not broadcast"),
        ([[0, 0], [1, np.nan]], SQUARE[:2], "similarity", r"source_points\[1\] is"),
        (SQUARE, SQUARE, "rigid", "kind is"),
    ):
        with pytest.raises(ValueError, match=message):
            estimate_transform(source, target, kind)
