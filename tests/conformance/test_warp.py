import itertools
import random

import numpy as np
import pytest

from pixlift import get_backend, warp
from tests.harness.parity import (
    ENGINES,
    ONE_BROWSER,
    WASM_PLACES,
    any_array,
    any_matrix,
    any_size,
    assert_as_on_numpy,
)
from tests.harness.samples import assert_same, digest, noise, over_white, stored_cases
from tests.harness.sources import each_source, is_raw

pytestmark = [pytest.mark.backends("numpy", "wasm"), ONE_BROWSER]

METHODS, BORDERS = ("nearest", "bilinear", "bicubic"), ("constant", "replicate", "reflect")
IMAGE, STAY = noise((9, 13, 3)), np.eye(3)
TILT = np.array([[1.1, 0.2, -3.3], [-0.1, 0.9, 2.7], [0.004, 0.002, 1]])


def shift(x, y):
    return [[1, 0, x], [0, 1, y]]


@pytest.mark.parametrize("method", METHODS)
def test_equals_opencv(method):
    wrong = total = 0
    for case, expected in stored_cases("warps"):
        if case["kind"] != "warp" or case["arguments"]["method"] != method:
            continue
        result = warp(noise(*case["image"]), **case["arguments"])
        total += result.size * (result.dtype == np.uint8)
        if method == "nearest":
            assert (digest(result) == expected).all(), case
            continue
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        errors = abs(result.astype(float) - expected)
        assert errors.max() <= (1 if result.dtype == np.uint8 else 2e-3), case
        wrong += (errors == 1).sum()
    assert wrong < total / 1000


def test_whole_shifts_and_quarter_turns_are_exact():
    modes = {"constant": "constant", "replicate": "edge", "reflect": "reflect"}
    for method, (border, mode) in itertools.product(METHODS, modes.items()):
        padded = np.pad(IMAGE, ((30, 20), (40, 7), (0, 0)), mode)
        assert_same(warp(IMAGE, shift(40, 30), (59, 60), method, border=border), padded)
        turned = warp(IMAGE, [[0, 1, 0], [-1, 0, 12]], (13, 9), method, border=border)
        assert_same(turned, np.rot90(IMAGE))


def test_a_stack_an_empty_stack_and_out():
    stack = warp(IMAGE[..., 0], [shift(-1, 0), shift(-2, -3)], (4, 5))
    assert_same(stack, np.stack([IMAGE[:4, 1:6, 0], IMAGE[3:7, 2:7, 0]]))
    for nothing in ([], np.empty((0, 2, 3)), np.empty((0, 3, 3))):
        assert_same(warp(IMAGE, nothing, (4, 5)), np.empty((0, 4, 5, 3), np.uint8))
    for out in (np.empty((4, 5, 3), np.uint8), np.empty((3, 5, 4), np.uint8).T):
        assert warp(IMAGE, shift(1, 2), (4, 5), inverse=True, out=out) is out
        assert_same(out, IMAGE[2:6, 1:6])


def test_nearest_takes_any_dtype():
    for dtype in ("bool", "int8", "uint16", "int32", "int64", "float16", "float64", ">i4"):
        labels = (noise((5, 6, 2), "int8") % 50).astype(dtype)
        expected = np.pad(labels, ((1, 0), (2, 0), (0, 0)), constant_values=1)
        found = warp(labels, shift(2.2, 0.9), (6, 8), "nearest", border_value=1)
        assert_same(found, expected.astype(labels.dtype.newbyteorder("=")))


def test_a_matrix_times_any_number_is_the_same_mapping():
    factors = (-1, 2.0**-900, 2.0**-140, -(2.0**140), 2.0**900)
    for matrix, method, inverse in itertools.product((STAY, TILT), METHODS, (False, True)):
        found = warp(IMAGE, [matrix * k for k in factors], (8, 11), method, inverse=inverse)
        for result in found:
            assert_same(result, warp(IMAGE, matrix, (8, 11), method, inverse=inverse))


