import itertools

import numpy as np
import pytest

import pixlift
from pixlift import PixliftWarning, crop_and_resize
from tests.harness import inside
from tests.harness.js_tools import evaluate, image_data, js_bytes, opaque, painted
from tests.harness.parity import ONE_BROWSER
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

WHOLE = [[0, 0, 1, 1]]
BOXES = [[0.1, 0.2, 0.8, 0.7], [0.9, 1.0, -0.1, 0.3]]


def is_exact(method):
    return pixlift.get_backend() != "webgl" or method == "nearest"


def assert_crops(actual, expected, method="bilinear"):
    """Bit for bit, but for WebGL's bilinear, which is within 1e-3."""
    if not is_exact(method):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3)
    else:
        assert_same(actual, expected)


def check_tensorflow_cases(wanted):
    cases, results = fixture("crops")
    chosen = [(i, case) for i, case in enumerate(cases) if wanted(*case["image"][:2])]
    assert len(chosen) >= 30
    for i, case in chosen:
        crops = crop_and_resize(**case | {"image": noise(*case["image"])})
        assert_crops(crops, results[str(i)], case["method"])


def suits_a_gpu(shape, dtype):
    return dtype in ("uint8", "float32") and shape[-1] <= 4


def test_equals_tensorflow():
    check_tensorflow_cases(suits_a_gpu)


@pytest.mark.may_decline
def test_equals_tensorflow_for_other_dtypes_and_many_channels():
    check_tensorflow_cases(lambda *image: not suits_a_gpu(*image))


def check_photo_cases(dtype, make_image):
    cases, samples = fixture("photo_crops")
    chosen = [(i, case) for i, case in enumerate(cases) if case["image"][1] == dtype]
    assert len(chosen) == 6
    for recipe, group in itertools.groupby(chosen, lambda pair: pair[1]["image"]):
        image = make_image(noise(*recipe))
        for i, case in group:
            crops, method = crop_and_resize(image, **case["arguments"]), case["arguments"]["method"]
            assert_crops(subsample(crops, axes=(1, 2)), samples[str(i)], method)
            assert not is_exact(method) or digest(crops).tolist() == case["digest"]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_equals_tensorflow_at_the_size_of_photos(dtype):
    check_photo_cases(dtype, np.asarray)


@pytest.mark.browser
def test_equals_tensorflow_on_a_source_of_the_size_of_photos():
    check_photo_cases("uint8", lambda rgb: image_data(with_alpha(rgb)))


@pytest.mark.backends("wasm", "webgl")
@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_random_cases_equal_the_numpy_backend(method):
    random = np.random.default_rng(7)
    for seed in range(60):
        shape = (*random.integers(1, [4, 40, 40]), random.integers(1, 5))
        image = noise(shape, random.choice(["uint8", "float32"]), seed)
        boxes = np.where(
            random.random((6, 4)) < 0.3,
            random.integers(0, 2, (6, 4)),
            random.uniform(-0.3, 1.3, (6, 4)),
        )
        arguments = (
            image,
            boxes,
            random.integers(0, shape[0], 6),
            random.integers(1, 50, 2),
            method,
            -7,
        )
        assert_crops(crop_and_resize(*arguments), on_numpy(crop_and_resize, *arguments), method)


@pytest.mark.backends("wasm", "webgl")
@pytest.mark.may_decline
@pytest.mark.parametrize(
    ("shape", "count", "size"),
    [
        ((700, 900, 3), 40, (61, 47)),  # several bands of rows
        ((9, 9, 3), 1100, (2, 70)),  # more boxes and columns than go down the image at once
        ((5, 300, 4), 2, (3, 9000)),  # wider than a row buffer, and than most textures
        ((3, 3, 9000), 1, (2, 2)),  # more channels than a row buffer holds
    ],
)
def test_work_that_is_split_up_equals_the_numpy_backend(shape, count, size):
    image, boxes = noise(shape), noise((count, 4), "float32") / 200 - 0.1
    assert_crops(
        crop_and_resize(image, boxes, None, size),
        on_numpy(crop_and_resize, image, boxes, None, size),
    )


