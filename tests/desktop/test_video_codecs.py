"""read_video on codecs and muxers that only the desktop has, and on packets that no encoder here makes."""

import asyncio

import av
import numpy as np
import pytest

import pixlift
from pixlift.core.colour import Colour
from pixlift.formats.video.bitstream import Kind
from pixlift.formats.video.container import SampleDescription
from pixlift.formats.video.h264 import H264
from tests.harness.numbered import number_of, numbered

HRD = "nal-hrd=cbr:bitrate=300:vbv-maxrate=300:vbv-bufsize=300:aud=1:slices=3:sar=4/3:chromaloc=1"
HEVC = "log-level=0:keyint=5:scaling-list=default:temporal-layers=3:open-gop=0:radl=2:pools=none"


def read(file, **options):
    async def frames():
        return [frame async for frame in pixlift.read_video(file, **options)]

    return asyncio.run(frames())


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("a.mov", "prores_ks", "yuv422p10le", {}),
        ("a.mov", "png", "rgba", {}),
        ("a.mp4", "mjpeg", "yuvj420p", {}),
        ("a.mkv", "ffv1", "gray", {}),
        ("a.mkv", "mpeg4", "yuv420p", {"bf": "2", "g": "5"}),
        ("a.mkv", "libx265", "yuv420p10le", {"x265-params": HEVC}),
        ("a.mp4", "libx264", "yuv444p", {"x264-params": HRD}),
        ("a.mp4", "libx264rgb", "rgb24", {}),
        ("a.ismv", "libx264", "yuv420p", {"g": "5"}),
    ],
)
def test_the_frames_are_pyavs_from_every_start(tmp_path, name, codec, pixels, options):
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, rate=25, options=options)
        stream.height, stream.width, stream.pix_fmt = 48, 64, pixels
        for number in range(12):
            picture = numbered(number, (170, 70, 60)).astype(np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture).reformat(format=pixels)))
        file.mux(stream.encode())
    with av.open(tmp_path / name) as file:
        expected = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    for first in range(12):
        frames = read(tmp_path / name, start=first / 25)
        assert [(f.index, f.time, number_of(f)) for f in frames] == [
            (number, number / 25, number) for number in range(first, 12)
        ]
        assert np.abs(np.asarray(frames[0]).astype(int) - expected[first]).mean() < 2.5


def packet(*units):
    """Each unit is its first byte, and then its bits."""
    padded = ((first, bits + "1" + "0" * (7 - len(bits) % 8)) for first, bits in units)
    return b"".join(b"\0\0\1" + bytes([n]) + int(b, 2).to_bytes(len(b) // 8) for n, b in padded)


def interlaced_h264():
    # Main profile at level 3, 4 bits of frame number, one reference, 16×32, and fields.
    sequence = (
        0x67,
        "01001101" + "0" * 8 + "00011110" + "1" + "1" + "11" + "010" + "0" + "11" + "00100",
    )
    return H264(SampleDescription("H.264", (0, 0), Colour(), packet(sequence, (0x68, "11"))))


def test_two_fields_in_packets_of_their_own_are_one_frame():
    top, bottom, whole = ("1" + "1" + "1" + "0000" + flags for flags in ("10", "11", "0"))
    packets = [[(0x65, top)], [(0x41, bottom)], [(0x41, whole)], [(0x41, top), (0x41, bottom)]]
    packets += [[(0x41, top)], [(0x41, bottom)], [(0x09, "000")]]
    bitstream = interlaced_h264()
    shown = [bitstream.parse(packet(*units), is_key=False).shows for units in packets]
    assert (shown, bitstream.setup.size) == (
        [True, False, True, True, True, False, False],
        (32, 16),
    )


def test_frames_before_a_recovery_are_not_shown():
    recovery_after_two = 0x06, "00000110" + "00000001" + "011" + "0000" + "1"
    predicted = 0x41, "1" + "1" + "1" + "0000" + "0"
    bitstream = interlaced_h264()
    packets = [packet(recovery_after_two, predicted), packet(predicted), packet(predicted)]
    assert [bitstream.parse(each, is_key=False)[1:] for each in packets] == [
        (Kind.RECOVERY, False),
        (Kind.DELTA, False),
        (Kind.DELTA, True),
    ]


def test_every_key_frame_gets_the_version_of_x264():
    note, key = (
        b"\0\0\1\x06\x05\x0fx264 - core 142\x80",
        packet((0x65, "1" + "011" + "1" + "00000")),
    )
    bitstream = interlaced_h264()
    assert [
        bitstream.parse(each, is_key=True).data.count(note[3:]) for each in (note + key, key)
    ] == [1, 1]
