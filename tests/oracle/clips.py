"""Clips whose frames all differ, in the shapes that files come in, with what PyAV decodes."""

import io
import struct
from fractions import Fraction

import av
import numpy as np

from tests.harness.samples import FIXTURES, noise

HEIGHT, WIDTH, RATE = 16, 24, 10
H264 = {"crf": "30", "x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0"}
VP9 = {"crf": "30", "g": "8"}
UNEVEN = np.cumsum([0, *[33, 34, 100, 17, 250] * 4]).tolist()  # in milliseconds
BT601 = {"colorspace": 6, "color_primaries": 6, "color_trc": 6, "color_range": 1}
TENTHS = BT601 | {"time_base": Fraction(1, RATE)}  # MPEG-2 has only some rates
MATRICES = {1: "bt709", 2: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020-ncl"}


def picture(number):
    """Blocks of colour that slide along."""
    blocks = noise((HEIGHT // 8, 20, 3)).repeat(8, 0).repeat(8, 1) // 2 + 64
    return np.roll(blocks, -2 * number, 1)[:, :WIDTH].copy()


def silence(stream, seconds):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), "f4"), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return [*stream.encode(frame), *stream.encode()]


def encode(form, codec, options, times=range(0, 2400, 100), **settings):
    """Other settings: `muxer`'s options, `pixels`, a `turn`, `sound`, and the codec's `context`."""
    pixels = settings.get("pixels", "yuv420p")
    path = FIXTURES / "clips" / "scratch"  # faststart opens its file again
    muxer = {"fflags": "+bitexact"} | settings.get("muxer", {})
    with av.open(str(path), "w", form, options=muxer) as output:
        sound = settings.get("sound") and output.add_stream("aac", rate=8000, layout="mono")
        stream = output.add_stream(codec, rate=RATE, options=dict(options))
        stream.height, stream.width, stream.pix_fmt = HEIGHT, WIDTH, pixels
        stream.codec_context.time_base = Fraction(1, 1000)
        for name, value in settings.get("context", BT601).items():
            setattr(stream.codec_context, name, value)
        if turn := settings.get("turn"):
            stream.set_display_rotation(*turn)
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24").reformat(format=pixels)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if sound:
            output.mux(silence(sound, 3))
    content = path.read_bytes()
    path.unlink()
    return content


def edited(content, *edits):
    """With other entries in an edit list that has as many: milliseconds, and ticks of the track."""
    at = content.index(b"elst") + 8
    assert content[at : at + 4] == struct.pack(">I", len(edits))
    table = b"".join(struct.pack(">Iii", *edit, 1 << 16) for edit in edits)
    return content[: at + 4] + table + content[at + 4 + len(table) :]


def sound_alone():
    file = io.BytesIO()
    with av.open(file, "w", "mp4", options={"fflags": "+bitexact"}) as output:
        output.mux(silence(output.add_stream("aac", rate=8000, layout="mono"), 1))
    return file.getvalue()


def hiding(content, number):
    """With a VP8 frame marked as not to be shown, as two-pass encoding marks some."""
    with av.open(io.BytesIO(content)) as clip:
        at = content.index(bytes(list(clip.demux(video=0))[number]))
    return content[:at] + bytes([content[at] & ~16]) + content[at + 1 :]


def decode(content, turn):
    """Each frame's time, the colours, and upright Y, U and V for each pixel, on a scale of 256."""
    times, frames = [], []
    with av.open(io.BytesIO(content)) as clip:
        stream = clip.streams.video[0]
        for frame in clip.decode(stream):
            bits, planes = frame.format.components[0].bits, []
            for plane in frame.planes[:3]:
                rows = np.frombuffer(plane, "u1" if bits == 8 else "u2").reshape(plane.height, -1)
                samples = rows[:, : plane.width] / np.float32(1 << bits - 8)
                planes.append(
                    samples.repeat(HEIGHT // plane.height, 0).repeat(WIDTH // plane.width, 1)
                )
            degrees, across, down = turn
            upright = np.rot90(np.dstack(planes), degrees // 90)
            frames.append(upright[:: -1 if down else 1, :: -1 if across else 1])
            times.append(frame.time)
    colours = {"matrix": MATRICES[frame.colorspace], "full_range": frame.color_range == 2}
    return {"times": times, **colours}, np.stack(frames).astype("u1" if bits == 8 else "f4")


TURNS = {
    "mirrored.mp4": (0, True, False),
    "turned-and-mirrored.mov": (90, True, False),
    "turned-and-flipped.mp4": (90, False, True),
    "turned.webm": (270, False, False),
}
FEW = range(0, 300, 100)


def readable():
    plain = encode("mp4", "libx264", H264, muxer={"movflags": "faststart"})
    late = encode("mp4", "libx264", H264, range(500, 2900, 100))
    pieces = encode("mp4", "libx264", H264, muxer={"movflags": "frag_keyframe+empty_moov"})
    webm = encode("webm", "libvpx-vp9", VP9, UNEVEN)
    live = encode("webm", "libvpx", {"g": "8"}, muxer={"live": "1"})
    yield from {
        "b-frames.mp4": plain,
        "uneven.mov": encode("mov", "libx264", H264, UNEVEN, sound=True),
        "uneven.webm": webm,
        "fragments.mp4": pieces,
        "edited-fragments.mp4": encode(
            "mp4", "libx264", H264, muxer={"movflags": "frag_keyframe+empty_moov+delay_moov"}
        ),
        "live.webm": live,
        "hidden-frame.webm": hiding(live, 3),
        "untagged.mp4": encode("mp4", "libx264", H264, FEW, context={}),
        "late.mp4": late,
        # The track has 16,000 ticks a second, and its first frame is at 3,200.
        "trimmed.mp4": edited(plain, (1200, 3200 + 4800)),
        "trimmed-within-frames.mp4": edited(late, (250, -1), (1230, 3200 + 5500)),
        "av1.mp4": encode("mp4", "libsvtav1", {"crf": "50"}, FEW),
        "hevc.mp4": encode("mp4", "libx265", {"x265-params": "info=0:keyint=8:log-level=0"}),
        "mpeg4.mp4": encode("mp4", "mpeg4", {}, FEW),
        "mpeg2.mp4": encode("mp4", "mpeg2video", {"g": "8", "bf": "2"}, context=TENTHS),
        "deep.mp4": encode("mp4", "libsvtav1", {"crf": "30"}, FEW, pixels="yuv420p10le"),
        "wide-pixels.mp4": encode(
            "mp4", "libx264", H264, FEW, context=BT601 | {"sample_aspect_ratio": 2}
        ),
    }.items()
    for name, turn in TURNS.items():
        form = name.rpartition(".")[2]
        codec = ("libvpx-vp9", VP9) if form == "webm" else ("libx264", H264)
        yield name, encode(form, *codec, FEW, turn=turn)
    (FIXTURES / "clips/rewound.mp4").write_bytes(edited(late, (500, 19200), (500, 3200)))
    ten_minutes = range(0, 600_000, 500)
    (FIXTURES / "clips/long.mp4").write_bytes(encode("mp4", "libx264", {"crf": "51"}, ten_minutes))
    (FIXTURES / "clips/sound.mp4").write_bytes(sound_alone())


def cases():
    (FIXTURES / "clips").mkdir(exist_ok=True)
    for name, content in readable():
        (FIXTURES / "clips" / name).write_bytes(content)
        case, yuv = decode(content, TURNS.get(name, (0, False, False)))
        yield {"name": name, **case}, yuv
