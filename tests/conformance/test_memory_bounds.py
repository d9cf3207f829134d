"""The bounds in docs/limits.md, over random shapes. tracemalloc sees NumPy's arrays and scratch."""

import random
import tracemalloc

import numpy as np
import pytest

import pixlift
from pixlift.geometry.like import LIBRARIES
from tests.harness.samples import noise, raw_source
from tests.harness.sources import each_source

pytestmark = [
    pytest.mark.backends("numpy", "wasm"),
    pytest.mark.environments("desktop", "chromium-page", "webkit-worker"),
]

MEGABYTE, FOR_EACH_PIXEL_OF_A_SIDE = 1 << 20, 256
SIDES = (1, 1, 2, 3, 9, 40, 300, 640, 1500, 6000)


def check_bound(call, image, *sizes, between_passes=0):
    frame = image.nbytes if isinstance(image, np.ndarray) else len(image["data"])
    tracemalloc.start()
    try:
        result = call(image)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    tables = FOR_EACH_PIXEL_OF_A_SIDE * max(max(size) for size in sizes)
    assert result.nbytes <= peak, sizes
    assert peak <= result.nbytes + frame + MEGABYTE + tables + between_passes, sizes


def any_size(chance, most=500_000):
    while (size := (chance.choice(SIDES), chance.choice(SIDES)))[0] * size[1] > most:
        pass
    return size


def any_image(chance, size):
    kind = chance.choice(["uint8", "uint8", "float32", "source", "turned"])
    if kind == "source":
        return raw_source(noise((*size, 4)))
    if kind == "turned":
        return noise((*size[::-1], 3)).swapaxes(0, 1)
    return noise((*size, chance.choice([1, 3, 4])), kind)


def any_method(chance):
    like = chance.choice(sorted(LIBRARIES))
    return {"like": like, "method": chance.choice(LIBRARIES[like].methods)}


def between(old, new, options):
    """Pillow's filters may hold what lies between their passes."""
    is_filter = (
        options["like"] not in ("opencv", "tensorflow") and "nearest" not in options["method"]
    )
    return 4 * old[0] * new[1] * is_filter


def warmed_up():
    """The first call of each op imports its kernel."""
    image = noise((2, 2, 3))
    pixlift.resize(raw_source(noise((2, 2, 4))), (1, 1))
    pixlift.crop_and_resize(image, [[0, 0, 1, 1]], crop_size=(1, 1))
    pixlift.Preprocessor((1, 1))(image)


@pytest.mark.parametrize("seed", range(4))
def test_resize(seed):
    warmed_up()
    chance = random.Random(seed)
    for _ in range(12):
        old, new, options = any_size(chance), any_size(chance), any_method(chance)
        check_bound(
            lambda image, new=new, options=options: pixlift.resize(image, new, **options),
            any_image(chance, old),
            *(old, new),
            between_passes=between(old, new, options),
        )


@pytest.mark.parametrize("seed", range(2))
def test_crop_and_resize(seed):
    warmed_up()
    chance = random.Random(seed)
    for _ in range(12):
        old, count = any_size(chance), chance.choice([1, 3, 70])
        new, boxes = any_size(chance, 500_000 // count), noise((count, 4), "float32") / 150 - 0.3
        check_bound(
            lambda image, new=new, boxes=boxes: pixlift.crop_and_resize(image, boxes, None, new),
            any_image(chance, old),
            *(old, new),
        )


@pytest.mark.parametrize("seed", range(4))
def test_preprocessor_with_boxes_that_overhang(seed):
    warmed_up()
    chance = random.Random(seed)
    for _ in range(8):
        whole, old, new = any_size(chance), any_size(chance, 2_000_000), any_size(chance)
        options, (top, left) = any_method(chance), (-chance.randrange(side) for side in old)
        prepare, box = (
            pixlift.Preprocessor(new, background=chance.choice([None, 255]), **options),
            [left, top, left + old[1], top + old[0]],
        )
        check_bound(
            lambda image, prepare=prepare, box=box: prepare(image, [box]).batch,
            any_image(chance, whole),
            *(old, new),
            between_passes=between(old, new, options),
        )


@pytest.mark.usually_in("chromium-page")
@pytest.mark.one_backend
def test_one_pixel_enlarged_and_a_box_far_larger_than_its_image():
    warmed_up()
    for method in LIBRARIES["opencv"].methods:
        check_bound(
            lambda image, method=method: pixlift.resize(image, (640, 640), method, like="opencv"),
            raw_source(noise((1, 1, 4))),
            (640, 640),
        )
    prepare = pixlift.Preprocessor((8, 8))
    check_bound(
        lambda image: prepare(image, [[-3000, -3000, 3000, 3000]]).batch,
        noise((100, 100, 3)),
        (6000, 6000),
    )


def peak_of(function, *arguments, **keywords):
    """Of the second call, as the first imports kernels."""
    function(*arguments, **keywords)
    tracemalloc.start()
    try:
        function(*arguments, **keywords)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.environments("desktop", "chromium-page")
def test_logits_become_720p_labels_in_under_ten_megabytes():
    prepare, frame = pixlift.Preprocessor((64, 64)), np.zeros((720, 1280), np.uint8)
    logits = noise((21, 128, 128), "float32")
    for row in ({}, {"matrices": [[0.2, 0.01, -9], [-0.01, 0.2, 3]]}):
        peak = peak_of(prepare(frame, **row).masks_to_source, logits, argmax=True)
        assert 4 * frame.size < peak < 10_000_000, row


@pytest.mark.browser
@pytest.mark.backends("wasm")
@pytest.mark.environments("chromium-page")
async def test_a_small_warp_of_a_source_holds_only_about_what_it_covers():
    prepare, matrix = pixlift.Preprocessor((32, 32)), [[0.9, 0.2, -500], [-0.2, 0.9, -150]]
    quad = [[500, 300], [540, 310], [535, 335], [495, 325]]
    for source, rgba in await each_source(600, 800):
        pixlift.resize(source, (1, 1))  # a translucent snapshot is laid over white once, and kept
        assert peak_of(pixlift.warp, source, matrix, (32, 32)) < rgba.nbytes / 4
        assert peak_of(prepare, source, matrices=matrix) < rgba.nbytes / 4
        assert peak_of(prepare, source, quads=[quad]) < rgba.nbytes / 4
