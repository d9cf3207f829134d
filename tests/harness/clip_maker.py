"""Small video files whose frames are known by arithmetic. It needs PyAV, so it is for the desktop.

A clip is a dict: its `content`, and for each frame that it should give, its `times`, `numbers`,
`widths` and `colours`.
"""

import io
import os
import random
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from tests.harness.numbered import numbered
from tests.harness.video_tools import hdr_signal, planes_from_rgb

os.environ["SVT_LOG"] = "1"  # errors alone

COLOURS = [(170, 70, 60), (70, 160, 80), (90, 100, 150)]
X264 = "keyint=6:scenecut=0:b-adapt=0:threads=1:"
ENCODERS = {
    "h264": ("libx264", {"crf": "12", "x264-params": X264 + "bframes=0"}),
    "h264 b": ("libx264", {"crf": "12", "x264-params": X264 + "bframes=3"}),
    "h264 open": ("libx264", {"crf": "12", "x264-params": X264 + "bframes=2:open-gop=1"}),
    "h264 refresh": ("libx264", {"crf": "12", "x264-params": X264 + "bframes=0:intra-refresh=1"}),
    "h264 fields": (
        "libx264",
        {"crf": "12", "x264-params": X264 + "bframes=2:interlaced=1:cqm=jvt"},
    ),
    "hevc": ("libx265", {"crf": "12", "x265-params": "keyint=6:info=0:log-level=0:pools=none"}),
    "vp8": ("libvpx", {"g": "6", "b": "1M", "qmax": "8"}),
    "vp9": ("libvpx-vp9", {"g": "6", "crf": "8", "b": "0", "cpu-used": "8"}),
    "av1": ("libsvtav1", {"g": "8", "crf": "8", "preset": "12", "svtav1-params": "lp=1"}),
    "av1 stills": ("libsvtav1", {"g": "1", "crf": "1", "preset": "12", "svtav1-params": "lp=1"}),
}
MUXERS = {
    "mp4": ("mp4", {}),
    "fast mp4": ("mp4", {"movflags": "faststart"}),
    "fragments": ("mp4", {"movflags": "frag_keyframe+empty_moov+negative_cts_offsets"}),
    "matroska": ("matroska", {"cluster_time_limit": "300"}),
    "live": ("matroska", {"live": "1", "cluster_time_limit": "300"}),
}


