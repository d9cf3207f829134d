"""video_info, against PyAV and arithmetic. test_video_rules.py holds it to read_video."""

import dataclasses
import importlib
import io
import struct
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import pixlift
from tests.harness.js_tools import replaced
from tests.harness.samples import FIXTURES
from tests.harness.video_tools import made

PLACES = ("chromium-page", "firefox-worker", "webkit-worker")
pytestmark = [pytest.mark.one_backend, pytest.mark.environments("desktop", *PLACES)]

NTSC = Fraction(30000, 1001)


def by_pyav(content):
    """What follows from the frames that PyAV decodes."""
    with importlib.import_module("av").open(io.BytesIO(content)) as file:
        stream = file.streams.video[0]
        frames = list(file.decode(stream))
        first, last, aspect = frames[0], frames[-1], float(stream.sample_aspect_ratio or 1)
        is_turned = first.rotation % 180 != 0
        return {
            "shape": (*(first.height, first.width)[:: -1 if is_turned else 1], 3),
            "count": len(frames),
            "duration": float((last.pts + last.duration) * last.time_base),
            "fps": (len(frames) - 1) / (last.time - first.time),
            "has_sound": bool(file.streams.audio),
            "pixel_aspect": 1 / aspect if is_turned else aspect,
        }


def stored_clips():
    unreadable = ("sound.mp4", "rewound.mp4")
    paths = [path for path in sorted((FIXTURES / "clips").iterdir()) if path.name not in unreadable]
    cases = {path.name: (path.read_bytes(), by_pyav(path.read_bytes())) for path in paths}
    for name, last_time in [("long.mp4", 599.5), ("uneven.mov", 1.736)]:
        # The file gives the last frame 0.1 s. PyAV gives it the length of a B-frame's place.
        cases[name][1]["duration"] = last_time + 0.1
    cases["trimmed-within-frames.mp4"][1]["duration"] = 0.25 + 1.23  # where its edits end
    return cases


def encoded(form, codec, rate=30, count=10, *, last_lasts=1, options=None, **settings):
    """Grey frames of 48×64. Other settings: `aspect`, `turn`, `sound` and the `muxer`'s options."""
    av, file = importlib.import_module("av"), io.BytesIO()
    with av.open(file, "w", form, options=settings.get("muxer")) as output:
        sound = settings.get("sound") and output.add_stream("libopus", rate=48000)
        stream = output.add_stream(codec, rate=rate, options=options)
        stream.height, stream.width = 48, 64
        stream.pix_fmt = "yuv422p10le" if codec == "prores_ks" else "yuv420p"
        if "aspect" in settings:
            stream.codec_context.sample_aspect_ratio = settings["aspect"]
        stream.set_display_rotation(*settings.get("turn", [0]))
        packets = []
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 * number, np.uint8))
            packets += stream.encode(frame)
        for packet in [*packets, *stream.encode()]:
            packet.duration = last_lasts if packet.pts == count - 1 else 1
            output.mux(packet)
        if sound:  # which goes on for longer
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 96000), np.int16))
            frame.sample_rate, frame.pts = 48000, 0
            output.mux([*sound.encode(frame), *sound.encode()])
    return file.getvalue()


def without_aspect(content, *, shown_width):
    """An MP4 with no box for its pixels' shape, and this width in its track's header."""
    at = content.index(b"tkhd") + 80
    content = content[:at] + struct.pack(">I", shown_width << 16) + content[at + 4 :]
    return content.replace(b"pasp", b"free")


def with_display_width(content, width):
    """PyAV writes none in a WebM, so it takes the room of the track's language."""
    content = content.replace(b"\x22\xb5\x9c\x83und", b"")
    at = content.index(b"\xb0\x81\x40")  # the width, which follows the size of its parent
    parent_size = bytes([content[at - 1] + 7])
    return content[: at - 1] + parent_size + b"\x54\xb0\x84" + width.to_bytes(4) + content[at:]


