"""A WebP's chunks."""

import struct

from pixlift.formats.images.headers import Edit, Header, TruncatedError

_SIDE = (1 << 14) - 1  # the bits that hold one


def read_header(data: bytes) -> Header:
    profile: list[Edit] = []
    header = Header("WebP", may_have_alpha=data[12:16] != b"VP8 ", profile_edits=profile)
    start, end = 12, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise TruncatedError
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, start)
        stop, hide = start + 8 + length, Edit(start, start + 4, b"JUNK")
        if kind == b"VP8 " and not header.size:
            width, height = struct.unpack_from("<HH", data, start + 14)
            header.size = height & _SIDE, width & _SIDE
        elif kind == b"VP8L" and not header.size:
            (sides,) = struct.unpack_from("<I", data, start + 9)
            header.size = (sides >> 14 & _SIDE) + 1, (sides & _SIDE) + 1
        elif kind == b"VP8X" and not header.size:
            width, height = (int.from_bytes(data[i : i + 3], "little") + 1 for i in (24, 27))
            header.size = height, width
        elif kind == b"EXIF":
            header.exif = header.exif or data[start + 8 : stop]
            header.edits.append(hide)
        elif kind == b"XMP ":
            header.xmp = header.xmp or data[start + 8 : stop]
        elif kind == b"ICCP":
            profile.append(hide)
        start = stop + length % 2
    if not header.size:
        raise ValueError("it has no picture")
    return header