def encode(*arguments, **settings):
    """As root, SVT-AV1 makes its thread real-time, and with it every browser that is started later."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_encode, *arguments, **settings).result()


def _encode(
    pictures, times, encoder, muxer, *, matrix=1, full_range=False, bits=8, degrees=0, **context
):
    """`times` are in milliseconds. A picture may have alpha."""
    (codec, options), (form, muxing) = ENCODERS[encoder], MUXERS[muxer]
    height, width, channels = pictures[0].shape
    pixels = ("yuva420p" if channels == 4 else "yuv420p") + "10le" * (bits > 8)
    with tempfile.TemporaryDirectory() as folder:  # faststart opens its file again
        with av.open(f"{folder}/clip", "w", form, options=muxing | {"fflags": "+bitexact"}) as file:
            stream = file.add_stream(codec, rate=25, options=options | {"auto-alt-ref": "0"})
            stream.height, stream.width, stream.pix_fmt = height, width, pixels
            if degrees:
                stream.set_display_rotation(degrees)
            context |= {"colorspace": matrix, "color_range": 1 + full_range}
            for name, value in (context | {"time_base": Fraction(1, 1000)}).items():
                setattr(stream.codec_context, name, value)
            for picture, time in zip(pictures, times, strict=True):
                y, u, v = planes_from_rgb(picture[..., :3], matrix, full_range, bits)
                frame = av.VideoFrame(width, height, pixels)
                samples = y, u[::2, ::2], v[::2, ::2], picture[..., -1]
                for plane, values in zip(frame.planes, samples, strict=False):
                    rows = np.zeros((plane.height, plane.line_size // y.itemsize), y.dtype)
                    rows[:, : plane.width] = values
                    plane.update(rows.tobytes())
                frame.pts, frame.time_base = time, Fraction(1, 1000)
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
        return Path(folder, "clip").read_bytes()


def clip(encoder, muxer, times=range(0, 720, 40), *, first=0, width=64, colour=0, **settings):
    numbers = range(first, first + len(times))
    pictures = [numbered(number, COLOURS[colour], width) for number in numbers]
    return {
        "content": encode(pictures, times, encoder, muxer, **settings),
        "times": [time / 1000 for time in times],
        "numbers": list(numbers),
        "widths": [width] * len(times),
        "colours": [COLOURS[colour]] * len(times),
    }


def only(whole, places, **changes):
    """The clip, of which only some frames are now expected."""
    kept = {key: [whole[key][i] for i in places] for key in whole if key != "content"}
    return whole | kept | changes


def remuxed(contents, muxer, change=lambda packets: packets):
    """One file with the packets of several, each a second after the last, as `change` has them."""
    (form, muxing), file = MUXERS[muxer], io.BytesIO()
    sources, packets = [av.open(io.BytesIO(content)) for content in contents], []
    with av.open(file, "w", form, options=muxing) as output:
        stream = output.add_stream_from_template(sources[0].streams.video[0], opaque=True)
        for second, source in enumerate(sources):
            # As a transport stream has them, with the parameter sets before each key frame.
            track = source.streams.video[0]
            name = {"h264": "h264_mp4toannexb", "hevc": "hevc_mp4toannexb"}
            inline = av.BitStreamFilterContext(name.get(track.codec.name, "null"), track)
            for packet in source.demux(track):
                if packet.size:
                    packet = (
                        _counted(*inline.filter(packet)) if track.codec.name in name else packet
                    )
                    packet.pts += round(second / track.time_base)
                    packet.dts += round(second / track.time_base)
                    packet.time_base = track.time_base
                    packets.append(packet)
        for packet in change(packets):
            packet.stream = stream
            output.mux(packet)
    for source in sources:
        source.close()
    return file.getvalue()


def _counted(packet):
    units = filter(None, (unit.rstrip(b"\0") for unit in bytes(packet).split(b"\0\0\1")))
    copy = av.Packet(b"".join(len(unit).to_bytes(4) + unit for unit in units))
    copy.pts, copy.dts, copy.duration = packet.pts, packet.dts, packet.duration
    copy.is_keyframe = packet.is_keyframe
    return copy


def with_edits(content, *edits):
    """An MP4 whose index is last, with these edits: milliseconds, a track's second, and a speed."""
    at = content.index(b"elst") - 4
    (old_size,), (ticks,) = (
        struct.unpack_from(">I", content, place) for place in (at, content.index(b"mdhd") + 16)
    )
    (start,) = struct.unpack_from(">i", content, at + 20)
    rows = (
        struct.pack(
            ">Iii", length, -1 if at is None else start + round(at * ticks), round(speed * 65536)
        )
        for length, at, speed in edits
    )
    box = struct.pack(">I4sII", 16 + 12 * len(edits), b"elst", 0, len(edits)) + b"".join(rows)
    content = bytearray(content[:at] + box + content[at + old_size :])
    for parent in (b"moov", b"trak", b"edts"):
        place = content.rindex(parent, 0, at) - 4
        size = int.from_bytes(content[place : place + 4]) + len(box) - old_size
        content[place : place + 4] = size.to_bytes(4)
    return bytes(content)


def without_vui():
    """H.264 whose sequence header does not say that it has B-frames, as some cameras write it."""
    whole = clip("h264 b", "mp4", matrix=2)
    at = whole["content"].index(b"avcC") + 12
    length = int.from_bytes(whole["content"][at - 2 : at])
    assert whole["content"][at:].startswith(bytes.fromhex("6764000aacd9447a"))
    header = bytes.fromhex("6764000aacd94479").ljust(length, b"\0")  # 0 for the VUI, and a stop bit
    content = whole["content"][:at] + header + whole["content"][at + length :]
    return whole | {"content": content, "name": "without a VUI"}


def _followed_by(first, second, content, delay):
    joined = {key: first[key] + second[key] for key in first}
    return joined | {
        "content": content,
        "times": first["times"] + [t + delay for t in second["times"]],
    }


def _plain(pick, encoder, muxer, colours):
    steps = [pick([40, 40, 17, 100]) for _ in range(17)] if "mp4" in muxer else [40] * 17
    return clip(encoder, muxer, [0, *np.cumsum(steps).tolist()], **colours)


def _changing_midway(pick, encoder, muxer, colours):
    """Its size and its colours. Only VP8 has no way to say that those have changed."""
    other = colours if encoder == "vp8" else {"matrix": pick([1, 6]), "full_range": pick([0, 1])}
    form = "matroska" if encoder == "vp8" else "mp4"
    first = clip(encoder, form, range(0, 360, 40), **colours)
    second = clip(encoder, form, range(0, 360, 40), first=9, width=96, colour=1, **other)
    content = remuxed([first["content"], second["content"]], "matroska")
    return _followed_by(first, second, content, 1)


