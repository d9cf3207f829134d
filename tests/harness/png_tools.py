"""Writing PNGs of every kind, straight from the specification."""

import struct
import zlib

import numpy as np

from tests.harness.samples import noise

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
KINDS = [(0, 1), (0, 2), (0, 4), (3, 1), (3, 2), (3, 4), (3, 8)]
KINDS += [(colour_type, depth) for colour_type in (0, 2, 4, 6) for depth in (8, 16)]
_PASS_OF_PIXEL = np.array(
    [
        [1, 6, 4, 6, 2, 6, 4, 6],
        [7] * 8,
        [5, 6] * 4,
        [7] * 8,
        [3, 6, 4, 6] * 2,
        [7] * 8,
        [5, 6] * 4,
        [7] * 8,
    ]
)


def chunk(kind, body=b""):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def file_of(
    height,
    width,
    colour_type,
    depth,
    stream,
    before=b"",
    after=b"",
    interlaced=False,
    piece=1 << 16,
):
    header = struct.pack(">II5B", width, height, depth, colour_type, 0, 0, interlaced)
    data = b"".join(chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + before + data + after + chunk(b"IEND")


def filtered(samples, depth, filters):
    """The rows of (H, W, C) samples, with the filters in turn."""
    if depth < 8:
        bits = np.unpackbits(samples.astype(np.uint8), axis=2)[..., -depth:]
        rows = np.packbits(bits.reshape(len(samples), -1), axis=1)
    else:
        rows = samples.astype(f">u{depth // 8}").reshape(len(samples), -1).view(np.uint8)
    step = max(samples.shape[2] * depth // 8, 1)
    padded = np.pad(rows.astype(np.int16), ((1, 0), (step, 0)))
    left, up, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    three = np.stack([left, up, corner])
    paeth = np.choose(abs(three - (left + up - corner)).argmin(axis=0), three)
    kinds = np.resize(np.uint8(filters), (len(rows), 1))
    guess = np.choose(kinds, [0 * left, left, up, (left + up) // 2, paeth])
    return np.hstack([kinds, (rows - guess).astype(np.uint8)]).tobytes()


def png_of(samples, colour_type, depth, filters=(4, 3, 1, 2, 0), interlaced=False, **options):
    height, width = samples.shape[:2]
    passes = [samples]
    if interlaced:
        numbers = _PASS_OF_PIXEL[np.ix_(np.arange(height) % 8, np.arange(width) % 8)]
        masks = [numbers == number for number in range(1, 8)]
        passes = [samples[np.ix_(mask.any(1), mask.any(0))] for mask in masks if mask.any()]
    stream = zlib.compress(b"".join(filtered(part, depth, filters) for part in passes), 1)
    return file_of(height, width, colour_type, depth, stream, interlaced=interlaced, **options)


def random_png(seed):
    """A file, and its samples. The seeds go through every kind, and then through the options."""
    (colour_type, depth), options = KINDS[seed % len(KINDS)], seed // len(KINDS)
    height, width, piece = (noise((3,), seed=seed) % 19 + 1).tolist()
    samples = noise((height, width, CHANNELS[colour_type]), "uint16", seed) >> (16 - depth)
    before = chunk(b"PLTE", noise((3 << depth,), seed=seed).tobytes()) if colour_type == 3 else b""
    if options & 1 and colour_type == 3:
        before += chunk(b"tRNS", noise((1 << depth - 1,), seed=seed + 1).tobytes())
    elif options & 1 and colour_type < 3:
        before += chunk(b"tRNS", samples[-1, -1].astype(">u2").tobytes())
    filters = noise((7,), seed=seed + 2) % 5
    interlaced = bool(options & 2)
    return png_of(
        samples, colour_type, depth, filters, interlaced, before=before, piece=9 * piece
    ), samples
