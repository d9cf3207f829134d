"""read_video, against what PyAV decodes."""

import asyncio
import gc
import math
import tracemalloc
from contextlib import aclosing, contextmanager, nullcontext

import numpy as np
import pytest

import pixlift
from pixlift.host.browser import site
from tests.harness import inside
from tests.harness.js_tools import evaluate, js, js_bytes, replaced, until
from tests.harness.samples import FIXTURES, assert_same, stored_cases
from tests.harness.video_tools import assert_converted, rgb_by_formula

PLACES = ("chromium-page", "firefox-worker", "webkit-worker")
pytestmark = [pytest.mark.one_backend, pytest.mark.environments("desktop", *PLACES)]

CLIPS = {case["name"]: (case, yuv) for case, yuv in stored_cases("clips")}
WHOLE = [name for name in CLIPS if name not in ("hevc.mp4", "mpeg2.mp4", "mpeg4.mp4", "deep.mp4")]


def content(name):
    return (FIXTURES / "clips" / name).read_bytes()


def is_in(browser):
    return inside.environment.startswith(browser)


async def read(file, **options):
    return [frame async for frame in pixlift.read_video(file, **options)]


def check(frames, name, indices=None):
    case, yuv = CLIPS[name]
    indices = range(len(yuv)) if indices is None else indices
    assert [(f.index, f.time) for f in frames] == [(i, case["times"][i]) for i in indices]
    for frame in frames:
        assert (type(frame.index), type(frame.time)) == (int, float)
        expected = yuv[frame.index], case["matrix"], case["full_range"]
        if is_in("firefox"):  # which gives its own RGB
            assert np.abs(np.asarray(frame) - rgb_by_formula(*expected)).max() < 2
        else:
            assert_converted(np.asarray(frame), *expected)


@pytest.mark.parametrize("name", WHOLE)
async def test_frames_and_times_are_pyavs(name):
    check(await read(content(name)), name)


@pytest.mark.parametrize("name", ["b-frames.mp4", "uneven.webm"])
async def test_start_stop_and_every(name):
    times = CLIPS[name][0]["times"]
    for options, indices in [
        ({"start": times[9] + 1e-9, "stop": times[13]}, [10, 11, 12]),
        ({"stop": times[2] + 1e-9}, [0, 1, 2]),
        ({"start": times[5], "every": 6}, range(5, len(times), 6)),
        ({"every": 10**30, "stop": math.inf}, [0]),
        ({"start": times[3], "stop": times[3]}, []),
        ({"start": 100}, []),
    ]:
        check(await read(content(name), **options), name, indices)


async def test_the_colour_space_is_the_files():
    for case, decoded in stored_cases("videos"):
        if is_in("webkit") and "444" in case["name"]:  # which it refuses
            continue
        rgb = np.asarray((await read((FIXTURES / "videos" / case["name"]).read_bytes()))[0])
        expected = decoded[..., 3:], case["matrix"], case["full_range"]
        if is_in("firefox"):
            assert np.abs(rgb - rgb_by_formula(*expected)).mean() < 1.5
        else:
            assert_converted(rgb, *expected)


async def test_ten_bits_are_rounded_to_eight():
    for frame, yuv in zip(await read(content("deep.mp4")), CLIPS["deep.mp4"][1], strict=True):
        if is_in("firefox") or is_in("webkit"):  # which convert it themselves
            assert np.abs(np.asarray(frame) - rgb_by_formula(yuv, "bt601", False)).mean() < 5
        else:
            assert_converted(np.asarray(frame), np.floor(yuv + 0.5), "bt601")


async def test_a_frame_is_a_source():
    frame = (await read(content("turned-and-mirrored.mov")))[1]
    assert repr(frame) == "<pixlift.Frame 1 at 0.1 s of shape (24, 16, 3)>"
    prepare = pixlift.Preprocessor((8, 8), fit="letterbox")
    assert_same(prepare(frame).batch, prepare(np.asarray(frame)).batch)
    assert (pixlift.from_pixels(frame, 4)[..., 3] == 255).all()


async def test_a_cut_that_lies_well_after_stop_is_not_met():
    assert len(await read(content("b-frames.mp4")[:-3], stop=0.25)) == 3


async def test_files_that_cannot_be_read():
    for file, message in [
        (b"", "not an MP4, MOV or WebM file: it is empty"),
        (b"<!doctype html>", "not an MP4, MOV or WebM file: it starts with b'<!doctyp'"),
        (content("sound.mp4"), "file has no video track"),
        (content("rewound.mp4"), "an edit list that goes back to an earlier part. To convert"),
        (content("late.mp4")[:600], "ends early, after 0 frames"),  # its index is at the end
        (content("b-frames.mp4")[:600], "ends early, after 0 frames"),
        (content("uneven.webm")[:100], "ends early, after 0 frames"),
        (content("late.mp4").replace(b"moov", b"junk"), "damaged at or after frame 0"),
    ]:
        for function in (read, pixlift.video_info):
            with pytest.raises(ValueError, match=message):
                await function(file)
    with pytest.raises(ValueError, match=r"has video in .* cannot decode"):
        await read(content("b-frames.mp4").replace(b"avc1", b"abcd"))


