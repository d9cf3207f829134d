import asyncio
import time
from contextlib import aclosing, nullcontext

import numpy as np
import pytest

from pixlift import frames, from_pixels
from tests.harness.js_tools import evaluate, js, painted, playing, replaced, stop, stream_of

pytestmark = [pytest.mark.page, pytest.mark.backends("wasm")]


def is_closed(frame):
    return not (getattr(frame, "codedWidth", 0) or getattr(frame, "width", 0))


@pytest.mark.parametrize("from_video", [True, False])
@pytest.mark.parametrize(
    "removed",
    [
        None,
        ("globalThis", "VideoFrame"),
        ("HTMLVideoElement.prototype", "requestVideoFrameCallback"),
    ],
    ids=str,
)
async def test_a_camera_gives_frames_that_are_closed_until_it_stops(from_video, removed):
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    seen = []
    with replaced(*removed) if removed else nullcontext():
        async for frame in frames(playing(stream) if from_video else stream):
            assert all(map(is_closed, seen))
            assert from_pixels(frame).shape == (480, 640, 3)
            seen.append(frame)
            if len(seen) == 3:
                stop(stream)
    assert [is_closed(frame) for frame in seen] == [True] * 3


async def test_a_slow_consumer_gets_the_newest_frame():
    canvas = painted(np.zeros((16, 16, 4), np.uint8), element=True)
    stream, levels = stream_of(canvas), []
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
            await asyncio.sleep(0.3)
    assert is_closed(frame)
    assert stream.active
    stop(stream)
    np.testing.assert_allclose(levels, [0, 100, 200], atol=8)


async def test_a_video_file_ends_and_a_blocking_consumer_still_lets_it_play():
    stream = await js.navigator.mediaDevices.getUserMedia(video=True)
    video = await evaluate(
        """async (stream) => {
          const recorder = new MediaRecorder(stream);
          const recorded = new Promise((resolve) => { recorder.ondataavailable = resolve; });
          recorder.start();
          setTimeout(() => recorder.stop(), 900);
          const src = URL.createObjectURL((await recorded).data);
          const video = Object.assign(document.createElement("video"), { src, muted: true });
          await video.play();
          return video;
        }""",
        stream,
    )
    stop(stream)
    times = []
    async for _ in frames(video):
        times.append(video.currentTime)
        time.sleep(0.05)
    assert video.ended
    assert len(set(times)) >= 2


async def test_what_is_no_video():
    with pytest.raises(TypeError, match="expected a video or a MediaStream"):
        frames(js.Image.new())
    with pytest.raises(ValueError, match="no video track"):
        frames(js.MediaStream.new())
    video = js.document.createElement("video")
    video.src = "missing.webm"
    with pytest.raises(OSError, match="broken"):
        await anext(frames(video))
