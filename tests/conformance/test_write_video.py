"""write_video. Wherever a file is written, PyAV then checks it on the desktop."""

import asyncio
import base64
import gc
import importlib
import pickle
import sys
from functools import partial
from unittest import mock

import numpy as np
import pytest

import pixlift
from pixlift import Frame, PixliftWarning, read_video, write_video
from pixlift.backends import kernels
from pixlift.core import frame_of
from pixlift.core.sources import open_source
from tests.harness import inside, outbox
from tests.harness.js_tools import evaluate, js, painted, read_bytes, replaced, stop, stream_of
from tests.harness.numbered import numbered
from tests.harness.samples import FIXTURES, noise
from tests.harness.video_tools import made, planes_from_rgb

ENGINES = ("desktop", "chromium-page", "firefox-worker", "webkit-worker")
pytestmark = [pytest.mark.one_backend, pytest.mark.environments(*ENGINES)]
everywhere = pytest.mark.environments(*ENGINES, "chromium-high-heap")
once = pytest.mark.environments("desktop", "chromium-page")
both_formats = pytest.mark.parametrize("form", ["mp4", "webm"])

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255), (200, 30, 30)]
COLOURS += [(128, 128, 128), (20, 180, 200), (224, 172, 105)]
UNEVEN = (0, 40, 50, 130, 170, 400, 433, 467, 900, 940, 1500, 1960)
DECODES_TO_RGB = inside.environment.startswith("firefox")  # so its Frames have no planes
IN_WEBKIT = inside.environment.startswith("webkit")
STEADY = np.arange(50) * 0.04


@pytest.fixture(autouse=True)
def target(target, request, sessions):
    def run():
        target()
        take = 'return pyodide.pyimport("tests.harness.outbox").take()'
        name = request.param[0]
        packed = outbox.take() if name == "desktop" else sessions[name].runner.run_js(take)
        for expected in pickle.loads(base64.b64decode(packed[1:])):
            source("check", **expected)

    return run


def source(function, *arguments, **options):
    module = importlib.import_module("tests.harness.written_videos")
    return getattr(module, function)(*arguments, **options)


def sounding(*arguments, **options):
    return partial(source, "sounding", *arguments, **options)


async def expect(video, times, **expected):
    if inside.environment == "desktop":
        content = video.file.read_bytes()
        video.file.unlink()
    else:
        content = read_bytes(js.Uint8Array.new(await video.file.arrayBuffer())).tobytes()
    outbox.items.append({"content": content, "codec": video.codec, "times": times} | expected)


async def written(pictures, **options):
    async with write_video(**options) as video:
        for picture in pictures:
            await video.write(picture)
    return video


async def is_refused(form):
    """WebKitGTK's VP8 and VP9 keep no detail, so it must write no WebM."""
    if is_unusable := IN_WEBKIT and form == "webm":
        with pytest.raises(
            RuntimeError, match=r"this browser has no usable encoder of VP9 .* format='mp4'"
        ):
            await written([picture(0)], format=form)
    return is_unusable


async def read(file, **options):
    return [frame async for frame in read_video(file, **options)]


def picture(number):
    return numbered(number, COLOURS[5]).astype(np.uint8)


def at(time, number=0):
    return frame_of(open_source(Frame(picture(number))), time)


def flat(colour, size=(48, 64)):
    return np.full((*size, len(colour)), colour, np.uint8)


