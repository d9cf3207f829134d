import numpy as np
import pytest

import pixlift
from pixlift import Preprocessor, resize
from pixlift.core import HeldPixels
from pixlift.geometry.like import LIBRARIES
from tests.harness.js_tools import image_data
from tests.harness.kernels import using_kernel
from tests.harness.samples import assert_same, noise, on_numpy, over_white, raw_source

pytestmark = pytest.mark.backends("numpy", "wasm")

RAW = {"dtype": np.uint8, "layout": "NHWC"}
IMAGE = noise((30, 47, 3))


def test_a_letterbox_and_the_way_back():
    image = noise((2, 4, 3))
    prepared = Preprocessor((4, 4), fit="letterbox", like="opencv", pad_value=114, **RAW)(image)
    assert_same(prepared.batch[0], np.pad(image, ((1, 1), (0, 0), (0, 0)), constant_values=114))
    assert prepared.boxes_to_source([[1, 1, 3, 2], [-5, 0, 9, 4]]).tolist() == [
        [1, 0, 3, 1],
        [0, 0, 4, 2],
    ]
    assert prepared.boxes_to_source([]).shape == (0, 4)


def test_a_letterbox_has_its_odd_pixel_at_the_end_and_maps_by_each_axis_gain():
    prepared = Preprocessor((20, 20), fit="letterbox", like="opencv", pad_value=7, **RAW)(IMAGE)
    resized = resize(IMAGE, (13, 20), like="opencv")  # 30 * 20 / 47 is 12.8
    assert_same(prepared.batch[0], np.pad(resized, ((3, 4), (0, 0), (0, 0)), constant_values=7))
    assert prepared.points_to_source([[0, 3], [10, 9.5], [20, 16]]).tolist() == [
        [0, 0],
        [23.5, 15],
        [47, 30],
    ]


@pytest.mark.parametrize(
    ("like", "method"),
    [
        ("pillow", "lanczos"),
        ("pillow", "nearest"),
        ("opencv", "bilinear"),
        ("opencv", "area"),
        ("tensorflow", "bilinear"),
    ],
)
def test_a_centre_crop_is_part_of_the_whole_resize(like, method):
    options = {"like": like, "method": method, "layout": "NHWC", "scale": 1}
    prepared = Preprocessor(20, fit="shortest_edge", center_crop=(9, 12), **options)(IMAGE)
    assert_same(
        prepared.batch[0], resize(IMAGE, (20, 31), method, like=like)[5:14, 9:21].astype("f4")
    )
    np.testing.assert_allclose(
        prepared.points_to_source([0, 0]), [9 * 47 / 31, 5 * 30 / 20], rtol=1e-6
    )


def test_longest_edge_and_padding_to_a_multiple():
    batch = Preprocessor(20, fit="longest_edge", pad_to_multiple=8, pad_value=9, **RAW)(IMAGE).batch
    assert_same(
        batch[0], np.pad(resize(IMAGE, (13, 20)), ((0, 3), (0, 4), (0, 0)), constant_values=9)
    )
    assert Preprocessor(20, fit="shortest_edge", longest_edge=25)(IMAGE).batch.shape == (
        1,
        3,
        16,
        25,
    )
    cropped = Preprocessor((30, 47), center_crop=5, pad_to_multiple=8, **RAW)(IMAGE).batch
    assert_same(cropped[0], np.pad(IMAGE[12:17, 21:26], ((0, 3), (0, 3), (0, 0))))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_normalising_in_bgr_order(dtype):
    image, mean, std, pad = (
        noise((3, 4, 3), dtype),
        np.float32([1, 2, 3]),
        np.float32([4, 5, 6]),
        [7, 8, 9],
    )
    options = {"scale": 0.3, "mean": mean, "std": std, "pad_value": pad, "channel_order": "BGR"}
    batch = Preprocessor((4, 4), **options)(image, [[0, 0, 4, 4]]).batch
    pixels = np.vstack([image[..., ::-1], [[pad] * 4]]).astype(float)
    assert_same(batch[0], ((np.float32(pixels * 0.3) - mean) / std).transpose(2, 0, 1))
    assert_same(Preprocessor((3, 4), pad_to_multiple=4, **options)(image).batch, batch)


def test_grey_is_repeated_and_without_a_background_alpha_is_dropped():
    prepare, rgba = Preprocessor((5, 6), method="bicubic", background=None), noise((9, 9, 4))
    for boxes in (None, [[-2, 1, 6, 12]]):
        assert_same(prepare(rgba, boxes).batch, prepare(rgba[..., :3].copy(), boxes).batch)
        assert_same(prepare(rgba[..., 0], boxes).batch, prepare(rgba[..., [0, 0, 0]], boxes).batch)


def check_rows_are_slices(source, rgb):
    prepare = Preprocessor((8, 10), fit="letterbox", pad_value=114, method="bicubic")
    boxes = [
        [3, 4, 30, 20],
        [0.5, 1.5, 20.4, 9.6],
        [-5, 20, 9, 38],
        [-20, -20, -10, -5],
        [7, 7, 7, 7.2],
    ]
    rounded = [[3, 4, 30, 20], [0, 2, 20, 10], [-5, 20, 9, 38], [-20, -20, -10, -5], [7, 7, 8, 8]]
    prepared, padded = (
        prepare(source, boxes),
        np.pad(rgb, ((20, 20), (20, 20), (0, 0)), constant_values=114),
    )
    for item, (x1, y1, x2, y2) in zip(prepared.batch, np.add(rounded, 20), strict=True):
        assert_same(item, prepare(padded[y1:y2, x1:x2].copy()).batch[0])
    assert prepared.boxes_to_source([0, 2, 10, 6], row=1).tolist() == [0, 2, 20, 10]
    assert prepare(source, []).batch.shape == (0, 3, 8, 10)
    assert_same(prepare(source).batch, prepare(rgb.copy()).batch)


