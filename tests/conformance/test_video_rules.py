"""read_video's three rules, on clips that are made, cut and damaged by seed, and on odd files.

A file that a player plays gives its frames. No frame is missing, repeated or misnumbered without an
error. Every host gives the same count, index, time and colour.
"""

import asyncio
import importlib
import io
import random
import re
import time
import tracemalloc
from functools import partial

import numpy as np
import pytest

import pixlift
from tests.harness import inside
from tests.harness.js_tools import replaced
from tests.harness.numbered import colour_of, number_of, numbered
from tests.harness.samples import FIXTURES, digest
from tests.harness.video_tools import made

PLACES = ("chromium-page", "firefox-worker", "webkit-worker")
pytestmark = [pytest.mark.one_backend, pytest.mark.environments("desktop", *PLACES)]
ON_THE_DESKTOP = pytest.mark.environments("desktop")

# Every browser has these. There are 8, and 7 shapes, so seeds soon meet every pair.
ENCODERS = ("h264", "h264 b", "vp9", "av1", "h264 open", "vp8", "h264 refresh", "h264 fields")


def is_in(browsers):
    return inside.environment.startswith(browsers)


async def read(file, **options):
    """The frames, and the message of any ValueError that ended them."""
    frames = []
    try:
        async for frame in pixlift.read_video(file, **options):
            frames.append(frame)
    except ValueError as error:
        return frames, str(error)
    return frames, None


async def check_info(file, frames, error):
    """video_info tells of what read_video gave."""
    if error:
        with pytest.raises(ValueError, match=f"^{re.escape(error)}$"):
            await pixlift.video_info(file)
    else:
        info = await pixlift.video_info(file)
        assert (info.count, info.shape) == (len(frames), frames[0].shape)
        assert info.duration > frames[-1].time


def summary(frames):
    return [(frame.index, frame.time, digest(np.asarray(frame)).tobytes()) for frame in frames]


def on_the_desktop(content):
    frames, error = asyncio.run(read(content))
    return summary(frames), error


def check_hosts_agree(frames, desktop):
    """Firefox gives only its own RGB."""
    fields = slice(2 if is_in("firefox") else 3)
    assert [row[fields] for row in summary(frames)] == [row[fields] for row in desktop]


def check_frames(frames, clip):
    """They are the first of the clip's."""
    count = len(frames)
    assert [(f.index, number_of(f)) for f in frames] == list(enumerate(clip["numbers"][:count]))
    assert [frame.shape[1] for frame in frames] == clip["widths"][:count]
    np.testing.assert_allclose([f.time for f in frames], clip["times"][:count], rtol=0, atol=1e-9)
    for frame, colour in zip(frames, clip["colours"], strict=False):
        assert np.abs(colour_of(frame) - colour).max() < 5


async def check_every_start(content, frames):
    whole = summary(frames)
    for start in sorted({frame.time for frame in frames}):
        later = [row for row in whole if row[1] >= start]
        stop = min((row[1] for row in later[3:] if row[1] > start), default=None)
        found, error = await read(content, start=start, stop=stop)
        assert (summary(found), error) == ([r for r in later if not stop or r[1] < stop], None)


def sound_clip(seed, encoders):
    clip = made("sound_clip", seed, encoders)
    return clip | {"desktop": on_the_desktop(clip["content"])[0]}


def broken_clips(seed, encoders):
    clip = made("broken_clips", seed, encoders)
    return clip | {"desktop": {how: on_the_desktop(file) for how, file in clip["broken"].items()}}


async def check_sound(clip):
    frames, error = await read(clip["content"])
    assert (len(frames), error) == (len(clip["numbers"]), None), clip["name"]
    check_frames(frames, clip)
    check_hosts_agree(frames, clip["desktop"])
    await check_info(clip["content"], frames, None)
    await check_every_start(clip["content"], frames)
    assert summary((await read(clip["content"], every=3))[0]) == summary(frames[::3])