async def test_bad_arguments():
    for options, kind, message in [
        ({"start": -1}, ValueError, "start is -1"),
        ({"start": math.nan}, ValueError, "start is nan"),
        ({"start": 2, "stop": 1}, ValueError, "stop is 1; expected a number from 2"),
        ({"stop": "1"}, TypeError, "stop is '1'"),
        ({"every": 0}, ValueError, "every is 0"),
        ({"every": 0.5}, TypeError, "every is 0.5"),
    ]:
        with pytest.raises(kind, match=message):
            pixlift.read_video(b"", **options)
    with pytest.raises(TypeError, match="file is of type int"):
        await read(3)


async def test_a_codec_is_decoded_or_named():
    for name, codec, places in [
        ("hevc.mp4", r"HEVC \(hev1\.", ("desktop", "webkit")),
        ("mpeg4.mp4", "MPEG-4 Part 2", ("desktop",)),
        ("mpeg2.mp4", "MPEG-2", ("desktop",)),
    ]:
        if is_in(places):
            check(await read(content(name)), name)
            check(await read(content(name), start=0.85), name, range(9, len(CLIPS[name][1])))
        else:
            with pytest.raises(ValueError, match=f"{codec}.* browser cannot decode.*ffmpeg -i"):
                await read(content(name))


@pytest.mark.environments("desktop")
async def test_a_path():
    path = FIXTURES / "clips/uneven.mov"
    for file in (path, str(path), path.as_uri()):
        check(await read(file), "uneven.mov")


@pytest.mark.environments("chromium-worker", "firefox-page", "webkit-page", "chromium-high-heap")
@pytest.mark.full
async def test_a_file_a_blob_and_a_url():
    data = js_bytes(np.frombuffer(content("b-frames.mp4"), np.uint8))
    blob = evaluate("(data) => new File([data], 'mine.mp4')", data)
    for file in (data, blob, js.URL.createObjectURL(blob)):
        check(await read(file), "b-frames.mp4")
    with pytest.raises(ValueError, match=r"mine\.mp4 ends early"):
        await read(evaluate("(data) => new File([data.slice(0, -9)], 'mine.mp4')", data))
    with pytest.raises(OSError, match="HTTP status 404"):
        await read("/absent.mp4")


@pytest.mark.browser
async def test_what_is_missing_is_named():
    with replaced("globalThis", "VideoDecoder"), pytest.raises(RuntimeError, match="VideoDecoder"):
        await read(content("b-frames.mp4"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "services", lambda: None)
        with pytest.raises(RuntimeError, match="without --no-video"):
            await read(content("b-frames.mp4"))


@contextmanager
def watching_decoders():
    """Counts the decoders and their frames that are open, and the frames that were decoded."""
    spy = """class extends original {
      static decoders = [];
      static frames = [];
      static decoded = 0;
      static most = 0;
      static open = () => {
        this.frames = this.frames.filter((frame) => frame.codedWidth);
        return this.frames.length + this.decoders.filter((d) => d.state !== "closed").length;
      };
      constructor({ output, error }) {
        const spy = new.target;
        super({ error, output: (frame) => {
          // Firefox may give one more after close(), which only the garbage collector can reach.
          if (this.state !== "closed") spy.frames.push(frame);
          spy.decoded++;
          spy.most = Math.max(spy.most, spy.open());
          output(frame);
        } });
        spy.decoders.push(this);
      }
    }"""
    with replaced("globalThis", "VideoDecoder", spy):
        yield js.VideoDecoder


@pytest.mark.browser
async def test_leaving_the_loop_frees_the_decoder_and_its_frames():
    file = content("long.mp4")
    with watching_decoders() as spy:
        async for frame in pixlift.read_video(file, start=500):
            await asyncio.sleep(0.2)
            assert (frame.index, spy.open() > 0) == (1000, True)
            break
        await until(lambda: spy.open() == 0)
        assert spy.decoded < 300  # a key frame comes every 250
        for turns in (1, 3, 6, 10, 15, 25, 40, 200):
            task = asyncio.ensure_future(read(file))
            for _ in range(turns):
                await asyncio.sleep(0)
            assert task.cancel()
            await asyncio.wait([task])
            await until(lambda: spy.open() == 0)
        await asyncio.sleep(0.1)
        assert spy.open() == 0


@pytest.mark.environments("desktop")
@pytest.mark.parametrize("name", ["read", "video_info"])
async def test_other_tasks_run_meanwhile(name):
    function = read if name == "read" else pixlift.video_info
    task = asyncio.ensure_future(function(content("long.mp4")))
    for _ in range(5):
        await asyncio.sleep(0)
    assert task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_memory_is_flat_over_ten_minutes():
    held = {}
    with nullcontext() if is_in("desktop") else watching_decoders() as spy:
        tracemalloc.start()
        try:
            async with aclosing(pixlift.read_video(content("long.mp4"), every=3)) as frames:
                async for frame in frames:
                    assert frame.time == frame.index / 2
                    if frame.index in (150, 1197):
                        await asyncio.sleep(0.2)  # for the decoder to run ahead, if it would
                        gc.collect()
                        held[frame.index] = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
        assert held[1197] - held[150] < 50_000  # the frames between hold four times that
        if spy:
            assert (spy.decoded, spy.most < 30) == (1200, True)