@pytest.mark.environments("desktop", "chromium-page", "chromium-high-heap")
@pytest.mark.parametrize("size", [(2, 2), (6, 10), (34, 128)])
def test_planes_are_within_rounding_of_the_formula(size):
    rgb = noise((*size, 3))
    exact = planes_from_rgb(rgb, 1, False, bits=16) / 256
    weights = np.array([[5983, 20127, 2032], [-3298, -11094, 14392], [14392, -13072, -1320]])
    chroma = exact[1:].reshape(2, size[0] // 2, 2, -1, 2).mean((2, 4))
    planes = kernels.to_yuv(rgb=rgb, weights=weights.astype(np.int16))
    assert np.abs(planes - np.concatenate([exact[0], chroma], axis=None)).max() < 0.52


@both_formats
async def test_flat_colours_come_back_beside_detail(form):
    """In stripes that stay, and in one that changes, and in a fade, up to the picture's edges."""
    if await is_refused(form):
        return
    image = np.repeat(np.uint8([*COLOURS, COLOURS[0]]), 64, 0)[None, :632].repeat(360, 0)
    pictures = [image.copy() for _ in COLOURS]
    for number, each in enumerate(pictures):
        each[:, 576:] = COLOURS[number]
        each[:100] = noise((25, 158, 3), seed=number).repeat(4, 0).repeat(4, 1)
    video = await written(pictures, format=form)
    areas = [(np.s_[120:, 64 * i + 20 : 64 * i + 44], [c] * 9) for i, c in enumerate(COLOURS)]
    assert video.codec == {"mp4": "H.264", "webm": "VP9"}[form]
    areas.append((np.s_[120:, 596:], COLOURS))
    await expect(video, np.arange(9) / 30, stop=0.3, size=(360, 632), areas=areas)

    fade = [(60 + n, 120 + n // 2, 200 - n) for n in range(20)]
    pictures = [flat(colour, (90, 160)) for colour in fade]
    for number, each in enumerate(pictures):
        each[:24] = noise((6, 40, 3), seed=number).repeat(4, 0).repeat(4, 1)
    video = await written(pictures, format=form)
    await expect(video, np.arange(20) / 30, areas=[(np.s_[48:], fade)])


@both_formats
async def test_times_are_kept(form):
    if await is_refused(form):
        return
    times = [5.25 + time / 1000 for time in UNEVEN]
    video = await written(map(at, times, range(12)), format=form)
    assert [round(frame.time, 3) for frame in await read(video.file)] == pytest.approx(times)
    await expect(video, times, numbers=range(12), stop=times[-1] + 1.96 / 11)


@once
async def test_the_rules_for_times():
    await expect(await written([at(3), at(1)], fps=30000 / 1001), [0, 1001 / 30000])
    await expect(await written([picture(0)]), [0], stop=1 / 30)
    await expect(await written([at(1), at(1.5), picture(0)]), [1, 1.5, 2], stop=2.5)
    await expect(await written([at(0), at(0), at(0), at(1)]), [0, 0.001, 0.002, 1])
    async with write_video() as video:
        await video.write(at(2))
        with pytest.raises(ValueError, match=r"frame 1 has a time of 1.5 s.* reached 2 s.*fps="):
            await video.write(at(1.5))
        await asyncio.gather(*(video.write(at(3 + n, n)) for n in range(3)))
    await expect(video, [2, 3, 4, 5], numbers=[0, 0, 1, 2])


@everywhere
@pytest.mark.parametrize("like", [sounding("mp4", "aac", UNEVEN)])
async def test_a_video_is_copied_with_its_sound_and_without_its_location(like):
    frames = await read(like)
    with mock.patch.object(kernels, "to_yuv", wraps=kernels.to_yuv) as converting:
        video = await written([*frames[:-1], frames[-1].blur(0.1)], like=like)
    assert converting.call_count == 1 or DECODES_TO_RGB
    await expect(
        video,
        np.divide(UNEVEN, 1000),
        numbers=range(12),
        areas=[(np.s_[-6:, 8:-8], [(170, 70, 60)] * 12)],
        sound=[(0, 2, 0)],
        tolerance=0.0001,
        copied_from=like,
    )


@once
@pytest.mark.parametrize("like", [sounding("mp4", "aac", UNEVEN)])
async def test_arrays_take_the_times_of_like(like):
    frames = [np.asarray(frame) if frame.index % 3 < 2 else frame for frame in await read(like)]
    await expect(await written(frames, like=like), np.divide(UNEVEN, 1000), sound=[(0, 2, 0)])


@once
@pytest.mark.parametrize(
    ("form", "like"), [("mp4", sounding("mp4", "aac")), ("webm", sounding("webm", "libopus"))]
)
async def test_only_the_sound_of_the_span_is_copied(form, like):
    frames = await read(like, start=0.79, stop=1.5, every=3)
    video = await written(frames, like=like, format=form)
    await expect(video, STEADY[20:38:3], stop=1.52, sound=[(0.8, 1.52, 0.8)], copied_from=like)
    video = await written(frames, like=like, format=form, fps=25 / 3)
    await expect(video, STEADY[:18:3], stop=0.72, sound=[(0, 0.72, 0.8)], copied_from=like)
    with pytest.warns(PixliftWarning, match="at fps=100, the frames are out of step") as caught:
        video = await written(frames, like=like, format=form, fps=100)
    assert len(caught) == 1
    if inside.environment == "desktop":
        video.file.unlink()


FRAGMENTS = "frag_keyframe+delay_moov"
SOURCES = {
    "trimmed": ("mp4", partial(source, "trimmed", (0.6, 1.6)), [(0, 1, 0.6)]),
    "cut": ("mp4", partial(source, "trimmed", (0, 0.6), (1.2, 2)), [(0, 0.6, 0), (0.6, 1.4, 1.2)]),
    "shorter sound": (
        "mp4",
        sounding("mp4", "aac", span=(0.5, 1.4), rate=44100),
        [(0.5, 1.4, 0.5)],
    ),
    "longer sound": ("webm", sounding("webm", "libopus", range(400, 1200, 40)), [(0, 2, 0)]),
    "fragments": ("mp4", sounding("mp4", "aac", spare=True, movflags=FRAGMENTS), [(0, 2, 0)]),
    "Opus to MP4": ("mp4", sounding("webm", "libopus", spare=True, live="1"), [(0, 2, 0)]),
    "Opus to WebM": ("webm", sounding("mp4", "libopus", spare=True), [(0, 2, 0)]),
    "spatial": ("mp4", partial(source, "spatial"), [(0, 2, 0)]),
    "MP3": ("mp4", sounding("mp4", "libmp3lame"), [(0, 2, 0)]),
    "two recordings": ("webm", partial(source, "twice"), [(0, 2, 0), (2, 4, 0)]),
}


@once
@pytest.mark.parametrize(("form", "like", "pieces"), SOURCES.values(), ids=SOURCES)
async def test_sound_is_in_step(form, like, pieces):
    frames = await read(like, every=4)
    video = await written(frames, like=like, format=form)
    await expect(video, [frame.time for frame in frames], sound=pieces, copied_from=like)


@pytest.mark.parametrize(
    ("form", "like"),
    [
        ("webm", sounding("mp4", "aac", rate=44100)),
        ("mp4", sounding("mov", "pcm_s16le", rate=44100)),
    ],
)
async def test_sound_that_the_format_cannot_hold_is_converted(form, like):
    if await is_refused(form):
        return
    video = await written(await read(like, every=5), like=like, format=form)
    await expect(video, STEADY[::5], sound=[(0, 2, 0)], tolerance=0.008)


@once
@pytest.mark.parametrize("like", [sounding("mp4", "aac")])
async def test_sound_that_cannot_be_kept_is_an_error(like):
    unknown = like.replace(b"mp4a", b"zzzz").replace(b"esds", b"free")
    with pytest.raises(ValueError, match=r"has sound that .* can neither copy nor convert"):
        await written([], like=unknown)
    speed = like.rindex(b"elst") + 20
    with pytest.raises(ValueError, match="plays its sound at another speed"):
        await written([], like=like[:speed] + b"\0\2" + like[speed + 2 :])


@pytest.mark.parametrize("like", [partial(made, "clip", "h264", "mp4", matrix=6, degrees=90)])
async def test_a_turned_source_keeps_its_planes_and_their_matrix(like):
    frames = await read(like["content"])
    with mock.patch.object(kernels, "to_yuv", wraps=kernels.to_yuv) as converting:
        video = await written([*frames, flat(COLOURS[1], (64, 48))], like=like["content"])
    assert converting.call_count == 1 or DECODES_TO_RGB
    areas = [(np.s_[8:-8, -6:], [*like["colours"], COLOURS[1]])]
    await expect(
        video, STEADY[:19], size=(64, 48), matrix=(1,) if DECODES_TO_RGB else (5, 6), areas=areas
    )


@both_formats
async def test_sizes(form):
    """An odd side grows, and a later frame of another shape gets black bars."""
    if await is_refused(form):
        return
    erased = flat((9, 9, 9, 0), (65, 127))
    pictures = [flat(COLOURS[7], (65, 127)), flat(COLOURS[8], (127, 65)), erased]
    middle, edge = [COLOURS[7], COLOURS[8], (255,) * 3], [COLOURS[7], (0,) * 3, (255,) * 3]
    areas = [(np.s_[:, 58:68], middle), (np.s_[:, -20:], edge)]
    video = await written(pictures, format=form, fps=25)
    await expect(video, STEADY[:3], size=(66, 128), areas=areas)
    for size in [(66, 130), (2, 6)]:  # of which the last blocks of 16 are mostly outside
        video = await written([flat(colour, size) for colour in COLOURS], format=form, fps=25)
        assert [frame.shape[:2] for frame in await read(video.file, stop=0.01)] == [size]
        await expect(video, STEADY[:9], size=size, areas=[(np.s_[:], COLOURS)])

    like = (FIXTURES / "clips/wide-pixels.mp4").read_bytes()
    info, frames = await pixlift.video_info(like), await read(like)
    height, width = info.shape[:2]
    shape = {"size": (height, round(width * info.pixel_aspect))}
    shape = {"size": (height, width), "aspect": info.pixel_aspect} if form == "mp4" else shape
    assert info.pixel_aspect > 1
    await expect(await written(frames, like=like, format=form), [f.time for f in frames], **shape)


@once
@both_formats
async def test_quality_buys_bytes(form):
    pictures = [noise((60, 80, 3), seed=seed).repeat(4, 0).repeat(4, 1) for seed in range(10)]
    for quality in (1, 95):
        await expect(await written(pictures, quality=quality, format=form), np.arange(10) / 30)
    low, high = (len(item["content"]) for item in outbox.items[-2:])
    assert high > 1.5 * low


@once
async def test_a_write_that_does_not_end_well_gives_no_file():
    async def endless():
        async with video:
            while True:
                await video.write(picture(0))

    video = write_video()
    task = asyncio.ensure_future(endless())
    while not video.codec:
        await asyncio.sleep(0.02)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert video.file is None
    with pytest.raises(RuntimeError, match="inside `async with write_video"):
        await video.write(picture(0))
    with pytest.raises(RuntimeError, match="has been used"):
        await endless()
    with pytest.raises(ValueError, match="no frame was written"):
        await written([])
    video = await write_video().__aenter__()
    with pytest.raises(RuntimeError, match=r"no usable encoder .* for 2×70000 frames"):
        await video.write(flat((0, 0, 0), (2, 70_000)))
    with pytest.raises(RuntimeError, match="cannot be finished"):
        await video.__aexit__(None, None, None)
    assert video.file is None


@once
async def test_bad_arguments():
    for options, kind, words in [
        ({"format": "gif"}, ValueError, "format is 'gif'"),
        ({"path": "a.gif"}, ValueError, "path ends in .gif; expected .mp4"),
        ({"path": "a.mp4", "format": "webm"}, ValueError, "expected .webm"),
        ({"path": b"video"}, TypeError, "pass it as like="),
        ({"fps": 0}, ValueError, "fps is 0"),
        ({"quality": 0.5}, TypeError, "quality is 0.5"),
        ({"like": b"not a video"}, ValueError, "is not an MP4"),
    ]:
        with pytest.raises(kind, match=words):
            await written([], **options)


@pytest.mark.environments("chromium-page", "firefox-worker")
async def test_another_codec_is_used_and_named_where_the_best_is_missing():
    """Mediabunny remembers what is supported, so each case has a size of its own."""
    for path, lacking, codec, side in [
        ("a/b.mp4", "avc", "VP9", 80),
        ("c.webm", "vp09", "VP8", 96),
    ]:
        ask = f"""(config) => config.codec.startsWith("{lacking}")
            ? Promise.resolve({{ supported: false }}) : original.call(VideoEncoder, config)"""
        with (
            replaced("VideoEncoder", "isConfigSupported", ask),
            pytest.warns(PixliftWarning, match=f"the video is in {codec}"),
        ):
            video = await written([flat(COLOURS[5], (side, side))] * 2, path=path)
        name = path.rpartition("/")[2]
        assert (video.codec, video.file.name) == (codec, name)
        assert video.file.type == f"video/{name.partition('.')[2]}"
        await expect(video, [0, 1 / 30], areas=[(np.s_[:], [COLOURS[5]] * 2)])


@pytest.mark.environments("chromium-page")
async def test_a_camera_is_recorded_at_its_own_times():
    stream, times = stream_of(painted(flat((200, 30, 30, 255)), element=True)), []
    async with write_video() as video:
        async for frame in pixlift.frames(stream):
            await video.write(frame)
            times.append(max([frame.time, *(time + 0.001 for time in times[-1:])]))
            if len(times) == 8:
                stop(stream)
    assert (video.file.name, video.file.type) == ("video.mp4", "video/mp4")
    await expect(video, times, areas=[(np.s_[:], [COLOURS[5]] * len(times))])


@pytest.mark.environments("chromium-page")
async def test_writing_waits_for_the_encoder_and_reports_its_failure():
    watch = """function (...all) {
        original.apply(this, all);
        globalThis.longestQueue = Math.max(globalThis.longestQueue ?? 0, this.encodeQueueSize);
    }"""
    with replaced("VideoEncoder.prototype", "encode", watch):
        await written([Frame(noise((480, 640, 3)))] * 30)
    assert 1 <= evaluate("longestQueue") <= 5  # encoder.js says why
    for fault, words in [("throw new Error('no room')", "no room"), ("", "left out frames")]:
        with (
            replaced("VideoEncoder.prototype", "encode", f"() => {{ {fault} }}"),
            pytest.raises(OSError, match=f"cannot write video.mp4: .*{words}"),
        ):
            await written([picture(0)] * 2)


@once
@pytest.mark.full
@pytest.mark.parametrize(
    "like", [sounding("mp4", "aac", range(0, 600_000, 1000), span=(0, 600), rate=8000)]
)
async def test_memory_is_flat_over_ten_minutes(like):
    held = []
    async with write_video(like=like) as video:
        async for frame in read_video(like):
            await video.write(frame)
            if frame.index in (50, 580):
                gc.collect()
                held.append(sys.getallocatedblocks())
    assert held[1] - held[0] < 300
    await expect(video, np.arange(600), copied_from=like)