@pytest.mark.may_decline
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_special_values_pass_through_as_in_tensorflow(dtype):
    values = np.array([np.inf, -np.inf, np.nan, -0.0, 6e-8, 65504, 1], dtype).reshape(1, 7, 1)
    assert_same(crop_and_resize(values, WHOLE, None, (1, 7), "nearest")[0], values.astype("f4"))
    # u + (u - u) * 0: infinity becomes NaN, and does not spread to its neighbours.
    expected = np.float32([np.nan, np.nan, np.nan, 0, values[0, 4, 0], 65504, 1])
    assert_same(crop_and_resize(values, WHOLE, None, (1, 7)).ravel(), expected)


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
@pytest.mark.parametrize(("old", "new"), [(224, 112), (480, 192), (480, 384), (56, 28), (1920, 96)])
def test_the_whole_image_box_keeps_its_last_row_and_column(old, new, method):
    """Each pixel holds its own y and x, so each sample says where it was taken."""
    boxes = np.float32([*WHOLE, [1, 1, 0, 0], [0.3, 0.7, 1, 1], [0.7, 0.3, 0, 0]])
    for shape, size in (((old, 3), (new, 3)), ((3, old), (3, new))):
        places = np.indices(shape, "f4").transpose(1, 2, 0)
        crops = crop_and_resize(places, boxes, None, size, method, extrapolation_value=-99)
        for crop, (start, end) in zip(crops, boxes.reshape(-1, 2, 2) * places[-1, -1], strict=True):
            expected = np.dstack(np.meshgrid(*map(np.linspace, start, end, size), indexing="ij"))
            slack = 0.5 if method == "nearest" else 0
            np.testing.assert_allclose(crop, expected, rtol=0, atol=slack + 1e-3)


def test_a_box_that_starts_right_of_the_edge():
    ramp = np.arange(25, dtype="f4").reshape(5, 5, 1)
    crops = crop_and_resize(ramp, [[0, 0.5, 0.25, 1]], crop_size=(2, 3))
    assert_crops(crops[0, ..., 0], np.float32([[2, 3, 4], [7, 8, 9]]))


def test_box_indices_choose_the_image():
    images = noise((2, 5, 9, 3))
    assert_crops(crop_and_resize(images, WHOLE * 2, (1, 0), (5, 9)), images[::-1].astype("f4"))


@pytest.mark.parametrize("fill", [7.5, float("nan"), float("-inf")])
def test_huge_boxes_give_the_fill_value(fill):
    boxes = [[-3e38, -3e38, 3e38, 3e38], [3e38, 0, -3e38, 1], [0, 3e38, 1, 3e38]]
    with pytest.warns(PixliftWarning):
        crops = crop_and_resize(noise((5, 5, 3)), boxes, None, (4, 4), extrapolation_value=fill)
    assert_same(crops, np.full((3, 4, 4, 3), fill, "f4"))


@pytest.mark.parametrize("boxes", [[], np.zeros((0, 4))])
def test_no_boxes_give_an_empty_batch(boxes):
    for image, indices in ((noise((4, 4, 3)), None), (noise((2, 4, 4, 3)), [])):
        assert_same(crop_and_resize(image, boxes, indices, (2, 5)), np.empty((0, 2, 5, 3), "f4"))


def test_boxes_in_pixels_are_refused_and_a_stray_one_gets_tensorflows_result():
    image = noise((60, 60, 1))
    for boxes in ([[0, 0, 50, 50]], [[9, 9, 20, 30], [0, 0, 0, 0]]):
        with pytest.raises(ValueError, match="units look like pixels"):
            crop_and_resize(image, boxes, crop_size=(2, 2))
    with pytest.warns(PixliftWarning, match="units"):
        crops = crop_and_resize(image, [[0, 0, 50, 50], [0, 0, 1, 1]], crop_size=(2, 2))
    assert_crops(crops[0].ravel(), np.float32([image[0, 0, 0], 0, 0, 0]))


