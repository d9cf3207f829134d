"""Real clips, decoded by the browser, against what PyAV decodes."""

import asyncio
from contextlib import closing, contextmanager, suppress
from functools import partial

import numpy as np
import pytest

import pixlift
from tests.harness import inside
from tests.harness.js_tools import evaluate, js, replaced, until
from tests.harness.samples import FIXTURES, assert_same, fixture
from tests.harness.video_tools import (
    assert_converted,
    first_frame,
    frame_of,
    loaded_video,
    made,
    new_video,
    noisy_frame,
    rgb_by_formula,
)

pytestmark = [pytest.mark.page, pytest.mark.backends("wasm")]

CASES, DECODED = fixture("videos")


def block_means(rgb):
    """Of the clips' blocks of one colour, without the edges at which chroma may be smoothed."""
    height, width = (side // 6 * 6 for side in rgb.shape[:2])
    return (
        rgb[:height, :width].reshape(height // 6, 6, width // 6, 6, 3)[:, 2:4, :, 2:4].mean((1, 3))
    )


def check_first_frame(rgb, number):
    case, (pyav, yuv) = CASES[number], np.split(DECODED[str(number)], 2, axis=2)
    name, matrix, full_range = case["name"], case["matrix"], case["full_range"]
    assert rgb.shape == pyav.shape
    if inside.environment.startswith("firefox"):  # which hands over a file's frames as its own RGB
        assert np.abs(rgb - rgb_by_formula(yuv, matrix, full_range)).mean() <= 3
    elif inside.environment.startswith("webkit") and "-0-" not in name:  # which has to draw it
        turns = int(name.split("-")[4]) // 90
        ours, theirs = (block_means(np.rot90(image, -turns)) for image in (rgb, pyav))
        assert np.abs(ours - theirs).mean() <= 3
    elif inside.environment.startswith("webkit") and name.startswith("h264") and full_range:
        assert_converted(rgb, yuv, matrix, full_range=False)  # as it labels the frame
    elif inside.environment.startswith("webkit") and "444" in name:  # which it converts itself
        assert np.abs(rgb - rgb_by_formula(yuv, matrix, full_range)).max() <= 2
    else:
        assert_converted(rgb, yuv, matrix, full_range)
        if rgb.shape[0] % 2 == 0 or "444" in name:  # FFmpeg stretches chroma of an odd size
            assert np.abs(rgb.astype(int) - pyav).max() <= 3


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case["name"] for case in CASES])
async def test_a_clips_first_frame(number):
    video = await loaded_video(CASES[number]["name"])
    rgb = np.asarray(await pixlift.snapshot(video))
    check_first_frame(rgb, number)
    assert_same(await pixlift.from_pixels_async(video), rgb)
    frame = await first_frame(await loaded_video(CASES[number]["name"]))
    assert_same(np.asarray(frame), rgb)


async def awaited_reads_of(video):
    found = [await pixlift.snapshot(video), await first_frame(video)]
    return np.array([*found, await pixlift.from_pixels_async(video)], int)


async def every_read_of(video):
    """The first frame, in each way that a video element can be read."""
    found, canvas = list(await awaited_reads_of(video)), evaluate("new OffscreenCanvas(1, 1)")
    pixlift.draw(video, canvas)
    found += [pixlift.from_pixels(video), pixlift.from_pixels(canvas)]
    with closing(await unpooled(js.VideoFrame.new(video))) as copy:  # as when a worker's call waits
        return np.array([*found, await pixlift.from_pixels_async(copy)], int)


async def unpooled(frame):
    return await (await evaluate("import(new URL('/worker/unpool.js', location.href))")).unpooled(
        frame
    )


# Without WebGL, Chromium converts HDR in its own way.
@pytest.mark.environments("chromium-page", "firefox-page", "webkit-page")
@pytest.mark.parametrize(
    ("content", "rgb"),
    [
        (partial(made, "hdr_clip", [rgb] * 2, transfer), rgb)
        for transfer, rgb in [("hlg", (255, 255, 255)), ("hlg", (200, 30, 30)), ("pq", (128,) * 3)]
    ],
)
async def test_hdr_is_converted_however_it_is_read(content, rgb):
    # Elsewhere only the file says that it is HDR, and reading that takes an await.
    read = every_read_of if "chromium" in inside.environment else awaited_reads_of
    # One clip comes as from a host that ignores a request for a range.
    fetch = "(url) => original(url)" if rgb[0] == 200 else "original"
    with replaced("globalThis", "fetch", fetch):
        found = await read(await loaded_video(content))
    assert (found.shape[1:], found[:, :12].max() <= 6) == ((96, 64, 3), True)
    found = found[:, 24:]
    most = 8 if "webkit" in inside.environment else 6  # its own RGB of the signal is 4 levels off
    assert found.min() >= 235 if rgb[1] == 255 else np.abs(found - rgb).max() <= most


async def test_a_video_that_is_coded_as_rgb():
    content = (FIXTURES / "odd_clips/rgb-coded.webm").read_bytes()
    assert (
        np.abs((await every_read_of(await loaded_video(content)))[:, 56, 8] - (200, 30, 30)).max()
        <= 2
    )