def made_clips():
    vp9, wide, fragments = "libvpx-vp9", Fraction(4, 3), {"movflags": "frag_keyframe+empty_moov"}
    no_b, hevc = {"bf": "0"}, {"x265-params": "log-level=0:pools=none"}
    loud, live = encoded("webm", vp9, sound=True), {"live": "1"}
    cases = {
        "30 a second, in milliseconds": (loud, {"fps": 30, "duration": 1 / 3, "has_sound": True}),
        "joined": (
            encoded("webm", vp9, 25, muxer=live) + encoded("webm", vp9, 25, 5, sound=True),
            {"count": 15, "fps": 25, "duration": 0.6, "has_sound": True},
        ),
        "a recorder's one frame": (  # which has no DefaultDuration, so it is made a Void
            encoded("webm", vp9, 25, 1, muxer=live).replace(b"\x23\xe3\x83\x84", b"\xec\x86\0\0"),
            {"count": 1, "fps": 0, "duration": 0},
        ),
        "slow motion": (
            made("with_edits", encoded("mp4", "libx264", 25), (800, 0, 0.5)),
            {"count": 10, "fps": 12.5, "duration": 0.8},
        ),
        "an edit that outlasts the frames": (
            made("with_edits", encoded("mp4", "libx264", 25), (9000, 0, 1)),
            {"duration": 0.4},
        ),
        "a held last frame in fragments": (
            encoded("mp4", "libx264", 25, last_lasts=50, options=no_b, muxer=fragments),
            {"fps": 25, "duration": 0.36 + 2},
        ),
        "an aspect in the track's size": (
            without_aspect(encoded("mp4", vp9), shown_width=96),
            {"pixel_aspect": 1.5},
        ),
        "turned anamorphic mp4": (
            encoded("mp4", vp9, aspect=wide, turn=[90]),
            {"shape": (64, 48, 3), "pixel_aspect": 1 / wide},
        ),
        "turned anamorphic webm": (
            with_display_width(encoded("webm", vp9, turn=[270]), 128),
            {"shape": (64, 48, 3), "pixel_aspect": 64 / 128},
        ),
        "ProRes": (encoded("mov", "prores_ks"), {"count": 10, "shape": (48, 64, 3)}),
        "FFV1": (encoded("matroska", "ffv1"), {"count": 10, "shape": (48, 64, 3)}),
    }
    for codec, options, aspect in [("libx264", None, wide), ("libx265", hevc, Fraction(64, 45))]:
        content = encoded("mp4", codec, options=options, aspect=aspect)
        cases[f"an aspect in {codec}'s header"] = (
            without_aspect(content, shown_width=64),
            {"pixel_aspect": aspect},
        )
    for form in ("mp4", "webm"):
        cases[f"NTSC {form}"] = encoded(form, vp9, NTSC), {"fps": NTSC}
        cases[f"one frame of {form}"] = encoded(form, vp9, 25, 1), {"fps": 25, "duration": 0.04}
        cases[f"a held last frame in {form}"] = (
            encoded(form, vp9, 25, last_lasts=50),
            {"fps": 25, "duration": 0.36 + 2},
        )
    return cases


@pytest.mark.parametrize("cases", [partial(stored_clips), partial(made_clips)])
async def test_what_a_file_holds(cases):
    found = {}
    for name, (content, expected) in cases.items():
        info = dataclasses.asdict(await pixlift.video_info(content))
        assert [*map(type, info.values())] == [tuple, float, int, float, bool, float]
        for key, value in expected.items():
            if not np.allclose(info[key], np.float64(value), rtol=0, atol=1e-8):
                found[name, key] = info[key], value
    assert found == {}


async def test_a_browsers_recording_which_states_no_duration():
    content = (FIXTURES / "odd_clips/recorded-green.webm").read_bytes()
    times = [frame.time async for frame in pixlift.read_video(content)]
    info, step = await pixlift.video_info(content), (times[-1] - times[0]) / 15
    assert (info.count, info.fps, info.duration) == pytest.approx((16, 1 / step, times[-1] + step))


@pytest.mark.browser
async def test_it_needs_no_decoder():
    with replaced("globalThis", "VideoDecoder"):
        assert (
            await pixlift.video_info(FIXTURES.joinpath("clips/hevc.mp4").read_bytes())
        ).count == 24
