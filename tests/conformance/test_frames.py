import asyncio
import time
from contextlib import aclosing, contextmanager, nullcontext, suppress

import numpy as np
import pytest

from pixlift import Frame, diagnostics, frames, from_pixels, snapshot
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
from tests.harness.video_tools import assert_converted, loaded_video

pytestmark = [pytest.mark.page, pytest.mark.backends("wasm")]


@contextmanager
def pictures_taken():
    """Notes each VideoFrame that the feed takes of a video."""
    noting = (
        "class extends original { constructor(...given) { super(...given); taken.push(this); } }"
    )
    with replaced("globalThis", "taken", "[]"), replaced("globalThis", "VideoFrame", noting):
        yield js.taken


def has_a_frame(video):
    with suppress(ValueError):
        return from_pixels(video).size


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
async def test_a_camera_gives_frames_until_it_stops(from_video, removed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    seen = []
    with replaced(*removed) if removed else nullcontext():
        async for frame in frames(playing(stream) if from_video else stream):
            seen.append(frame)
            if len(seen) == 3:
                stop(stream)
    assert [(type(frame), frame.index) for frame in seen] == [(Frame, 0), (Frame, 1), (Frame, 2)]
    assert 0 <= seen[0].time <= seen[1].time <= seen[2].time < 60
    assert {(frame.shape, np.asarray(frame).shape) for frame in seen} == {((480, 640, 3),) * 2}


async def test_a_slow_consumer_gets_the_newest_frame():
    canvas = painted(np.zeros((16, 16, 4), np.uint8), element=True)
    stream, levels = stream_of(canvas), []
    witness = playing(stream)  # shows how far the stream has come
    async with aclosing(frames(stream)) as video:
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
                    has_a_frame(witness)
                    and abs(int(from_pixels(witness)[0, 0, 0]) - levels[-1] - 100) < 10
                )
            )
            await asyncio.sleep(0.5)
    assert stream.active
    stop(stream)
    np.testing.assert_allclose(levels, [0, 100, 200], atol=8)


async def test_a_video_file_ends_and_a_blocking_consumer_still_lets_it_play():
    video = await loaded_video("steps.mp4")
    await video.play()
    times = []
    async for frame in frames(video):
        times.append(frame.time)
        time.sleep(0.05)
    assert video.ended
    assert times == sorted(times)
    assert times[0] < times[-1] <= video.duration


@pytest.mark.environments("chromium-page")
async def test_a_camera_whose_frames_lie_upside_down_without_saying_so():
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
            async with aclosing(frames(stream)) as each:
                for js.isTurned in turns:
                    canvas.getContext("2d").drawImage(canvas, 0, 0)
                    grey = from_pixels(await anext(each))[..., 1]
                    assert (grey[4, 4] < 20, grey[12, 28] > 235) == (True, True)
    finally:
        restore()
        stop(stream)


async def test_a_stream_plays_only_while_a_loop_reads_it():
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    noting = "function () { played.push(this); return original.call(this); }"
    with (
        replaced("globalThis", "played", "[]"),
        replaced("HTMLMediaElement.prototype", "play", noting),
    ):
        async with aclosing(frames(stream)) as each:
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


async def test_a_broken_video():
    video = js.document.createElement("video")
    video.src = "missing.webm"
    with pytest.raises(OSError, match="the video is broken") as raised:
        await anext(frames(video))
    assert isinstance(raised.value, ValueError)


async def test_a_cameras_frames_are_read_from_their_planes_and_its_buffers_are_given_back():
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    before = diagnostics()["snapshots"]
    keeping = """async function (data) {
      const layout = await original.call(this, data);
      copied.push([this.format, data.slice(0, this.allocationSize())]);
      return layout;
    }"""
    with (
        replaced("globalThis", "copied", "[]"),
        replaced("VideoFrame.prototype", "copyTo", keeping),
        pictures_taken() as taken,
    ):
        async with aclosing(frames(stream)) as each:
            frame = await anext(each)
            assert {picture.codedWidth for picture in taken} == {0}
        ((form, data),) = js.copied
    stop(stream)
    if inside.environment.startswith("webkit"):  # whose fake camera has no planes
        way = "bytes"
        assert_same(from_pixels(frame), read_bytes(data).reshape(480, 640, 4)[..., :3])
    else:
        way, (luma, chroma) = "planes", np.split(read_bytes(data), [480 * 640])
        u, v = chroma.reshape(-1, 2).T if form == "NV12" else chroma.reshape(2, -1)
        spread = (plane.reshape(240, 320).repeat(2, 0).repeat(2, 1) for plane in (u, v))
        assert_converted(np.asarray(frame), np.dstack([luma.reshape(480, 640), *spread]), "bt601")
    assert diagnostics()["snapshots"][way] == before[way] + 1
    assert await snapshot(frame) is frame


async def test_a_stream_that_the_browser_will_not_play_is_an_error():
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    refuse = "() => Promise.reject(new DOMException('no gesture', 'NotAllowedError'))"

    async def watch():
        return [frame.time async for frame in frames(stream)]

    with (
        replaced("HTMLMediaElement.prototype", "play", refuse),
        pytest.raises(OSError, match=r"refused to play.*NotAllowedError: no gesture"),
    ):
        await asyncio.wait_for(watch(), 20)
    stop(stream)


async def test_two_loops_on_one_video_each_have_their_own_frames():
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    video = playing(stream)

    async def watch(count, pause):
        async with aclosing(frames(video)) as each:
            for _ in range(count):
                frame = await anext(each)
                await asyncio.sleep(pause)
                assert from_pixels(frame).shape == (480, 640, 3)
        return frame.index

    async with asyncio.timeout(60):
        assert await asyncio.gather(watch(6, 0), watch(3, 0.2)) == [5, 2]
    stop(stream)