def test_beyond_a_horizon_is_the_border_value_for_every_border():
    # The third part is 1 - x / 7.5, and so is below 0 from column 8 on.
    inverse, grey = [[1, 0, 0], [0, 1, 0], [-1 / 7.5, 0, 1]], np.full((9, 13), 90, np.uint8)
    for method, border in itertools.product(METHODS, BORDERS[1:]):
        found = warp(grey, inverse, (3, 20), method, border=border, border_value=7, inverse=True)
        assert_same(found, np.tile(np.uint8([90] * 8 + [7] * 12), (3, 1)))


def test_enormous_matrices_read_nothing_outside_the_image():
    surround = np.full((40, 40, 3), 255, np.uint8)
    image = surround[15:22, 15:24]
    image[...] = 50
    inverses = []
    for far in (3e4, 2.0**24, 2.0**31, -(2.0**31), 2.0**32 + 3, 1e19, -1e39, 1e150):
        inverses += [[*shift(far, 0), STAY[2]], [*shift(1, far), STAY[2]], np.diag([far, far, 1])]
        inverses += [np.diag([1, 1, far]), [*STAY[:2], [far, -far, 1]], [[1, far, 0], *STAY[1:]]]
    for method, border in itertools.product(METHODS, BORDERS):
        found = warp(image, inverses, (5, 19), method, border=border, border_value=50, inverse=True)
        assert (found == 50).all(), (method, border)
        if get_backend() == "wasm":
            assert_as_on_numpy(warp, IMAGE, inverses, (5, 19), method, border=border, inverse=True)


@WASM_PLACES
@pytest.mark.backends("wasm")
def test_random_warps_equal_the_numpy_backend():
    chance = random.Random(0)
    for _ in range(220):
        old, new, method = any_size(chance), any_size(chance), chance.choice(METHODS)
        dtypes = ["uint8", "uint8", "float32", *(["int16", "float64"] * (method == "nearest"))]
        image = any_array(chance, (*old, chance.randint(1, 5)), chance.choice(dtypes))
        matrices = [any_matrix(chance, old, new) for _ in range(2)]
        options = {"border": chance.choice(BORDERS), "border_value": noise(image.shape[2:])}
        assert_as_on_numpy(warp, image, matrices, new, method, **options)


@ENGINES
@pytest.mark.backends("wasm")
async def test_a_source_is_warped_as_it_looks_and_raw_data_as_numbers():
    chance = random.Random(1)
    for source, rgba in await each_source():
        for method, border in itertools.product(METHODS, BORDERS):
            corner = shift(chance.uniform(-40, 5), chance.uniform(-20, 5))
            matrix = chance.choice([corner, corner, any_matrix(chance, (18, 38), (7, 9))])
            arguments, options = (matrix, (7, 9), method), {"border": border, "border_value": 9}
            expected = warp(
                rgba[..., :3] if is_raw(source) else over_white(rgba), *arguments, **options
            )
            assert_same(warp(source, *arguments, **options), expected)


def test_refusals_say_why():
    for matrix, message in (
        ([[1, 2, 0], [2, 4, 0]], "matrix is singular"),
        ([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]], "matrix is singular"),
        ([STAY, 0 * STAY], r"matrix\[1\] is singular"),
        (shift(np.nan, 0), "matrix is not finite"),
        ([shift(0, 0), shift(0, np.inf)], r"matrix\[1\] is not finite"),
        (np.eye(2), r"matrix has shape \(2, 2\)"),
    ):
        with pytest.raises(ValueError, match=message):
            warp(IMAGE, matrix, (4, 4))
    with pytest.raises(ValueError, match="border_value is -1; expected 0 to 255"):
        warp(IMAGE, STAY, (4, 4), border_value=-1)
    with pytest.raises(TypeError, match="image has dtype int32"):
        warp(IMAGE.astype("i4"), STAY, (4, 4))
    with pytest.raises(ValueError, match="out overlaps"):
        warp(IMAGE, STAY, (9, 13), out=IMAGE)
    with pytest.raises(ValueError, match="looks channels-first"):
        warp(np.zeros((3, 32, 32), "f4"), STAY, (2, 2))
