"""A JPEG's segments."""

import itertools
import operator
import re
import struct
from collections.abc import Iterator

from pixlift.formats.images.headers import Edit, Header, TruncatedError

START, END = b"\xff\xd8", b"\xff\xd9"
# As in Chromium. Encoders write about ten.
MOST_SCANS = 100

# Within the pixels, 0xFF is followed only by 0 or by a restart.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_END, _SCAN, _APP1, _APP2 = 0xD9, 0xDA, 0xE1, 0xE2
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE = (0xC2, 0xC6, 0xCA, 0xCE)
_FIRST_ARITHMETIC = 0xC9
# Huffman's codes spend a bit on each block of 64 pixels, and a component may have fewer blocks.
_MOST_PIXELS_IN_A_BYTE = 1024
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
# A decoder that still wants pixels takes them from this, whichever restart it is waiting for.
_MORE_PIXELS = b"".join(bytes([*range(97, 161), 0xFF, restart]) for restart in range(0xD0, 0xD8))


def _segments(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each one's marker, place and body. The last is of marker 0, where the file ends."""
    at = len(START)
    while found := _MARKER.search(data, at):
        start = found.start()
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield data[start + 1], start, data[start + 4 : at]
    yield 0, len(data), b""


def _finished_by(scan: bytes, *, is_progressive: bool) -> set[tuple[int, int]]:
    """The components and coefficients that have all of their bits once this scan is done."""
    (count,) = struct.unpack_from("B", scan)
    first, last, bits = struct.unpack_from("3B", scan, 1 + 2 * count)
    span = range(64) if not is_progressive else range(first, 0 if bits & 15 else last + 1)
    return {(component, k) for component in scan[1 : 1 + 2 * min(count, 4) : 2] for k in span}


def read_header(data: bytes, *, is_whole: bool = False) -> Header:
    """With `is_whole`, the file is known to have its end, and `data` is only its start.

    That is enough if one scan has the whole picture, after which decoders take no other.
    """
    profile: list[Edit] = []
    header = Header("JPEG", scans=0, may_have_alpha=False, profile_edits=profile)
    exif: list[bytes] = []
    lacking: set[tuple[int, int]] = set()
    segments, is_progressive = _segments(data), False
    for marker, start, body in segments:
        hide = Edit(start, start + 4 + len(body))
        if header.scans and (marker == _END or not lacking or header.scans > MOST_SCANS):
            if is_whole and marker != _END and (is_progressive or header.scans > 1):
                raise TruncatedError
            if not (is_whole or marker == _END):
                markers = itertools.chain([marker], (later for later, _, _ in segments))
                header.scans += operator.countOf(itertools.takewhile(_END.__ne__, markers), _SCAN)
                # Phones put data of their own here. Of an end, its first byte may be left.
                start -= data[start - 1] == 0xFF
                header.endings = [
                    Edit(start, len(data), more + END) for more in (b"", _MORE_PIXELS)
                ]
            header.exif = b"".join(exif)
            return header
        if marker in _FRAMES and not header.size:
            height, width, count = struct.unpack_from(">xHHB", body)
            header.size, is_progressive = (height, width), marker in _PROGRESSIVE
            if marker < _FIRST_ARITHMETIC:
                header.least_bytes = height * width // _MOST_PIXELS_IN_A_BYTE
            lacking = {(component, k) for component in body[6::3][:count] for k in range(64)}
        elif marker == _SCAN:
            if not header.size:
                raise ValueError("a scan comes before its size")
            header.scans += 1
            lacking -= _finished_by(body, is_progressive=is_progressive)
        elif marker == _APP1 and body.startswith(_EXIF):
            exif.append(body.removeprefix(_EXIF))
            header.edits.append(hide)
        elif marker == _APP1 and body.startswith(_XMP):
            header.xmp = body
        elif marker == _APP2 and body.startswith(b"ICC_PROFILE"):
            profile.append(hide)
    raise TruncatedError