def test_the_far_corner_of_a_4k_float_image():
    image = np.zeros((2161, 4097, 3), "f4")
    image[-1, -5:] = noise((5, 3), "float32")
    crops = crop_and_resize(image, [[1, 1 - 4 / 4096, 1, 1]], crop_size=(1, 5))
    assert_crops(crops[0, 0], image[-1, -5:])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "sliced": lambda array: np.repeat(array, 2, axis=-2)[..., ::2, :],
    "channels sliced": lambda array: np.concatenate([array, array], -1)[..., : array.shape[-1]],
    "flipped": lambda array: np.flip(np.flip(array).copy()),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_memory_layout_does_not_matter(layout):
    for dtype in ("uint8", "float32"):
        image, boxes, change = noise((2, 9, 11, 3), dtype), np.float32(BOXES), LAYOUTS[layout]
        indices = change(np.int32([[1, 0]]))[0]
        crops = crop_and_resize(change(image), change(boxes), indices, (6, 13))
        assert_same(crops, crop_and_resize(image, boxes, [1, 0], (6, 13)))


@pytest.mark.may_decline
def test_lists_are_arrays():
    image = noise((4, 5, 2))
    assert_crops(
        crop_and_resize(image.tolist(), BOXES, [0, 0], [3, 3]),
        on_numpy(crop_and_resize, image, BOXES, None, (3, 3)),
    )


@pytest.mark.browser
@pytest.mark.may_decline
def test_javascript_arrays_are_arrays():
    image = noise((4, 5, 2))
    boxes = evaluate(f"[{BOXES[0]}, new Float32Array({BOXES[1]})]")
    indices = js_bytes(np.int32([0, 0]), "Int32Array")
    crops = crop_and_resize(evaluate(str(image.tolist())), boxes, indices, evaluate("[3, 4]"))
    assert_crops(crops, on_numpy(crop_and_resize, image, BOXES, None, (3, 4)))


def test_a_raw_source_counts_as_rgb():
    rgba = noise((9, 11, 4))
    crops = crop_and_resize(raw_source(rgba), BOXES, crop_size=(5, 7))
    assert_crops(crops, on_numpy(crop_and_resize, rgba[..., :3].copy(), BOXES, crop_size=(5, 7)))


@pytest.mark.browser
@pytest.mark.parametrize("count", [1, 3, 40])
def test_large_sources_give_every_row_that_a_box_needs(count):
    for seed, make in enumerate((image_data, painted)):
        rgba = opaque(noise((600, 300, 4), seed=seed + count))
        tops = noise((count, 2), "float32", seed) / 255
        boxes = np.hstack([tops, np.add(tops, (0.05, -0.3))])
        crops = crop_and_resize(make(rgba), boxes, crop_size=(9, 5))
        assert_crops(crops, on_numpy(crop_and_resize, rgba[..., :3], boxes, crop_size=(9, 5)))


@pytest.mark.browser
@pytest.mark.parametrize(
    ("count", "size", "shift"),
    [(40, (4, 2000), 0), (300, (2, 2), 0), (2, (1, 3000), 0), (2, (3, 3), -1.5)],
    ids=str,
)
def test_a_large_source_with_many_wide_or_outside_boxes(count, size, shift):
    rgba, boxes = noise((600, 300, 4)), noise((count, 4), "float32") / 255 + shift
    arguments = (boxes, None, size, "bilinear", -7)
    expected = on_numpy(crop_and_resize, rgba[..., :3], *arguments)
    assert_crops(crop_and_resize(image_data(rgba), *arguments), expected)


def test_out_is_filled_and_returned():
    image = noise((9, 9, 3))
    for out in (np.empty((2, 4, 5, 3), "f4"), np.empty((2, 3, 4, 5), "f4").transpose(0, 2, 3, 1)):
        assert crop_and_resize(image, BOXES, crop_size=(4, 5), out=out) is out
        assert_same(out, crop_and_resize(image, BOXES, crop_size=(4, 5)))


def test_a_bad_out_is_refused_untouched():
    image = noise((1, 4, 4, 3), "float32")
    bad = {
        "expected float32": np.ones((1, 4, 4, 3)),
        r"expected float32 \(1, 4, 4, 3\)": np.ones((1, 4, 5, 3), "f4"),
        "read-only": read_only(image),
        "overlaps": image[:, ::-1],
    }
    for message, out in bad.items():
        before = out.copy()
        with pytest.raises(ValueError, match=message):
            crop_and_resize(image, BOXES[:1], crop_size=(4, 4), out=out)
        assert_same(out, before)


