import random

import numpy as np
import pytest

from pixlift import Regions, find_regions
from tests.harness.parity import ONE_BROWSER, WASM_PLACES, any_size, assert_as_on_numpy, laid_out
from tests.harness.samples import assert_same, blobs, digest, noise, stored_cases

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]


def fields(mask, **options):
    regions = find_regions(mask, **options)
    return [regions.label_image, regions.boxes, regions.areas, regions.quads]


def test_equals_opencv():
    for case, expected in stored_cases("regions"):
        regions = find_regions(blobs(*case["mask"]))
        assert (type(regions), len(regions), regions.means) == (Regions, len(expected), None)
        assert digest(regions.label_image).tolist() == case["labels"]
        assert_same(regions.boxes, expected[:, :4].astype(np.int32))
        assert_same(regions.areas, expected[:, 4].astype(np.int32))
        # Several rectangles can have the least area, so only that is compared.
        sides = np.linalg.norm(np.diff(regions.quads[:, :3], axis=1), axis=2)
        np.testing.assert_allclose(sides.prod(axis=1), expected[:, 5], rtol=1e-4)


def test_a_quad_is_a_clockwise_rectangle_round_its_pixels_from_the_least_corner():
    regions = find_regions(blobs((40, 65), 3, 140))
    assert (regions.quads.dtype, regions.quads.shape) == (np.float32, (len(regions), 4, 2))
    for label, quad in enumerate(regions.quads.astype(float), 1):
        centres = np.argwhere(regions.label_image == label)[:, ::-1] + 0.5
        sides = np.roll(quad, -1, axis=0) - quad
        inward = sides[:, ::-1] * (-1, 1) / np.linalg.norm(sides, axis=1, keepdims=True)
        gaps = ((centres[:, None] - quad) * inward).sum(axis=2) - abs(inward).sum(axis=1) / 2
        np.testing.assert_allclose(gaps.min(axis=0), 0, atol=1e-3)
        np.testing.assert_allclose((inward * np.roll(inward, 1, axis=0)).sum(axis=1), 0, atol=1e-4)
        assert quad[0].sum() <= quad.sum(axis=1).min() + 1e-4


def test_grow_moves_each_side_by_the_area_over_the_perimeter():
    mask = np.zeros((9, 12), bool)
    mask[2:5, 1:7] = True  # 18 over 18
    grown = find_regions(mask, grow=1.5)
    assert grown.quads.tolist() == [[[-0.5, 0.5], [8.5, 0.5], [8.5, 6.5], [-0.5, 6.5]]]
    assert grown.boxes.tolist() == [[1, 2, 7, 5]]
    # A diagonal of 3 has sides of 3√2 and √2, so each moves by 3√2 / 8 * grow, which is √2.
    quad = find_regions(np.eye(3, dtype=bool), grow=8 / 3).quads[0]
    assert sorted(quad.tolist()) == [[-2.5, 0.5], [0.5, -2.5], [2.5, 5.5], [5.5, 2.5]]


def test_min_area_renumbers_and_means_follow():
    mask, values = blobs((30, 47), 2, 160), noise((30, 47), "float32")
    every = find_regions(mask)
    kept = np.flatnonzero(every.areas >= 4)
    regions = find_regions(mask, values=np.where(mask, values, np.nan), min_area=4)
    assert 4 in regions.areas
    assert len(kept) < len(every)
    assert_same(regions.quads, every.quads[kept])
    members = every.label_image == kept[:, None, None] + 1
    assert_same(regions.label_image, np.int32(np.tensordot(range(1, len(kept) + 1), members, 1)))
    assert regions.means.dtype == np.float32
    np.testing.assert_allclose(regions.means, [values[one].mean() for one in members], rtol=1e-5)


def test_any_integer_but_zero_is_set():
    for dtype, value in (("int8", -128), ("uint8", 2), ("uint16", 256), ("int64", 1 << 40)):
        mask = np.array([[value, 0, 1, value]], dtype)
        assert find_regions(mask[..., None]).label_image.tolist() == [[1, 0, 2, 2]]


def test_masks_with_nothing_in_them():
    for shape, value in (((0, 0), 0), ((0, 5), 0), ((5, 0), 0), ((3, 40), 0), ((3, 40), 1)):
        regions = find_regions(np.full(shape, value), values=np.ones(shape), min_area=10**30)
        assert_same(regions.label_image, np.zeros(shape, np.int32))
        assert_same(regions.boxes, np.empty((0, 4), np.int32))
        assert_same(regions.quads, np.empty((0, 4, 2), np.float32))
        assert_same(regions.areas, np.empty(0, np.int32))
        assert_same(regions.means, np.empty(0, np.float32))


def test_shapes_that_join_late_or_have_the_most_runs():
    comb = np.zeros((20, 41), bool)
    comb[:, ::2] = comb[-1] = True
    board = np.indices((20, 41)).sum(axis=0) % 2 == 0
    for mask in (comb, comb[::-1], comb.T, board, np.ones((2, 70_000), bool)):
        regions = find_regions(mask)
        assert_same(regions.label_image, mask.astype(np.int32))
        assert regions.boxes.tolist() == [[0, 0, *mask.shape[::-1]]]
    dots = np.zeros((21, 41), np.int32)
    dots[::2, ::2] = np.arange(1, 11 * 21 + 1).reshape(11, 21)
    assert_same(find_regions(dots).label_image, dots)


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_masks_equal_the_numpy_backend():
    chance = random.Random(0)
    for seed in range(70):
        size = any_size(chance)
        mask = blobs(size, chance.choice([1, 2, 4]), chance.choice([60, 125, 140, 170]), seed)
        mask = laid_out(chance, mask * noise(size) if seed % 3 else mask)
        mask = np.broadcast_to(mask[:, :1], size) if seed % 10 == 9 else mask
        assert_as_on_numpy(fields, mask, min_area=chance.choice([0, 1, 2, 6]), grow=seed % 2)


def test_refusals_say_why():
    with pytest.raises(TypeError, match="mask > threshold"):
        find_regions(np.ones((2, 2)))
    with pytest.raises(ValueError, match=r"values has shape \(2, 3\)"):
        find_regions(np.ones((2, 2), bool), values=np.ones((2, 3)))
