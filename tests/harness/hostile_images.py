"""Small image files that ask a decoder for a lot."""

import struct
import zlib

from tests.harness.png_tools import file_of
from tests.harness.samples import fixture

FILES = {
    case["name"]: bytes.fromhex(case["hex"])
    for case in (*fixture("image_files")[0], *fixture("other_images")[0])
}


def patched(name, marker, distance, new):
    """A sound file, with other bytes so far after the start of a marker."""
    at = FILES[name].index(marker) + distance
    return FILES[name][:at] + new + FILES[name][at + len(new) :]


def bitmap(height, width, depth=24, coding=0):
    return struct.pack("<IiiHHI20x", 40, width, height, 1, depth, coding) + bytes(6)


def bmp(content):
    return b"BM" + struct.pack("<I4xI", 14 + len(content), 54) + content


def icon(content):
    return struct.pack("<3H2B2x2H2I", 0, 1, 1, 16, 16, 1, 32, len(content), 22) + content


def claiming(side):
    """By its format, a file that says that it is so many pixels each way, and holds a few."""
    png, short = file_of(side, side, 2, 8, zlib.compress(bytes(9))), struct.pack("<HH", side, side)
    return {
        "PNG": png,
        "JPEG": patched("420.jpg", b"\xff\xc0", 5, struct.pack(">HH", side, side)),
        "BMP": bmp(bitmap(side, side)),
        "BMP from the top": bmp(bitmap(-side, side)),
        "BMP of runs": bmp(bitmap(side, side, 8, 1)),
        "BMP of OS/2": bmp(struct.pack("<I", 12) + short + struct.pack("<HH", 1, 24) + bytes(40)),
        "ICO of a BMP": icon(bitmap(2 * side, side, 32)),
        "ICO of a PNG": icon(png),
        "GIF's frame": patched("key.gif", b",\0\0\0\0", 5, short),
    }


def too_large():
    """These formats can hold a plain picture of any size in a few bytes, and so can the others."""
    side = 22_000
    long = struct.pack(">II", side, side)
    return claiming(side) | {
        "GIF's screen": patched("key.gif", b"GIF", 6, struct.pack("<HH", side, side)),
        "WebP": patched("animated.webp", b"VP8X", 12, 2 * side.to_bytes(3, "little")),
        "AVIF": patched("photo.avif", b"ispe", 8, long),
        "AVIF's track": patched("animated.avif", b"tkhd", 92, struct.pack(">H2xH2x", side, side)),
        "HEIC": patched("photo.heic", b"ispe", 8, long),
        "HEIC's grid": patched("tiles.heic", b"\0\0\1\1\0", 4, struct.pack(">HH", side, side)),
    }


def with_many_scans():
    """Progressive JPEGs in which one scan stands 2,000 times. The last is over a megabyte."""
    side = struct.pack(">HH", 8000, 8000)
    start, first, *middle, last = patched("progressive.jpg", b"\xff\xc2", 5, side).split(
        b"\xff\xda"
    )
    last, padding = last.removesuffix(b"\xff\xd9"), bytes(600)
    return [
        b"\xff\xda".join([start, *scans]) + b"\xff\xd9"
        for scans in (
            [first] * 2000 + [*middle, last],
            [first, *middle] + [last] * 2000,
            [first, *middle] + [last + padding] * 2000,
        )
    ]
