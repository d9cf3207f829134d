"""Feeds damaged image files to our parsers: python -m tests.desktop.fuzz_files CASES SEED

It runs under a cap on memory, and each file under one on processor time.
"""

import random
import resource
import signal
import struct
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from pixlift.backends.numpy.pixels import unfilter as kernel
from pixlift.formats.images import png_pixels
from pixlift.formats.images.detection import naming, read_header
from pixlift.formats.images.headers import edited
from pixlift.formats.images.png import PngHeader
from tests.harness.hostile_images import FILES
from tests.harness.png_tools import chunk

MOST_GROWTH, MOST_SECONDS, MOST_PIXELS = 200 << 20, 5, 1 << 20


def cap():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MOST_GROWTH,) * 2)


def unfilter(filtered, above, pixel_bytes):
    return kernel(None, filtered=filtered, above=above, pixel_bytes=pixel_bytes)


def parse(data):
    """All that `read_image` does with a file's bytes. Running out of time ends the process."""
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        header = read_header("file", data)
        assert isinstance(header.orientation, int)
        head, rest = edited(
            data, [*header.edits, *(header.profile_edits or ()), *header.endings[:1]]
        )
        assert len(head) <= rest + 2
        if isinstance(header, PngHeader) and header.size[0] * header.size[1] <= MOST_PIXELS:
            with naming("file"):
                png_pixels.decode(header, np.empty((*header.size, 4), np.uint8), unfilter)
    except OSError as error:
        return "truncated" if "truncated" in str(error) else "damaged"
    return "read"


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, length = (
            chance.randrange(min(len(data), chance.choice([40, 400, 9999])) + 1),
            chance.choice([1, 1, 2, 4, 30]),
        )
        data[at : at + length] = chance.choice(
            [chance.randbytes(length), bytes(length), b"\xff" * length, b"", data[at : at + 99] * 2]
        )
    return bytes(data[: chance.choice([None, None, None, chance.randrange(len(data) + 1)])])


def with_a_damaged_chunk(data, chance):
    """Its checksums hold, so that the damage gets past them."""
    chunks, at = [], 8
    while at + 12 <= len(data) and (not chunks or chunks[-1][0] != b"IEND"):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks.append([kind, data[at + 8 : at + 8 + length]])
        at += 12 + length
    victim = chance.choice(chunks)
    victim[1] = damaged(victim[1], chance)
    if chance.random() < 0.2:
        victim[0] = chance.choice([b"tRNS", b"PLTE", b"IDAT", b"zTXt", b"iTXt", b"eXIf"])
    return data[:8] + b"".join(chunk(*each) for each in chunks)


def main(cases, seed):
    endings = (".png", ".jpg", ".webp", (".heic", ".avif"), (".gif", ".bmp", ".ico"))
    by_format = [[file for name, file in FILES.items() if name.endswith(one)] for one in endings]
    chance = random.Random(seed)
    cap()
    outcomes = Counter()
    for _ in range(cases):
        data = chance.choice(chance.choice(by_format))
        harm = (
            with_a_damaged_chunk if data.startswith(b"\x89P") and chance.random() < 0.8 else damaged
        )
        outcomes[parse(harm(data, chance))] += 1
    print(*(f"{name} {count}" for name, count in sorted(outcomes.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
