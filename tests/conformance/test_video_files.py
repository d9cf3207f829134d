"""Real clips, decoded by the browser, against what PyAV decodes."""

import asyncio
from contextlib import aclosing, suppress

import numpy as np
import pytest

import pixlift
from tests.harness import inside
from tests.harness.samples import assert_same, fixture
from tests.harness.video_tools import assert_converted, feed_of, loaded_video, rgb_by_formula

pytestmark = [pytest.mark.page, pytest.mark.backends("wasm")]

CASES, DECODED = fixture("videos")


def check_first_frame(rgb, number):
    case, (pyav, yuv) = CASES[number], np.split(DECODED[str(number)], 2, axis=2)
    assert rgb.shape == pyav.shape
    if inside.environment.startswith("firefox"):  # which hands over a file's frames as its own RGB
        assert np.abs(rgb - rgb_by_formula(yuv, case["matrix"], case["full_range"])).mean() <= 3
        return
    assert_converted(rgb, yuv, case["matrix"], case["full_range"])
    if rgb.shape[0] % 2 == 0 or "444" in case["name"]:  # FFmpeg stretches chroma of an odd size
        assert np.abs(rgb.astype(int) - pyav).max() <= 3


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case["name"] for case in CASES])
async def test_a_clips_first_frame(number):
    video = await loaded_video(CASES[number]["name"])
    rgb = np.asarray(await pixlift.snapshot(video))
    check_first_frame(rgb, number)
    assert_same(await pixlift.from_pixels_async(video), rgb)
    for feed in ("python", "javascript"):
        async with (
            feed_of(feed, await loaded_video(CASES[number]["name"])) as given,
            aclosing(pixlift.frames(given)) as frames,
        ):
            assert_same(pixlift.from_pixels(await anext(frames)), rgb)


async def test_a_video_that_has_only_preloaded_is_never_read_as_black():
    video, rgb = await loaded_video(CASES[0]["name"]), None
    for _ in range(500):
        with suppress(ValueError):
            rgb = pixlift.from_pixels(video)
            break
        await asyncio.sleep(0.01)
    assert np.abs(rgb.astype(int) - DECODED["0"][..., :3]).mean() < 15  # in the browser's colours
