"""A WebP's chunks."""

import struct

from pixlift.codecs.headers import Edit, Header, TruncatedError


def read_header(data: bytes) -> Header:
    profile: list[Edit] = []
    header = Header("WebP", may_have_alpha=data[12:16] != b"VP8 ", profile_edits=profile)
    start, end = 12, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise TruncatedError
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, start)
        stop, hide = start + 8 + length, Edit(start, start + 4, b"JUNK")
        if kind == b"VP8X":  # the others can be no larger than the limit allows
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
    return header
