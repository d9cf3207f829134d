"""Videos with sound for write_video to copy, and what PyAV finds in those that it wrote."""

import io
from fractions import Fraction
from functools import cache

import av
import numpy as np

from tests.harness.clip_maker import COLOURS, encode
from tests.harness.numbered import number_of, numbered
from tests.harness.video_tools import BY_NUMBER

RATE = 48_000
PLACE = "+48.8584+002.2945/"


def chirp(seconds):
    """Its pitch rises, so that a piece of it tells its own time."""
    return 0.5 * np.sin(2 * np.pi * (300 * seconds + 400 * seconds**2))


def _sound_packets(stream, start, stop, loudness=1):
    rate = stream.sample_rate
    samples = np.arange(round(start * rate), round(stop * rate))
    heard = loudness * chirp(samples / rate)[None]
    frame = av.AudioFrame.from_ndarray(heard.astype("f4"), "flt", "mono")
    frame.sample_rate, frame.pts, frame.time_base = rate, samples[0], Fraction(1, rate)
    return stream.encode(frame) + stream.encode()


@cache
def sounding(
    form, codec, times=range(0, 2000, 40), *, span=(0, 2), rate=RATE, spare=False, **muxing
):
    """Numbered frames at these milliseconds, a chirp in that span of seconds, and a location.

    With `spare`, the first sound track is silent, and is not the default one.
    """
    pictures = [numbered(number, COLOURS[0]) for number in range(len(times))]
    silent = encode(
        pictures, times, *(("vp9", "matroska") if form == "webm" else ("h264 b", "mp4"))
    )
    file = io.BytesIO()
    with av.open(io.BytesIO(silent)) as source, av.open(file, "w", form, options=muxing) as output:
        output.metadata.update(location=PLACE, title=PLACE)
        video = output.add_stream_from_template(source.streams.video[0], opaque=True)
        quick = {"b": str(rate), "aac_coder": "fast", "aac_pns": "0"} if codec == "aac" else {}
        sounds = [output.add_stream(codec, rate, quick, layout="mono") for _ in range(1 + spare)]
        *spares, sound = sounds
        sound.metadata.update(title=PLACE, handler_name=PLACE)
        sound.disposition = av.stream.Disposition.default
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = video
        packets += _sound_packets(sound, *span)
        for stream in spares:
            packets += _sound_packets(stream, *span, loudness=0)
        output.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return file.getvalue()


def spatial():
    """Two sound tracks that are both enabled, of which the first claims an iPhone's own codec."""
    content = bytearray(sounding("mov", "aac", spare=True))
    entry = content.index(b"mp4a")
    content[entry : entry + 4] = b"apac"
    content[content.rindex(b"tkhd", 0, entry) + 7] |= 1
    return bytes(content)


def cut(content, *spans):
    """An MP4 whose two tracks show only these spans, in seconds, as an editor leaves it."""
    for at in (content.rindex(b"elst") - 4, content.index(b"elst") - 4):

        def number(place, content=content):
            return int.from_bytes(content[place : place + 4])

        ticks, units = (number(content.index(*box) + 16) for box in [(b"mdhd", at), (b"mvhd",)])
        rows = [((b - a) * units, number(at + 20) + a * ticks, 65536) for a, b in spans]
        table = np.round([0, len(rows), *np.ravel(rows)]).astype(">u4").tobytes()
        growth, content = len(table) + 8 - number(at), bytearray(content)
        for name in (b"moov", b"trak", b"edts", b"elst"):
            parent = content.rindex(name, 0, at + 8) - 4
            content[parent : parent + 4] = (number(parent) + growth).to_bytes(4)
        content[at + 8 : at + 8 + len(table) - growth] = table
    return bytes(content)


def trimmed(*spans):
    return cut(sounding("mp4", "aac"), *spans)


def twice():
    return sounding("webm", "libopus") * 2