async def check_broken(clip):
    for how, content in clip["broken"].items():
        (frames, error), (desktop, their_error) = await read(content), clip["desktop"][how]
        assert error == their_error, f"{clip['name']}, {how}"
        cause = "ends early, after" if how == "cut" else "is damaged at or after frame"
        assert f"{cause} {len(frames)}" in error
        # The last few that were decoded may follow a frame that is lost.
        assert clip["packets"] - 5 <= len(frames) <= clip["packets"]
        check_frames(frames, clip)
        check_hosts_agree(frames, desktop)
        assert await read(content, start=99) == ([], error)
        await check_info(content, frames, error)


def seeded(make, seeds, encoders=ENCODERS):
    clips = [partial(make, seed, encoders) for seed in seeds]
    return pytest.mark.parametrize("clip", clips, ids=map(str, seeds))


@seeded(sound_clip, range(10))
async def test_a_sound_clip_gives_its_frames_from_every_start(clip):
    await check_sound(clip)


@pytest.mark.parametrize("clip", [partial(made, "without_vui")])
async def test_no_b_frame_is_lost_where_the_header_does_not_announce_them(clip):
    frames, error = await read(clip["content"])
    assert (len(frames), error) == (18, None)
    check_frames(frames, clip)


@seeded(broken_clips, range(8))
async def test_a_broken_clip_gives_the_frames_before_the_damage_and_then_an_error(clip):
    await check_broken(clip)


@pytest.mark.environments("desktop", "webkit-worker")
@seeded(lambda *case: (sound_clip(*case), broken_clips(*case)), (0, 1, 3), ["hevc"])
async def test_hevc_where_there_is_a_decoder(clip):
    await check_sound(clip[0])
    await check_broken(clip[1])


@ON_THE_DESKTOP
@pytest.mark.full
@seeded(lambda *case: (sound_clip(*case), broken_clips(*case)), range(10, 56))
async def test_every_shape_in_every_codec(clip):
    await check_sound(clip[0])
    await check_broken(clip[1])


@ON_THE_DESKTOP
@seeded(partial(made, "sound_clip"), range(8))
async def test_any_bytes_at_all_give_frames_in_order_or_a_value_error(clip):
    pick = random.Random(clip["name"])
    for _ in range(40):
        content = bytearray(clip["content"])
        for _ in range(pick.choice([1, 4])):
            content[pick.randrange(len(content))] = pick.choice([0, 255, pick.randrange(256)])
        frames, error = await read(content)
        assert [frame.index for frame in frames] == list(range(len(frames)))
        assert error is None or error.startswith(("file ", "a frame ", "a video's header "))
        try:
            assert (await pixlift.video_info(content)).count == len(frames) or error
        except ValueError:
            assert error


# Each file's count of frames, and how its error starts.
ODD = {
    "colours-change-midway.mp4": (40, None),
    "colr-disagrees.mp4": (48, None),
    "equal-times.mp4": (48, None),
    "fragmented-b-frames.mp4": (48, None),
    "grows-midway.webm": (30, None),
    "hidden-frames.webm": (48, None),
    "intra-refresh.mp4": (48, None),
    "negative-times.mkv": (33, None),
    "prefix-nal.mp4": (48, None),
    "rgb-coded.webm": (40, None),
    "samples-past-the-end.mp4": (10, "file is damaged at or after frame 10"),
    "short-colr.mp4": (48, None),
    "starts-at-open-gop.mp4": (36, None),
    "starts-before-key-frame.mp4": (36, None),
    "two-edits-that-touch.mp4": (48, None),
    "two-recordings.webm": (62, None),
    "two-sample-descriptions.mp4": (48, None),
    "zeroed-fragment.mp4": (15, "file is damaged at or after frame 15"),
    "zeroed-tail.webm": (29, "file is damaged at or after frame 29"),
}
NOT_IN_WEBKIT = {
    "rgb-coded.webm": "which this browser cannot decode. To convert it: ffmpeg -i",
    "starts-at-open-gop.mp4": "was cut from a longer video at a frame where this browser cannot",
}


def odd(name):
    return (FIXTURES / "odd_clips" / name).read_bytes()


