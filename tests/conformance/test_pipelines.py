"""What pipelines that are built by hand need of a Preprocessor, of resize and of crop_and_resize."""

from contextlib import closing

import numpy as np
import pytest

import pixlift
from pixlift import PixliftWarning, Preprocessor, crop_and_resize, resize
from pixlift.formats.images import png_writer
from pixlift.geometry.like import LIBRARIES
from tests.harness.js_tools import image_data, painted
from tests.harness.samples import assert_same, digest, fixture, noise, on_numpy, raw_source
from tests.harness.video_tools import noisy_frame

pytestmark = pytest.mark.backends("numpy", "wasm")

RAW = {"dtype": np.uint8, "layout": "NHWC"}
IMAGE, ALL = noise((30, 47, 3)), pytest.mark.backends("numpy", "wasm", "webgl")


def cases_of(kind):
    cases, results = fixture("pipelines")
    found = [(case, results[str(i)]) for i, case in enumerate(cases) if case["kind"] == kind]
    assert found
    return found


@pytest.mark.parametrize("kind", ["letterboxes", "transforms", "colours"])
def test_equals_ultralytics_torchvision_and_pillow(kind):
    for case, expected in cases_of(kind):
        image, prepare = noise(case["shape"]), Preprocessor(**case["options"])
        for given in (image, raw_source(image)) if kind == "colours" else (image,):
            assert (digest(prepare(given).batch) == expected).all(), case


@ALL
def test_half_pixel_crops_equal_roi_align():
    for case, expected in cases_of("crops"):
        crops = crop_and_resize(
            noise((37, 53, 3)), case["boxes"], None, case["size"], sampling="half_pixel"
        )
        np.testing.assert_allclose(crops, expected, rtol=0, atol=5e-3)


@ALL
@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_a_half_pixel_sample_is_filled_only_beyond_the_edge(method):
    ramp = np.uint8([10, 20, 30, 40]).reshape(1, 4, 1)
    row = crop_and_resize(
        ramp, [[0, -0.25, 1, 1.25]], None, (1, 12), method, -1, sampling="half_pixel"
    )
    inside = (
        [10, 12.5, 17.5, 22.5, 27.5, 32.5, 37.5, 40] if method == "bilinear" else np.repeat(ramp, 2)
    )
    np.testing.assert_allclose(row.ravel(), [-1, -1, *inside, -1, -1], rtol=0, atol=1e-3)


@pytest.mark.backends("wasm")
def test_random_half_pixel_crops_equal_the_numpy_backend():
    for seed in range(60):
        height, width, *size = (noise((4,), seed=seed) % 30 + 1).tolist()
        image, boxes = noise((height, width, 3)), noise((9, 4), "float32", seed) / 150 - 0.35
        arguments = (image, boxes, None, size, ["bilinear", "nearest"][seed % 2], 7)
        assert_same(
            crop_and_resize(*arguments, sampling="half_pixel"),
            on_numpy(crop_and_resize, *arguments, sampling="half_pixel"),
        )


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "int64", "float16", "float64"]
)
def test_nearest_takes_any_dtype_and_any_channels(dtype):
    labels, places = (
        noise((11, 17, 2), "int16").astype(dtype),
        np.arange(11 * 17, dtype="f4").reshape(11, 17),
    )
    for like in LIBRARIES:
        picked = resize(places, (7, 23), "nearest", like=like).astype(int)
        assert_same(resize(labels, (7, 23), "nearest", like=like), labels.reshape(-1, 2)[picked])
        assert_same(
            resize(labels[..., 1], (7, 23), "nearest", like=like), labels[..., 1].ravel()[picked]
        )


def test_what_looks_channels_first_is_refused_if_it_is_a_picture_or_else_warned_of():
    with pytest.raises(ValueError, match="looks channels-first"):
        resize(np.zeros((3, 48, 64), "f4"), (2, 2))
    for shape in ((1, 150, 32, 32), (21, 64, 96)):
        with pytest.warns(PixliftWarning, match="looks channels-first"):
            resize(np.zeros(shape, "f4"), (2, 2))
        with pytest.warns(PixliftWarning, match="looks channels-first"):
            crop_and_resize(np.zeros(shape, "f4"), [[0, 0, 1, 1]], None, (2, 2))
    for shape in ((1, 32, 32, 150), (3, 3, 3), (20, 30, 21), (16, 16, 16)):
        assert resize(np.zeros(shape, "f4"), (2, 2)).shape[-3:] == (2, 2, shape[-1])


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (None, {}, (30, 47)),
        (None, {"resize_to_multiple": 4}, (32, 48)),  # 7.5 fours go to 8
        (None, {"resize_to_multiple": 12}, (24, 48)),  # and 2.5 twelves to 2
        (None, {"resize_to_multiple": 99}, (99, 99)),
        (20, {"fit": "height"}, (20, 32)),
        (20, {"fit": "height", "longest_edge": 25}, (20, 25)),
        (60, {"fit": "height", "enlarge": False}, (30, 47)),
        (20, {"fit": "shortest_edge", "shrink": False}, (30, 47)),
        (60, {"fit": "shortest_edge", "shrink": False, "resize_to_multiple": 32}, (64, 96)),
        (94, {"fit": "longest_edge", "enlarge": False}, (30, 47)),
    ],
)
def test_sizes(size, options, expected):
    prepared = Preprocessor(size, **options, **RAW)(IMAGE)
    assert_same(prepared.batch[0], resize(IMAGE, expected))
    assert prepared.sizes.tolist() == [list(expected)]