REFUSALS = [
    ({"box_indices": [-1]}, ValueError, "box_indices holds -1"),
    ({"box_indices": [2]}, ValueError, "holds 2, which is outside a batch of 2"),
    ({"box_indices": [2**32]}, ValueError, "box_indices holds 4294967296"),
    ({"box_indices": [0.5]}, TypeError, "box_indices"),
    ({"box_indices": [0, 1]}, ValueError, "one per box"),
    ({"box_indices": None}, ValueError, "box_indices is required"),
    ({"boxes": [[0, 0, float("nan"), 1]]}, ValueError, r"boxes\[0\]"),
    ({"boxes": [[0, 0, 1e40, 1]]}, ValueError, "finite"),
    ({"boxes": np.zeros((3, 5))}, ValueError, r"shape \(3, 5\); expected \(N, 4\)"),
    ({"crop_size": None}, TypeError, r"crop_size=\(height, width\)"),
    ({"crop_size": (0, 4)}, ValueError, "crop_size's height"),
    ({"crop_size": (4, 2.5)}, TypeError, "crop_size's width"),
    ({"crop_size": (10_000, 10_000)}, ValueError, "1 GiB"),
    ({"method": "cubic"}, ValueError, "'bilinear', 'nearest'"),
    ({"image": np.zeros((4, 4))}, ValueError, r"image\[..., None\]"),
    ({"image": np.zeros((2, 0, 4, 3))}, ValueError, "no pixels"),
    ({"image": np.zeros((2, 4, 4, 3), bool)}, TypeError, "dtype bool"),
    ({"image": "cat.png"}, TypeError, "ImageData.*VideoFrame"),
]


@ONE_BROWSER
@pytest.mark.one_backend
@pytest.mark.parametrize(("change", "error", "message"), REFUSALS)
def test_refusals(change, error, message):
    good = {"image": noise((2, 4, 4, 3)), "boxes": WHOLE, "box_indices": [1], "crop_size": (4, 4)}
    with pytest.raises(error, match=message):
        crop_and_resize(**good | change)
    assert_crops(crop_and_resize(**good)[0], good["image"][1].astype("f4"))


@pytest.mark.backends("wasm")
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_guard_values_around_the_buffers_are_neither_changed_nor_used(dtype):
    grid = itertools.product(
        (1, 2, 3, 4, 5), (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17), ("bilinear", "nearest")
    )
    for channels, width, method in grid:
        image = noise((2, width, channels), dtype)
        guarded = np.full(image.size + 64, 255 if dtype == "uint8" else np.nan, dtype)
        guarded[32:-32] = image.ravel()
        out = np.full(3 * width * channels + 64, -1, "f4")
        arguments = (WHOLE, None, (3, width), method)
        inner = out[32:-32].reshape(1, 3, width, channels)
        crop_and_resize(guarded[32:-32].reshape(image.shape), *arguments, out=inner)
        assert_same(inner, on_numpy(crop_and_resize, image, *arguments))
        assert (out[:32] == -1).all()
        assert (out[-32:] == -1).all()


@pytest.mark.backends("wasm")
@pytest.mark.parametrize(
    "change",
    [
        {"box_indices": [2]},
        {"box_indices": [-1]},
        {"box_indices": []},
        {"boxes": [[0, 0, 1]]},
        {"crop_size": (-1, -1)},
        {"crop_size": (2**32 + 1, 1)},
        {"out": np.empty((1, 2, 2, 2), "f4")},
        {"out": np.empty((1, 2, 2, 3), "u1")},
        {"image": np.zeros((2, 0, 4, 3), "u1")},
    ],
)
def test_the_wasm_kernel_checks_its_own_arguments(change):
    good = {"image": noise((2, 4, 4, 3)), "boxes": WHOLE, "box_indices": [1], "crop_size": (2, 2)}
    good |= {"method": "bilinear", "extrapolation_value": 0.0, "out": None}
    with pytest.raises(ValueError, match=r"box|crops|shape|image"):
        pixlift.get_kernel("CropAndResize", "wasm")(None, **good | change)


def test_the_suite_runs_where_it_says():
    found = pixlift.diagnostics()
    assert found["features"]["document"] == (
        inside.environment != "desktop" and "worker" not in inside.environment
    )
    assert (
        inside.environment.split("-")[0].replace("ium", "e")
        in (found["versions"]["browser"] or "desktop").lower()
    )
    assert (np.empty(100_000).ctypes.data >= 1 << 31) or "high-heap" not in inside.environment
