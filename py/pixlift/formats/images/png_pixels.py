"""Decoding a PNG, a strip at a time, to the values that Pillow gives."""

import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pixlift.core import Array
from pixlift.formats.images.headers import TruncatedError
from pixlift.formats.images.png import GREY, GREY_ALPHA, PALETTE, RGB, RGBA, PngHeader

# Takes rows that each start with their filter, the row above them, and the bytes in a pixel.
Unfilter = Callable[[Array, Array, int], Array]

_CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# For each of Adam7's passes: its first row and column, and its steps down and across.
_ADAM_7 = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)
_LAST_FILTER = 4
_STRIP_BYTES, _PIECE_BYTES = 256 << 10, 64 << 10


class _Strip(NamedTuple):
    rows: range
    columns: range
    starts_a_pass: bool
    filtered: Array


class _Inflater:
    """It inflates no more than is asked for, whatever the stream holds."""

    def __init__(self, stream: list[memoryview]) -> None:
        # Short pieces, as zlib copies what is left of its input after each call.
        self._pieces = (
            chunk[at : at + _PIECE_BYTES]
            for chunk in stream
            for at in range(0, len(chunk), _PIECE_BYTES)
        )
        self._zlib = zlib.decompressobj()

    def read(self, count: int) -> bytes:
        parts = []
        while count:
            piece = self._zlib.unconsumed_tail or next(self._pieces, b"")
            try:
                parts.append(self._zlib.decompress(piece, count))
            except zlib.error as error:
                raise ValueError(str(error).rpartition(": ")[2]) from None
            count -= len(parts[-1])
            if count and (self._zlib.eof or not (piece or parts[-1])):
                raise TruncatedError
        return b"".join(parts)


def _strips(header: PngHeader) -> Iterator[_Strip]:
    height, width = header.size
    inflater, bits = _Inflater(header.stream), header.depth * _CHANNELS[header.colour_type]
    for top, left, down, across in _ADAM_7 if header.is_interlaced else [(0, 0, 1, 1)]:
        rows, columns = range(top, height, down), range(left, width, across)
        length = 1 + (len(columns) * bits + 7) // 8
        step = max(_STRIP_BYTES // max(length, len(columns)), 1)
        for first in range(0, len(rows) if columns else 0, step):
            part = rows[first : first + step]
            inflated = inflater.read(len(part) * length)
            filtered = np.frombuffer(inflated, np.uint8).reshape(-1, length)
            if filtered[:, 0].max() > _LAST_FILTER:
                raise ValueError(f"a row has filter {filtered[:, 0].max()}")
            yield _Strip(part, columns, first == 0, filtered)


def check_rows(header: PngHeader) -> None:
    """Raise ValueError unless every row is there."""
    for _ in _strips(header):
        pass


def decode(header: PngHeader, out: Array, unfilter: Unfilter) -> None:
    """Fill `out`, of the picture's size, with the first of R, G, B and A.

    As uint8, a 16-bit value is its high byte. As uint16, it is whole, and bytes stay 0..255.
    """
    pixel_bytes = max(header.depth * _CHANNELS[header.colour_type] // 8, 1)
    for rows, columns, starts_a_pass, filtered in _strips(header):
        if starts_a_pass:
            above = np.zeros(filtered.shape[1] - 1, np.uint8)
        stored = unfilter(filtered, above, pixel_bytes)
        above = stored[-1]
        target = out[rows.start : rows.stop : rows.step, columns.start :: columns.step]
        _fill(target, _samples(header, stored, len(columns)), header)


def _samples(header: PngHeader, stored: Array, width: int) -> Array:
    """(rows, width, the file's channels)."""
    if header.depth >= 8:
        dtype = ">u2" if header.depth == 16 else "u1"
        return stored.view(dtype).reshape(len(stored), width, -1)
    shifts = np.arange(8 - header.depth, -1, -header.depth, dtype=np.uint8)
    unpacked = (stored[..., None] >> shifts) & ((1 << header.depth) - 1)
    return np.asarray(unpacked.reshape(len(stored), -1, 1)[:, :width])


def _palette(header: PngHeader) -> Array:
    """256 colours, each as the four bytes of one number."""
    table = np.full((256, 4), (0, 0, 0, 255), np.uint8)
    colours = np.frombuffer(header.palette, np.uint8, min(len(header.palette) // 3, 256) * 3)
    table[: len(colours) // 3, :3] = colours.reshape(-1, 3)
    alpha = np.frombuffer(header.transparency[:256], np.uint8)
    table[: len(alpha), 3] = alpha
    return table.view(np.uint32)[:, 0]


def _fill(target: Array, samples: Array, header: PngHeader) -> None:
    is_deep = header.depth == 16 and target.dtype == np.uint16
    if header.colour_type == PALETTE:
        samples = _palette(header).take(samples).view(np.uint8)
    elif header.depth < 8:
        samples = samples * (255 // ((1 << header.depth) - 1))
    elif header.depth == 16 and not is_deep:
        samples = samples.view(np.uint8)[..., ::2]
    have, wanted = samples.shape[2], target.shape[2]
    if have == wanted != 2:
        target[...] = samples
        return
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(min(wanted, 3)):
        target[..., channel] = samples[..., channel if have > 2 else 0]
    if wanted == 4:
        opaque = 65535 if is_deep else 255
        target[..., 3] = samples[..., 1] if have == 2 else opaque
        if len(header.transparency) >= 2 * have:
            target[..., 3][(samples == _key(header, have) & opaque).all(axis=2)] = 0


def _key(header: PngHeader, channels: int) -> Array:
    """The transparent colour. Pillow scales it as it does the pixels only where those are bits."""
    key = np.frombuffer(header.transparency, ">u2", channels)
    return np.where(key, 255, 0) if header.depth == 1 else key