def by_pyav(name):
    """Each frame's time and its mean colours, as PyAV alone reads the file."""
    with importlib.import_module("av").open(io.BytesIO(odd(name))) as file:
        frames = [frame for frame in file.decode(video=0) if frame.pts is not None]
        times = np.array([frame.time for frame in frames])
        if name == "zeroed-tail.webm":  # VP8, whose container's matrix FFmpeg passes over
            frames = [frame.reformat(format="rgb24", src_colorspace="ITU709") for frame in frames]
        images = [frame.to_ndarray(format="rgb24") for frame in frames]
    if name == "fragmented-b-frames.mp4":  # it adds a delay that the file does not have
        times -= times[0]
    if name == "two-recordings.webm":  # it starts again at 0, and we go on after one more step
        times[31:] += 2 * times[30] - times[29]
    shapes_and_means = [(image.shape, image.mean((0, 1)).tolist()) for image in images]
    return times.tolist(), shapes_and_means, on_the_desktop(odd(name))[0]


@pytest.mark.parametrize(("name", "oracle"), [(n, partial(by_pyav, n)) for n in ODD], ids=ODD)
async def test_an_odd_file(name, oracle):
    (frames, error), (count, words) = await read(odd(name)), ODD[name]
    if is_in("webkit") and name in NOT_IN_WEBKIT:
        assert NOT_IN_WEBKIT[name] in error
        return
    assert (len(frames), error and error.partition(":")[0]) == (count, words)
    await check_info(odd(name), frames, error)
    times, shapes_and_means, desktop = oracle
    np.testing.assert_allclose([frame.time for frame in frames], times, rtol=0, atol=1e-9)
    for frame, (shape, mean) in zip(frames, shapes_and_means, strict=True):
        assert frame.shape == shape
        assert np.abs(np.asarray(frame).mean((0, 1)) - mean).max() < (6 if is_in("firefox") else 3)
    check_hosts_agree(frames, desktop)
    if is_in("desktop") and not error:
        await check_every_start(odd(name), frames)


async def test_a_recorders_colours_are_those_that_were_drawn():
    frames, error = await read(odd("recorded-green.webm"))
    assert (len(frames), error) == (16, None)
    assert np.abs(np.asarray(frames[0]).astype(int) - (30, 200, 30)).max() <= 3


LABELS = [("h264", matrix, False) for matrix in (4, 7, 8, 10)]
LABELS += [(encoder, 6, True) for encoder in ("h264", "vp8", "vp9", "av1")]


@pytest.mark.parametrize(
    "clip",
    [
        partial(made, "clip", encoder, "matroska", [0], matrix=matrix, full_range=full_range)
        for encoder, matrix, full_range in LABELS
    ],
    ids=map(str, LABELS),
)
async def test_every_matrix_and_range(clip):
    frames, error = await read(clip["content"])
    assert (len(frames), error) == (1, None)
    check_frames(frames, clip)
    assert abs(int(np.asarray(frames[0])[8, 8, 1]) - 30) <= 2  # a dark cell shows a wrong range


@pytest.mark.environments("chromium-page")
@pytest.mark.parametrize("clip", [partial(made, "clip", "h264", "mp4", [0], full_range=True)])
async def test_a_decoder_that_narrows_the_range_and_says_so_is_believed(clip):
    as_on_macos = """class extends original {
      constructor({ output, error }) {
        const narrowed = async (frame) => {
          const data = new Uint8Array(frame.allocationSize()), { width, height } = frame.visibleRect;
          await frame.copyTo(data);
          const narrow = (v, i) => Math.round(i < width * height ? 16 + v * 219 / 255 : 128 + (v - 128) * 224 / 255);
          output(new VideoFrame(data.map(narrow), { format: frame.format, codedWidth: width, codedHeight: height,
            timestamp: frame.timestamp, colorSpace: { ...frame.colorSpace.toJSON(), fullRange: false } }));
          frame.close();
        };
        super({ error, output: (frame) => { this.busy = narrowed(frame); } });
      }
      async flush() { await super.flush(); await this.busy; }
    }"""
    with replaced("globalThis", "VideoDecoder", as_on_macos):
        (frame,), _ = await read(clip["content"])
    check_frames([frame], clip)
    assert abs(int(np.asarray(frame)[8, 8, 1]) - 30) <= 2