def _rgb(frame):
    """By the stream's own label, and by arithmetic, as FFmpeg's conversion is a few levels off."""
    assert frame.format.name == "yuv420p"
    assert frame.color_range == 1
    y, u, v = (np.frombuffer(p, "u1").reshape(p.height, -1)[:, : p.width] for p in frame.planes)
    kr, kb = BY_NUMBER[{1: 1, 5: 6, 6: 6}[frame.colorspace]]
    y = (y - 16.0) * 255 / 219
    u, v = ((plane.repeat(2, 0).repeat(2, 1) - 128.0) * 255 / 224 for plane in (u, v))
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    return np.dstack([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue]).clip(0, 255).round()


def _packets(content):
    with av.open(io.BytesIO(content), options={"ignore_editlist": "1"}) as file:
        return [bytes(packet) for packet in file.demux(file.streams.audio[-1]) if packet.size]


def _check_sound(content, pieces, tolerance):
    """Each piece is when it begins and ends, and how far into the chirp it begins."""
    with av.open(io.BytesIO(content)) as file:
        frames = list(file.decode(audio=0))
    times = np.concatenate([f.time + np.arange(f.samples) / f.sample_rate for f in frames])
    heard = np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(float)
    assert -0.11 < times[0] - pieces[0][0] < 0.025, times[0]
    assert abs(times[-1] - pieces[-1][1]) < 0.03, times[-1]
    lags = np.arange(-0.05, 0.05, 0.00005)
    for start, stop, origin in pieces:
        for at in (start + 0.05, stop - 0.2):
            window = (at <= times) & (times < at + 0.15)
            seconds, samples = times[window][::8] - start + origin, heard[window][::8]
            match = chirp(seconds + lags[:, None]) @ samples
            assert match.max() > 0.6 * np.linalg.norm(samples) * np.linalg.norm(chirp(seconds))
            assert abs(lags[match.argmax()]) < tolerance, (at, lags[match.argmax()])


def _check_interleaved(content):
    with av.open(io.BytesIO(content)) as file:
        places = sorted((p.pos, float(p.pts * p.time_base)) for p in file.demux() if p.size)
    times = np.array(places)[:, 1]
    assert (np.maximum.accumulate(times) - times).max() < 1.1


def check(content, codec, times, **expected):
    """`areas` pairs an index into each frame with its colours. `sound` is for `_check_sound`."""
    tick = 0.00051 if content[4:8] != b"ftyp" else 0.00003
    with av.open(io.BytesIO(content)) as file:
        stream = file.streams.video[0]
        names = {"H.264": "h264", "VP8": "vp8", "VP9": "vp9"}
        assert stream.codec.canonical_name == names[codec]
        assert len(file.streams) == 1 + bool(expected.keys() & {"sound", "copied_from"})
        assert (stream.sample_aspect_ratio or 1) == expected.get("aspect", 1)
        frames, stop = [], None
        for packet in file.demux(stream):
            frames += packet.decode()
            stop = (packet.pts + packet.duration) * packet.time_base if packet.size else stop
        if stream.codec_context.has_b_frames:  # the last packet is then not the last frame's
            stop = (stream.start_time + stream.duration) * stream.time_base
    np.testing.assert_allclose([frame.time for frame in frames], times, 0, tick)
    assert PLACE.encode() not in content
    assert not any(frame.rotation for frame in frames)
    if "stop" in expected:
        assert abs(stop - expected["stop"]) < 2 * tick, float(stop)
    if "size" in expected:
        assert {(frame.height, frame.width) for frame in frames} == {expected["size"]}
    if "matrix" in expected:
        assert {frame.colorspace for frame in frames} <= set(expected["matrix"])
    pictures = list(map(_rgb, frames)) if expected.keys() & {"numbers", "areas"} else []
    if "numbers" in expected:
        assert [number_of(picture) for picture in pictures] == list(expected["numbers"])
    for index, colours in expected.get("areas", ()):
        for frame, picture, colour in zip(frames, pictures, colours, strict=True):
            error = np.abs(picture[index] - colour).max()
            assert error <= 3, f"{colour} is {error} levels off at {frame.time} s"
    if "sound" in expected:
        _check_sound(content, expected["sound"], expected.get("tolerance", 0.0015))
        _check_interleaved(content)
    if "copied_from" in expected:
        assert set(_packets(content)) <= set(_packets(expected["copied_from"]))