@pytest.mark.parametrize("align", [None, "center"])
def test_items_of_unequal_size_are_padded_and_masked(align):
    prepare = Preprocessor(
        8, fit="height", pad_rows=True, pad_value=127.5, scale=1, layout="NHWC", align=align
    )
    boxes, images = [[0, 0, 40, 16], [3, 2, 13, 18]], [IMAGE[:16, :40], IMAGE[2:18, 3:13]]
    expected, mask = np.full((2, 8, 20, 3), 127.5, "f4"), np.ones((2, 8, 20), np.int64)
    left = 7 if align else 0
    expected[0], expected[1, :, left : left + 5] = (
        resize(images[0], (8, 20)),
        resize(images[1], (8, 5)),
    )
    mask[1, :, :left] = mask[1, :, left + 5 :] = 0
    for prepared in (prepare(IMAGE, boxes), prepare.many(iter(images))):
        assert_same(prepared.batch, expected)
        assert_same(prepared.pixel_mask, mask)
        assert prepared.sizes.tolist() == [[8, 20], [8, 5]]
    assert prepared.points_to_source([[left + 1, 4], [99, 99]], 1).tolist() == [[2, 8], [10, 16]]


def test_many_takes_any_images_and_names_a_bad_one():
    prepare, rgba = Preprocessor((5, 6)), noise((9, 4, 4))
    images = [IMAGE, raw_source(rgba), rgba[..., 0], IMAGE.astype("f4")]
    assert_same(prepare.many(images).batch, np.concatenate([prepare(one).batch for one in images]))
    assert_same(prepare.many(IMAGE[None]).batch, prepare(IMAGE).batch)
    assert (prepare.many([]).batch.shape, prepare.many([]).sizes.shape) == ((0, 3, 5, 6), (0, 2))
    with pytest.raises(TypeError, match=r"images\[1\]: image has dtype float64"):
        prepare.many([IMAGE, IMAGE / 1])
    with pytest.raises(TypeError, match="expected a list of images"):
        prepare.many(IMAGE)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_grey_and_a_background_with_a_box_that_overhangs(dtype):
    rgba = noise((9, 21, 4), dtype)
    prepare = Preprocessor(None, channel_order="L", background=(9, 130, 200), pad_value=77, scale=1)
    alpha = rgba[..., 3:] / 255
    grey = (rgba[..., :3] * alpha + np.array([9, 130, 200]) * (1 - alpha)) @ [0.299, 0.587, 0.114]
    batch = prepare(rgba, [[-2, 0, 21, 10]]).batch
    expected = np.pad(grey, ((0, 1), (2, 0)), constant_values=77)
    np.testing.assert_allclose(batch[0, 0], expected, rtol=0, atol=1 if dtype == "uint8" else 1e-3)
    assert_same(batch, on_numpy(prepare, rgba, [[-2, 0, 21, 10]]).batch)


@pytest.mark.browser
async def test_a_background_is_the_same_through_a_canvas_a_file_and_planes():
    rgba, prepare = noise((18, 38, 4)), Preprocessor(None, background=255, **RAW)
    expected = np.rint(255 - (255.0 - rgba[..., :3]) * rgba[..., 3:] / 255).astype("u1")
    assert_same(prepare(image_data(rgba)).batch[0], expected)
    assert_same(await pixlift.read_image(png_writer.encode(rgba), background=255), expected)
    assert (await pixlift.read_image(png_writer.encode(rgba), 4, background=255))[
        ..., 3
    ].min() == 255
    assert np.abs(prepare(painted(rgba)).batch[0].astype(int) - expected).max() <= 1
    with closing(noisy_frame("I420A")[0]) as frame:
        taken = await pixlift.snapshot(frame)
    grey = Preprocessor((9, 9), background=(1, 2, 3), channel_order="L", like="torchvision")
    assert_same(grey(taken).batch, on_numpy(grey, pixlift.from_pixels(taken, 4)).batch)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"size": None, "fit": "letterbox"}, "size=None.*fit="),
        ({"size": None, "shrink": False}, "size=None.*shrink="),
        ({"enlarge": False}, "enlarge=.*fit='stretch'"),
        ({"fit": "letterbox", "shrink": False}, "shrink=.*fit='letterbox'"),
        ({"size": 9, "fit": "height", "enlarge": False, "shrink": False}, "enlarge=.*shrink="),
        ({"fit": "letterbox", "resize_to_multiple": 8}, "resize_to_multiple.*fit="),
        ({"align": "center"}, "align.*fit='letterbox'"),
        ({"channel_order": "L", "mean": [0, 0.5, 1]}, "mean.*channel_order="),
        ({"background": 256}, "background is"),
    ],
)
def test_what_makes_no_sense_together(options, names):
    with pytest.raises(ValueError, match=names):
        Preprocessor(**{"size": (4, 4)} | options)