@pytest.mark.environments("chromium-page")
@pytest.mark.parametrize("clip", [partial(made, "clip", "h264 b", "mp4")])
async def test_a_decoder_that_drops_a_frame_or_gives_them_out_of_order(clip):
    def handling(fifth, after_sixth=""):
        return f"""class extends original {{
          constructor({{ output, error }}) {{
            let count = 0, kept;
            super({{ error, output: (frame) => {{
              if (++count === 5) {{ {fifth} }} else output(frame);
              if (count === 6) {{ {after_sixth} }}
            }} }});
          }}
        }}"""

    with replaced("globalThis", "VideoDecoder", handling("frame.close()")):
        frames, error = await read(clip["content"])
    assert (len(frames), error) == (
        4,
        "file is damaged at or after frame 4: the decoder left out a frame",
    )
    check_frames(frames, clip)
    with replaced("globalThis", "VideoDecoder", handling("kept = frame", "output(kept)")):
        frames, error = await read(clip["content"])
    assert (len(frames), error) == (18, None)
    check_frames(frames, clip)


def erased_clip(encoder):
    """Its right half is erased, and its colours are still there."""
    alpha = np.broadcast_to(255 * (np.arange(64) < 32), (48, 64))
    pictures = [np.dstack([numbered(number, (170, 70, 60)), alpha]) for number in range(9)]
    return made("encode", pictures, range(0, 360, 40), encoder, "matroska")


@pytest.mark.parametrize("content", [partial(erased_clip, "vp8"), partial(erased_clip, "vp9")])
async def test_what_alpha_erases_is_white(content):
    frames, error = await read(content, start=0.1, every=2)
    assert ([frame.index for frame in frames], error) == ([3, 5, 7], None)
    for frame in frames:
        assert np.asarray(frame)[:, 36:].min() >= 253
        assert np.abs(np.asarray(frame)[40, 8].astype(int) - (170, 70, 60)).max() < 5
        assert (
            np.abs(pixlift.from_pixels(frame, 4)[40, 56].astype(int) - (170, 70, 60, 0)).max() < 5
        )


SDR = [(255, 255, 255), (200, 30, 30), (128, 128, 128), (40, 190, 60), (20, 40, 160), (0, 0, 0)]


def hdr_clip(transfer):
    content = made("hdr_clip", SDR, transfer)
    return content, on_the_desktop(content)[0]


async def test_a_phones_hlg():
    white, red, grey = (np.asarray(f)[32, 32].astype(int) for f in (await read(odd("hlg.mp4")))[0])
    assert white.min() >= 235
    assert max(*abs(red - (200, 30, 30)), *abs(grey - 128)) <= 6


@pytest.mark.parametrize("clip", [partial(hdr_clip, "hlg"), partial(hdr_clip, "pq")])
async def test_hdr_comes_back_as_the_sdr_that_was_mapped_into_it(clip):
    frames, error = await read(clip[0])
    white, *others = (np.asarray(frame)[32, 32].astype(int) for frame in frames)
    assert (white.min() >= 235, error) == (True, None)
    # Firefox and WebKitGTK give only their own RGB, in 8 bits. Firefox's has too little blue.
    assert np.abs(others - np.array(SDR[1:])).max() <= (18 if is_in("firefox") else 6)
    if is_in("chromium"):
        check_hosts_agree(frames, clip[1])


async def test_a_huge_frame_is_refused_before_it_is_decoded():
    vp9 = bytearray(odd("hidden-frames.webm"))
    at = vp9.index(b"\x49\x83\x42") + 3
    vp9[at : at + 5] = b"\x07\xff\xf7\xff\xf0"  # 32,768 each way
    started = time.process_time()
    tracemalloc.start()
    try:
        frames, error = await read(vp9)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert (frames, time.process_time() - started < 5) == ([], True)
    assert "(32768, 32768, 4), which is over the 1 GiB limit" in error
