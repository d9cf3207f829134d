"""A GIF's blocks, up to the end of its first frame."""

import struct

from pixlift.formats.images.headers import Header

_EXTENSION, _FRAME = b"!", b","
# A code of 12 bits stands for 4096 pixels at most.
_MOST_PIXELS_IN_A_BYTE = 4096


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _after_pieces(data: bytes, at: int) -> int:
    """Each piece starts with its length, and an empty one is the last."""
    while length := struct.unpack_from("B", data, at)[0]:
        at += 1 + length
    return at + 1


def read_header(data: bytes) -> Header:
    screen_width, screen_height, flags = struct.unpack_from("<HHB", data, 6)
    at = 13 + _palette_bytes(flags)
    while (kind := struct.unpack_from("c", data, at)[0]) == _EXTENSION:
        at = _after_pieces(data, at + 2)
    if kind != _FRAME:
        raise ValueError("it has no frame")
    left, top, width, height, flags = struct.unpack_from("<4HB", data, at + 1)
    _after_pieces(data, at + 11 + _palette_bytes(flags))
    # Decoders enlarge the screen for a first frame that overhangs it.
    size = max(screen_height, top + height), max(screen_width, left + width)
    return Header("GIF", size, least_bytes=height * width // _MOST_PIXELS_IN_A_BYTE)
