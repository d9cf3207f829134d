import itertools

import numpy as np
import pytest

import pixlift
from pixlift import resize
from tests.harness.js_tools import image_data, opaque, painted
from tests.harness.kernels import using_kernel
from tests.harness.parity import ENGINES
from tests.harness.samples import (
    assert_same,
    digest,
    fixture,
    noise,
    on_numpy,
    raw_source,
    subsample,
    with_alpha,
)

pytestmark = pytest.mark.backends("numpy", "wasm")

PILLOW = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")
RECIPES = [
    *itertools.product(["pillow", "pillow12"], PILLOW),
    *itertools.product(["opencv"], ["nearest", "bilinear", "area"]),
    *itertools.product(["tensorflow"], ["nearest", "bilinear"]),
    *itertools.product(
        ["torchvision"], ["nearest", "nearest_exact", "bilinear", "bicubic", "lanczos"]
    ),
]


def check_library_cases(like, method, large, as_source=False):
    cases, results = fixture("torchvision_resizes" if like == "torchvision" else "resizes")
    checked = 0
    for i, case in enumerate(cases):
        arguments, expected = case["arguments"], results[str(i)]
        if (arguments["like"], arguments["method"], case["large"]) != (like, method, large):
            continue
        shape, dtype, _ = case["image"]
        if as_source and (shape[2:], dtype) != ([3], "uint8"):
            continue
        image = noise(*case["image"])
        resized = resize(image_data(with_alpha(image)) if as_source else image, **arguments)
        if case["exact"]:
            assert_same(digest(resized) if large else resized, expected)
        else:
            resized = subsample(resized) if large else resized
            assert (resized.dtype, resized.shape) == (expected.dtype, expected.shape)
            tolerance = 1 if resized.dtype == np.uint8 else 1e-3  # of values up to 255
            np.testing.assert_allclose(resized.astype(float), expected, rtol=0, atol=tolerance)
        checked += 1
    assert checked >= (1 if as_source else 3)


@pytest.mark.parametrize(("like", "method"), RECIPES)
def test_equals_the_library(like, method):
    check_library_cases(like, method, large=False)


@pytest.mark.environments("desktop", "chromium-page", "firefox-worker")
@pytest.mark.usually_in("chromium-page")
@pytest.mark.parametrize(("like", "method"), RECIPES)
@pytest.mark.one_backend
def test_equals_the_library_at_the_size_of_photos(like, method):
    check_library_cases(like, method, large=True)


@pytest.mark.environments("chromium-page", "firefox-worker")
@pytest.mark.usually_in("firefox-worker")
@pytest.mark.backends("wasm")
@pytest.mark.parametrize(("like", "method"), RECIPES)
def test_equals_the_library_on_a_source_of_the_size_of_photos(like, method):
    check_library_cases(like, method, large=True, as_source=True)


@pytest.mark.backends("wasm")
@pytest.mark.usually_in("firefox-worker")
@pytest.mark.parametrize(("like", "method"), RECIPES)
def test_random_cases_equal_the_numpy_backend_and_leave_guard_values(like, method):
    random = np.random.default_rng(5)
    for seed in range(40):
        channels = random.choice([1, 3, 4] if "pillow" in like else [1, 2, 3, 4, 7])
        old, size = random.integers(1, 36, (2, 2)).tolist()
        if seed % 5 == 0:
            size[seed % 2] = old[seed % 2]
        wider = noise(
            (2, old[0], old[1] + 1, channels + (seed % 3 == 0)),
            random.choice(["u1", "u1", "f4"]),
            seed,
        )
        image = wider[:, :: random.choice([1, -1]), 1:, :channels]
        expected = on_numpy(resize, image, size, method, like=like)
        guarded = np.full(expected.size + 64, 99, expected.dtype)
        out = guarded[32:-32].reshape(expected.shape)
        assert resize(image, size, method, like=like, out=out) is out
        assert_same(guarded, np.pad(expected.ravel(), 32, constant_values=99))


@ENGINES
@pytest.mark.browser
@pytest.mark.parametrize(("like", "method"), RECIPES)
def test_a_source_counts_as_rgb(like, method):
    rgba = opaque(noise((450, 400, 4)))
    sources = [raw_source(rgba), image_data(rgba), painted(rgba)]
    for source, size in zip(
        sources * 2, [(9, 390), (37, 21), (40, 30), (450, 7), (8, 400), (460, 9)], strict=True
    ):
        expected = resize(rgba[..., :3].copy(), size, method, like=like)
        assert_same(resize(source, size, method, like=like), expected)


