"""Each test runs on both feeds: Python's own, and the page's end of a worker's."""

import asyncio
import time
from contextlib import aclosing, nullcontext

import numpy as np
import pytest

from pixlift import diagnostics, frames, from_pixels, snapshot
from pixlift.host.browser.sources.video import has_frame
from tests.harness import inside
from tests.harness.js_tools import (
    evaluate,
    js,
    painted,
    playing,
    read_bytes,
    replaced,
    stop,
    stream_of,
    until,
)
from tests.harness.samples import assert_same
from tests.harness.video_tools import assert_converted, feed_of, loaded_video

pytestmark = [pytest.mark.page, pytest.mark.backends("wasm")]

BOTH = pytest.mark.parametrize("feed", ["python", "javascript"])


async def frames_of(feed, video_or_stream):
    async with feed_of(feed, video_or_stream) as given, aclosing(frames(given)) as each:
        async for frame in each:
            yield frame


def is_closed(frame):
    return not (getattr(frame, "codedWidth", 0) or getattr(frame, "width", 0))


@BOTH
@pytest.mark.parametrize("from_video", [True, False])
@pytest.mark.parametrize(
    "removed",
    [
        None,
        ("globalThis", "VideoFrame"),
        ("HTMLVideoElement.prototype", "requestVideoFrameCallback"),
        ("Promise", "withResolvers"),
    ],
    ids=str,
)
async def test_a_camera_gives_frames_that_are_closed_until_it_stops(feed, from_video, removed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    seen = []
    with replaced(*removed) if removed else nullcontext():
        async for frame in frames_of(feed, playing(stream) if from_video else stream):
            assert all(map(is_closed, seen))
            assert from_pixels(frame).shape == (480, 640, 3)
            seen.append(frame)
            if len(seen) == 3:
                stop(stream)
    assert [is_closed(frame) for frame in seen] == [True] * 3


@BOTH
async def test_a_slow_consumer_gets_the_newest_frame(feed):
    canvas = painted(np.zeros((16, 16, 4), np.uint8), element=True)
    stream, levels = stream_of(canvas), []
    witness = playing(stream)  # shows how far the stream has come
    async with aclosing(frames_of(feed, stream)) as video:
        async for frame in video:
            levels.append(int(from_pixels(frame)[0, 0, 0]))
            if len(levels) == 3:
                break
            for level in (20, 40, 60, 80, 100):  # frames that a queue would deliver
                evaluate(
                    f"(c) => {{ c.fillStyle = 'rgb({levels[-1] + level} 0 0)'; c.fillRect(0, 0, 16, 16); }}",
                    canvas.getContext("2d"),
                )
                await asyncio.sleep(0.06)
            await until(
                lambda: (
                    has_frame(witness)
                    and abs(int(from_pixels(witness)[0, 0, 0]) - levels[-1] - 100) < 10
                )
            )
            await asyncio.sleep(0.5)
    assert is_closed(frame)
    assert stream.active
    stop(stream)
    np.testing.assert_allclose(levels, [0, 100, 200], atol=8)


@BOTH
async def test_a_video_file_ends_and_a_blocking_consumer_still_lets_it_play(feed):
    video = await loaded_video("steps.mp4")
    await video.play()
    times = []
    async for _ in frames_of(feed, video):
        times.append(video.currentTime)
        time.sleep(0.05)
    assert video.ended
    assert len(set(times)) >= 2


@BOTH
@pytest.mark.environments("chromium-page")
async def test_a_camera_whose_frames_lie_upside_down_without_saying_so(feed):
    as_on_an_iphone = """class extends original {
      constructor(source, options) {
        if (!(source instanceof HTMLVideoElement && globalThis.isTurned)) return new original(source, options);
        new original(source).close();
        const context = new OffscreenCanvas(source.videoWidth, source.videoHeight).getContext("2d");
        context.rotate(Math.PI);
        context.drawImage(source, -source.videoWidth, -source.videoHeight);
        return new original(context.canvas, { timestamp: 0 });
      }
    }"""
    picture = np.full((16, 32, 4), 255, np.uint8)
    picture[:8, :16, :3] = 0
    canvas = painted(picture, element=True)
    stream, turns = stream_of(canvas), [False, True, True, False]
    restore = evaluate("""((saved) => (delete VideoFrame.prototype.rotation,
      () => Object.defineProperty(VideoFrame.prototype, "rotation", saved)
    ))(Object.getOwnPropertyDescriptor(VideoFrame.prototype, "rotation"))""")
    try:
        with replaced("globalThis", "VideoFrame", as_on_an_iphone):
            async with aclosing(frames_of(feed, stream)) as each:
                for js.isTurned in turns:
                    canvas.getContext("2d").drawImage(canvas, 0, 0)
                    grey = from_pixels(await anext(each))[..., 1]
                    assert (grey[4, 4] < 20, grey[12, 28] > 235) == (True, True)
    finally:
        restore()
        stop(stream)


@BOTH
async def test_a_stream_plays_only_while_a_loop_reads_it(feed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    noting = "function () { played.push(this); return original.call(this); }"
    with (
        replaced("globalThis", "played", "[]"),
        replaced("HTMLMediaElement.prototype", "play", noting),
    ):
        async with feed_of(feed, stream) as given:
            async with aclosing(frames(given)) as each:
                await asyncio.sleep(0.05)
                assert js.played.length == 0
                await anext(each)
            assert (js.played.length, bool(js.played[0].srcObject)) == (1, False)
    stop(stream)


async def test_what_is_no_video():
    with pytest.raises(TypeError, match="expected a video or a MediaStream"):
        frames(js.Image.new())
    with pytest.raises(ValueError, match="no video track"):
        frames(js.MediaStream.new())


@BOTH
async def test_a_broken_video(feed):
    video = js.document.createElement("video")
    video.src = "missing.webm"
    with pytest.raises(OSError, match="the video is broken") as raised:
        await anext(frames_of(feed, video))
    assert isinstance(raised.value, ValueError)


@BOTH
async def test_a_cameras_frames_are_the_browsers_own_and_are_read_from_their_planes(feed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    before = diagnostics()["snapshots"]
    async with aclosing(frames_of(feed, stream)) as each:
        frame = await anext(each)
        data = js.Uint8Array.new(frame.allocationSize())
        await frame.copyTo(data)
        with replaced("OffscreenCanvasRenderingContext2D.prototype", "drawImage"):
            rgb, kept = from_pixels(frame), await snapshot(frame)
        if inside.environment.startswith("webkit"):  # whose fake camera has no planes
            way = "bytes"
            assert_same(rgb, read_bytes(data).reshape(480, 640, 4)[..., :3])
        else:
            way, (luma, chroma) = "planes", np.split(read_bytes(data), [480 * 640])
            u, v = chroma.reshape(-1, 2).T if frame.format == "NV12" else chroma.reshape(2, -1)
            spread = (plane.reshape(240, 320).repeat(2, 0).repeat(2, 1) for plane in (u, v))
            assert_converted(rgb, np.dstack([luma.reshape(480, 640), *spread]), "bt601")
    stop(stream)
    assert diagnostics()["snapshots"][way] == before[way] + 1
    assert_same(np.asarray(kept), rgb)
    with pytest.raises(ValueError, match="closed"):
        from_pixels(frame)


@BOTH
async def test_a_stream_that_the_browser_will_not_play_is_an_error(feed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    refuse = "() => Promise.reject(new DOMException('no gesture', 'NotAllowedError'))"

    async def watch():
        return [frame.timestamp async for frame in frames_of(feed, stream)]

    with (
        replaced("HTMLMediaElement.prototype", "play", refuse),
        pytest.raises(OSError, match=r"refused to play.*NotAllowedError: no gesture"),
    ):
        await asyncio.wait_for(watch(), 20)
    stop(stream)


@BOTH
async def test_two_loops_on_one_video_each_have_their_own_frames(feed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)

    async def watch(given, count, pause):
        async with aclosing(frames(given)) as each:
            for _ in range(count):
                frame = await anext(each)
                await asyncio.sleep(pause)
                assert from_pixels(frame).shape == (480, 640, 3)
        return is_closed(frame)

    async with feed_of(feed, stream) as given, asyncio.timeout(60):
        assert await asyncio.gather(watch(given, 6, 0), watch(given, 3, 0.2)) == [True, True]
    stop(stream)