def test_each_row_is_its_box_sliced_out():
    rgba = noise((30, 47, 4))
    check_rows_are_slices(IMAGE, IMAGE)
    check_rows_are_slices(raw_source(rgba), over_white(rgba))
    check_rows_are_slices(HeldPixels(rgba), over_white(rgba))  # as a pipeline captures a canvas


@pytest.mark.browser
def test_each_row_is_its_box_sliced_out_of_a_source():
    rgba = noise((30, 47, 4), seed=3)
    check_rows_are_slices(image_data(rgba), over_white(rgba))


@pytest.mark.parametrize(
    ("options", "boxes", "message"),
    [
        ({"size": 9, "fit": "shortest_edge"}, [[0, 0, 9, 9], [0, 0, 9, 20]], "unequal size"),
        ({}, [[9, 0, 3, 5]], r"boxes\[0\].*x1 <= x2"),
        ({}, [[0, 0, 1e30, 1e30]], "1 GiB"),
        ({"size": (10_000, 10_000)}, None, "1 GiB"),
        ({"std": [1, 0, 1]}, None, "std"),
        ({"pad_value": 0.5, "dtype": "uint8"}, None, "pad_value.*dtype"),
        ({"dtype": "uint8", "mean": 0.5}, None, "leave out scale"),
        ({"longest_edge": 9}, None, "fit='shortest_edge'"),
    ],
)
def test_refusals(options, boxes, message):
    with pytest.raises(ValueError, match=message):
        Preprocessor(**{"size": (4, 4)} | options)(IMAGE, boxes)


@pytest.mark.backends("wasm")
def test_random_batches_equal_the_numpy_backend():
    random = np.random.default_rng(3)
    recipes = [(like, method) for like, one in LIBRARIES.items() for method in one.methods]
    for seed in range(250):
        like, method = recipes[seed % len(recipes)]
        dtype = random.choice(["u1", "u1", "u1", "f4"])
        image = noise((*random.integers(1, 70, 2), random.choice([1, 3, 4])), dtype, seed)
        image = image[:, :: random.choice([1, 1, -1]), :: random.choice([1, -1])]
        if image.shape[2] == 4:  # opaque rows take a way of their own
            image[random.random(len(image)) < 0.7] = 255
        corners = random.uniform(-9, 75, (4, 2, 2))
        boxes = np.sort(corners, axis=1).reshape(4, 4) if seed % 3 else None
        values = [
            {},
            {"dtype": "uint8"},
            {"mean": random.random(3), "std": random.random(3) + 0.1},
            {"scale": random.normal(), "mean": -0.0},
        ][random.integers(4)]
        prepare = Preprocessor(
            random.integers(1, 50, 2),
            fit=str(random.choice(["stretch", "letterbox"])),
            center_crop=random.integers(1, 50, 2) if seed % 4 == 0 else None,
            pad_value=random.integers(0, 256, 3),
            method=method,
            like=like,
            channel_order=str(random.choice(["RGB", "BGR"])),
            background=random.integers(0, 256, 3) if seed % 5 < 3 else None,
            layout=str(random.choice(["NCHW", "NHWC"])),
            **values,
        )
        assert_same(prepare(image, boxes).batch, on_numpy(prepare, image, boxes).batch)


def test_a_batch_is_one_call_to_one_kernel():
    backend, calls = pixlift.get_backend(), []
    kernel = pixlift.get_kernel("_Prepare", backend)
    with using_kernel("_Prepare", backend, lambda *a, **k: calls.append(1) or kernel(*a, **k)):
        far = [[1e30, -1e30, 1e30, -1e30], [-1e12, 3, -1e12, 9]]
        batch = Preprocessor((2, 2), pad_value=7, **RAW)(IMAGE, [[1, 2, 3, 4]] * 40 + far).batch
    assert_same(batch, np.uint8([IMAGE[2:4, 1:3]] * 40 + [np.full((2, 2, 3), 7)] * 2))
    assert calls == [1]


def test_a_coordinate_that_is_not_finite_spoils_no_other():
    points = Preprocessor((15, 47))(IMAGE).points_to_source([[np.inf, 2], [3, np.nan]])
    assert_same(points, np.float32([[47, 4], [3, np.nan]]))


@pytest.mark.parametrize(
    "options", [{}, {"scale": 1, "mean": 127.5, "std": 128}, {"dtype": "uint8"}]
)
def test_floats_in_0_to_1_are_refused_where_bytes_are_expected(options):
    fractions, prepare = noise((300, 300, 3), "float32") / 255, Preprocessor((4, 4), **options)
    for image in (fractions, fractions * 2 - 1):
        with pytest.raises(ValueError, match=r"reach only 1.*image \* 255"):
            prepare(image)
    Preprocessor((4, 4), scale=1, mean=0.5, std=0.25)(fractions)
    prepare(fractions * 0)
    with pytest.warns(pixlift.PixliftWarning, match="all but black"):  # as a fade from black is
        prepare(fractions.round())
    fractions[1, 1] = 200  # a dark picture with one star, which no grid of samples would meet
    prepare(fractions)