@pytest.mark.environments("chromium-page")
async def test_a_decoders_buffer_is_given_back_even_if_it_is_called_rgba():
    for alpha, is_copied in ((255, True), (128, False)):
        pixels = np.full((4, 6, 4), (10, 20, 30, alpha), np.uint8)
        frame = frame_of(pixels.ravel(), "RGBA", 4, 6)
        with closing(await unpooled(frame)) as kept:
            assert (kept != frame, not frame.codedWidth) == (is_copied, is_copied)
            assert np.abs(pixlift.from_pixels(kept, 4).astype(int) - pixels).max() <= 1


@contextmanager
def giving_up_on(draws):
    """As WebKitGTK does on a busy machine, these draws of video take 200 ms and draw nothing."""
    draw = f"""((count) => function (source, ...place) {{
        const isVideo = source instanceof VideoFrame || source instanceof HTMLVideoElement;
        if (!isVideo || !{list(draws)}.includes(count++)) return original.call(this, source, ...place);
        for (const end = performance.now() + 200; performance.now() < end; );
    }})(0)"""
    with (
        replaced("CanvasRenderingContext2D.prototype", "drawImage", draw),
        replaced("OffscreenCanvasRenderingContext2D.prototype", "drawImage", draw),
    ):
        yield


@pytest.mark.parametrize("name", ["upright", "rotated"])
async def test_a_frame_that_the_browser_gave_up_drawing_is_drawn_again(name):
    number = next(
        n for n, case in enumerate(CASES) if ("-0-" in case["name"]) == (name == "upright")
    )
    video = await loaded_video(CASES[number]["name"])
    with giving_up_on([0, 1]):
        check_first_frame(pixlift.from_pixels(await first_frame(video)), number)


async def test_a_frame_that_the_browser_keeps_giving_up_on_is_never_read_as_black():
    frame, _ = noisy_frame()
    with closing(frame):
        drawn = pixlift.from_pixels(frame)
        assert drawn.any()
        with giving_up_on([0, 1]):
            assert_same(pixlift.from_pixels(frame), drawn)
        with giving_up_on(range(10)), pytest.raises(ValueError, match="too slow to draw"):
            pixlift.from_pixels(frame)


async def test_draw_never_shows_black_for_a_frame_that_the_browser_gave_up_on():
    frame, _ = noisy_frame()
    with closing(frame):
        canvas = evaluate("new OffscreenCanvas(1, 1)")
        with giving_up_on([0, 1]):
            pixlift.draw(frame, canvas)
        assert_same(pixlift.from_pixels(canvas), pixlift.from_pixels(frame))
        with giving_up_on(range(11)), pytest.raises(ValueError, match="too slow to draw"):
            pixlift.draw(frame, canvas)


@pytest.mark.environments("firefox-page", "webkit-page")  # Chromium has no need to draw it
async def test_a_feed_that_the_browser_keeps_giving_up_on_is_an_error():
    video = await loaded_video(CASES[0]["name"])
    with giving_up_on(range(30)), pytest.raises(ValueError, match="too slow to draw"):
        await first_frame(video)


async def test_a_video_that_has_only_preloaded_is_never_read_as_black():
    video, rgb = await loaded_video(CASES[0]["name"]), None
    for _ in range(500):
        with suppress(ValueError):
            rgb = pixlift.from_pixels(video)
            break
        await asyncio.sleep(0.01)
    assert np.abs(rgb.astype(int) - DECODED["0"][..., :3]).mean() < 15  # in the browser's colours


def step_of(source):
    """Which frame of steps.mp4 it shows. Black would be -1."""
    return round(pixlift.from_pixels(source).mean() / 20) - 1


async def test_a_video_is_read_in_its_first_frame_callback():
    def read(video):
        try:
            return step_of(video)
        except ValueError:  # now and then, Firefox calls back while it still has nothing to draw
            if not (inside.environment.startswith("firefox") and video.readyState == 1):
                raise
            return None

    steps = set()
    for _ in range(12):  # Chromium's readyState is then still 1, now and then
        video = new_video("steps.mp4")
        read_there = evaluate(
            """(video, read) => new Promise((resolve, reject) =>
              video.requestVideoFrameCallback(() => Promise.try(read, video).then(resolve, reject)))""",
            video,
            read,
        )
        steps.add(await read_there)
    assert steps - {None} == {0}


async def test_a_frame_is_read_though_the_ready_state_lags():
    video = await loaded_video("steps.mp4")
    await pixlift.snapshot(video)
    with replaced("HTMLMediaElement.prototype", "readyState", "1"):
        assert step_of(video) == 0
        assert step_of(await asyncio.wait_for(first_frame(video), 20)) == 0


async def test_a_seeking_video_never_gives_its_old_frame():
    video = await loaded_video("steps.mp4")
    assert step_of(await pixlift.snapshot(video)) == 0
    for step in (5, 2, 3, 8):
        video.currentTime = (step + 0.5) / 5
        with suppress(ValueError):  # that it has no frame yet
            assert step_of(video) == step
        frame = await first_frame(video)
        assert (step_of(frame), int(frame.time * 5 + 0.01), frame.index) == (step, step, 0)
        await until(lambda: not video.seeking)
        video.currentTime = (step - 0.5) / 5
        frame = await pixlift.snapshot(video)
        assert (step_of(frame), int(frame.time * 5 + 0.01), frame.index) == (
            step - 1,
            step - 1,
            None,
        )