def test_a_thin_line_survives_by_default():
    image = np.zeros((280, 280), np.uint8)
    image[:, 140] = 255
    resized = resize(image, (28, 28))
    assert abs(resized.sum(axis=1) - 25.5).max() <= 1  # a tenth of the line's light, in each row


def test_ranks_are_kept_and_a_batch_is_its_images():
    images = noise((2, 6, 8, 1))
    assert_same(resize(images, (3, 5))[1, ..., 0], resize(images[1, ..., 0], (3, 5)))
    assert resize(images[:0], (3, 5)).shape == (0, 3, 5, 1)
    same = resize(images, (6, 8))
    assert_same(same, images)
    assert not np.shares_memory(same, images)


def test_nan_in_a_depth_map_spreads_only_to_the_windows_that_hold_it():
    depth = np.ones((8, 9), "f4")
    depth[0, 3] = np.nan
    expected = np.ones((4, 3), "f4")
    expected[0, 1] = np.nan
    for like, method in (("pillow", "box"), ("opencv", "area")):
        np.testing.assert_allclose(resize(depth, (4, 3), method, like=like), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"method": "area"}, ValueError, "like='opencv' with nearest, bilinear, area"),
        ({"like": "opencv", "method": "lanczos"}, ValueError, "like='pillow' with nearest"),
        ({"like": "torch"}, ValueError, "like is 'torch'"),
        ({"sampling": "align_corners"}, ValueError, "only like='tensorflow'"),
        (
            {"image": np.zeros((4, 4))},
            TypeError,
            "^image has dtype float64; expected uint8 or float32. Cast it to np.float32$",
        ),
        ({"image": np.zeros((4, 4, 2), "u1")}, ValueError, "2 channels"),
        ({"size": 224}, TypeError, r"size=\(height, width\)"),
        ({"size": (40_000, 40_000)}, ValueError, "1 GiB"),
        ({"size": (1, 10**8)}, ValueError, "limit"),
        ({"out": np.zeros((2, 2), "f4")}, ValueError, "out is float32"),
    ],
)
def test_refusals(change, error, message):
    with pytest.raises(error, match=message):
        resize(**{"image": noise((4, 4)), "size": (2, 2)} | change)


def through_a_wrapper(change):
    """A resize, by a user's kernel that changes some arguments and calls the built-in one."""
    backend = pixlift.get_backend()
    built_in = pixlift.get_kernel("Resize", backend)
    with using_kernel("Resize", backend, lambda on, **given: built_in(on, **given | change)):
        return resize(noise((5, 7, 3)), (2, 3))


@pytest.mark.one_backend
def test_a_built_in_kernel_does_what_a_wrapper_asks_of_it():
    for change in (
        {"method": "bicubic"},
        {"like": "opencv"},
        {"like": "tensorflow", "sampling": "align_corners"},
        {"image": noise((1, 9, 4, 3), "float32")},
    ):
        expected = resize(**{"image": noise((1, 5, 7, 3)), "size": (2, 3)} | change)
        assert_same(through_a_wrapper(change), expected[0])
    for change in ({"like": "opencv", "method": "lanczos"}, {"sampling": "asymmetric"}):
        with pytest.raises(ValueError, match=r"does not have|which only"):
            through_a_wrapper(change)


@pytest.mark.backends("wasm")
def test_the_wasm_kernel_checks_what_a_wrapper_passes_on():
    for change in (
        {"out": np.empty((1, 1, 1, 3), "u1")},
        {"image": np.zeros((1, 4, 4, 3))},
        {"image": np.zeros((1, 0, 4, 3), "u1")},
        {"size": (-1, 3)},
    ):
        with pytest.raises(ValueError, match=r"shape|image"):
            through_a_wrapper(change)


@pytest.mark.backends("wasm")
@pytest.mark.parametrize(
    ("old", "new", "method", "like"),
    [
        ((90, 192), (30, 64), "bilinear", "opencv"),  # every sample is on a pixel
        ((90, 192), (31, 64), "bilinear", "opencv"),
        ((19, 3000), (7, 900), "lanczos", "pillow"),  # several runs of columns
        ((9, 40_000), (3, 2), "bicubic", "pillow"),  # more than the usual scratch
        ((4000, 40), (2, 50), "lanczos", "pillow"),  # more rows than are held at once
    ],
)
def test_work_that_takes_a_path_of_its_own_equals_the_numpy_backend(old, new, method, like):
    rgba = noise((*old, 4))
    for image in (rgba, rgba[..., :3], rgba[..., 0], rgba[:, ::-1], image_data(rgba)):
        assert_same(
            resize(image, new, method, like=like), on_numpy(resize, image, new, method, like=like)
        )