def _two_files_in_one(pick, encoder, muxer, colours):
    first = clip(encoder, muxer, range(0, 360, 40), **colours)
    second = clip(pick(["vp9", "h264 b"]), muxer, range(0, 360, 40), first=9, width=96, colour=1)
    return _followed_by(first, second, first["content"] + second["content"], 0.36)


def _trimmed(pick, encoder, muxer, colours):
    """A pause, a part, and a later part at another speed."""
    whole = clip("vp9" if encoder == "vp8" else encoder, "mp4", **colours)
    start, resume, speed = pick(range(5)), pick(range(9, 14)), pick([1, 2, 0.5])
    edits = (200, None, 1), (160, start * 0.04, 1), (round(160 / speed), resume * 0.04, speed)
    times = [0.2 + 0.04 * i for i in range(4)] + [0.36 + 0.04 * i / speed for i in range(4)]
    places = [*range(start, start + 4), *range(resume, resume + 4)]
    return only(whole, places, content=with_edits(whole["content"], *edits), times=times)


def _cut_at_the_start(pick, encoder, muxer, colours):
    """Its first packets, up to a key frame, are useless."""
    encoder = pick(["h264", "h264 b", "vp9"])
    whole, lost = clip(encoder, "mp4", **colours), pick(range(1, 7))
    content = remuxed([whole["content"]], "matroska", lambda packets: packets[lost:])
    return only(whole, range(6, 18), content=content)


def _without_reordered_times(pick, encoder, muxer, colours):
    """As when a raw stream is put into a container, each packet has the next time."""

    def in_decoding_order(packets):
        for packet, time in zip(packets, sorted(p.pts for p in packets), strict=True):
            packet.pts = packet.dts = time
        return packets

    whole = clip("h264 b", "mp4", **colours)
    return whole | {"content": remuxed([whole["content"]], "mp4", in_decoding_order)}


SHAPES = (
    *(_plain, _changing_midway, _two_files_in_one, _trimmed),
    *(_cut_at_the_start, _without_reordered_times, _plain),
)


def _choices(seed, encoders):
    pick = random.Random(seed).choice
    encoder = encoders[seed % len(encoders)]
    muxer = pick([name for name in MUXERS if encoder != "vp8" or MUXERS[name][0] == "matroska"])
    return pick, encoder, muxer, {"matrix": pick([1, 2, 6]), "full_range": pick([False, True])}


def sound_clip(seed, encoders):
    """Seeds go through the shapes and the encoders, and pick the rest."""
    pick, encoder, muxer, colours = _choices(seed, encoders)
    shape = SHAPES[seed % len(SHAPES)]
    return shape(pick, encoder, muxer, colours) | {"name": f"{shape.__name__}, {encoder}, {muxer}"}


def broken_clips(seed, encoders):
    """A sound clip, with `broken`: its content cut short, or partly zeroed, within its packets."""
    pick, encoder, muxer, colours = _choices(seed, encoders)
    whole = clip(encoder, "fast mp4" if muxer == "mp4" else muxer, **colours)
    content = whole["content"]
    with av.open(io.BytesIO(content)) as file:
        packets = [packet for packet in file.demux(video=0) if packet.size]
    spans = [(at := content.index(bytes(p), p.pos), at + p.size) for p in packets]
    (start, stop), (later, _) = pick(spans[1:12]), pick(spans[13:])
    broken = {
        "cut": content[: pick(range(start + 1, stop))],
        "zeros at the end": content[:start].ljust(len(content), b"\0"),
        "zeros in the middle": content[:start].ljust(later, b"\0") + content[later:],
    }
    name = f"{encoder}, {muxer}"
    return whole | {"broken": broken, "packets": spans.index((start, stop)), "name": name}


def hdr_clip(colours, transfer):
    """A frame of each colour, 96×64 and black at the top, and stored on its side as phones do."""
    below_the_top = (np.arange(96) < 80)[:, None]
    pictures = [np.tile(hdr_signal(rgb, transfer) * below_the_top, (64, 1, 1)) for rgb in colours]
    codes = {"color_trc": {"pq": 16, "hlg": 18}[transfer], "color_primaries": 9}
    times = range(0, 200 * len(colours), 200)
    return encode(pictures, times, "av1 stills", "mp4", matrix=9, bits=10, degrees=90, **codes)
