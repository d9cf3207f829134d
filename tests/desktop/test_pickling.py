"""A DataLoader's workers, or any process pool, get their objects by pickle."""

import asyncio
import pickle
from contextlib import aclosing

import numpy as np
import pytest

import pixlift
from pixlift import Preprocessor
from pixlift.geometry.like import LIBRARIES
from pixlift.preprocess.configs.families import FAMILIES
from tests.harness.configs import config_of
from tests.harness.samples import FIXTURES, assert_same, noise

IMAGE = noise((40, 47, 3))
FITS = {
    "stretch": (40, 9),
    "letterbox": (8, 9),
    "shortest_edge": 8,
    "longest_edge": 8,
    "height": 8,
}


def sent(value):
    return pickle.loads(pickle.dumps(value))


def check_sending(prepare, **parts):
    prepared = prepare(IMAGE, **parts)
    for copy in (sent(prepare)(IMAGE, **parts), sent(prepared)):
        assert_same(copy.batch, prepared.batch)
        assert_same(copy.matrices, prepared.matrices)


@pytest.mark.parametrize("like", LIBRARIES)
def test_a_preprocessor_and_what_it_returns(like):
    for method in LIBRARIES[like].methods:
        for fit, size in FITS.items():
            check_sending(Preprocessor(size, fit=fit, method=method, like=like))
    prepare = Preprocessor((8, 9), like=like)
    check_sending(prepare, matrices=[[[1, 0.2, 0], [0, 1, 3]]])
    check_sending(prepare, quads=[[[1, 2], [30, 1], [33, 20], [0, 25]], [[0, 0]] * 4])


@pytest.mark.parametrize("like", ["pillow", "torchvision"])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family(name, like):
    """Its own size is too slow to try for each, so the copy is held to the same recipe."""
    prepare = Preprocessor.from_config(config_of(name, {}), like=like)
    assert repr(sent(prepare)._recipe) == repr(prepare._recipe)


@pytest.mark.parametrize("crop_mode", ["center", "squash", "border"])
def test_timm(crop_mode):
    settings = {"input_size": [3, 8, 12], "interpolation": "bicubic", "crop_mode": crop_mode}
    check_sending(Preprocessor.from_config({"pretrained_cfg": settings | {"mean": 0, "std": 1}}))


def test_regions():
    regions = sent(pixlift.find_regions([[1, 0, 0, 1], [0, 1, 0, 1]]))
    assert regions.boxes.tolist() == [[0, 0, 2, 2], [3, 0, 4, 2]]


def test_a_frame_of_a_video_file():
    async def second_frame():
        async with aclosing(pixlift.read_video(FIXTURES / "videos/steps.mp4")) as frames:
            await anext(frames)
            return await anext(frames)

    frame = asyncio.run(second_frame())
    copy = sent(frame)
    assert (copy.index, copy.time) == (1, frame.time)
    assert_same(np.asarray(copy), np.asarray(frame))
