"""What an image file says about itself, which is read before the browser decodes it.

Browsers differ in which metadata they apply, and some cannot be told to leave it alone. So we take
it out of the file that they see, and apply the orientation ourselves.
"""

import contextlib
import re
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')
_EXIF_START = re.compile(rb"(?:Exif\0\0)*")
_EXIF_ORIENTATION = 0x0112
_EXIF_INTEGERS = {3: "H", 4: "I", 6: "b", 8: "h", 9: "i"}
# Firefox decodes a Blob wrongly if its first part is short.
_LEAST_PART = 4 << 10


class TruncatedError(ValueError):
    """The file ends before its picture does. Any other ValueError means that it is damaged."""


class Edit(NamedTuple):
    """Bytes of the file to leave out, and those that take their place."""

    start: int
    stop: int
    new: bytes = b""


@dataclass
class Header:
    format: str
    # Of the largest picture that a decoder may make of it. Only an SVG has none.
    size: tuple[int, int] | None = None
    # No file that has all of its pixels is shorter, however well they compress.
    least_bytes: int = 0
    scans: int = 1  # a decoder goes over the whole picture once for each
    may_have_alpha: bool = True
    exif: bytes = b""
    xmp: bytes = b""
    profile: bytes = b""  # the ICC profile, where our decoder passes over it
    # These hide what a browser would apply, and Pillow would not.
    edits: list[Edit] = field(default_factory=list)
    # The same for what says what the colours are, or None if we do not know all that does.
    profile_edits: list[Edit] | None = None
    # For a file with no end, some ends to give it. Its picture is whole if they make no difference.
    endings: list[Edit] = field(default_factory=list)

    @property
    def orientation(self) -> int:
        if (found := _exif_orientation(self.exif)) is not None:
            return found
        in_xmp = _XMP_ORIENTATION.search(self.xmp)
        return int(in_xmp[1]) if in_xmp else 1


def _exif_orientation(exif: bytes) -> int | None:
    tiff, found = _EXIF_START.sub(b"", exif, count=1), None
    order = "<" if tiff.startswith(b"II") else ">"
    with contextlib.suppress(struct.error, OverflowError):  # damage here does not spoil the picture
        (start,) = struct.unpack_from(f"{order}I", tiff, 4)
        (count,) = struct.unpack_from(f"{order}H", tiff, start)
        for entry in range(start + 2, start + 2 + 12 * count, 12):
            tag, kind, value = struct.unpack_from(f"{order}HH4x4s", tiff, entry)
            if tag == _EXIF_ORIENTATION and kind in _EXIF_INTEGERS:
                (found,) = struct.unpack_from(order + _EXIF_INTEGERS[kind], value)
    return found


def edited(data: bytes, edits: list[Edit]) -> tuple[bytes, int]:
    """The start of a file, with its edits made, and the place from which the rest is unchanged."""
    parts, done = [], 0
    for start, stop, new in sorted(edits):
        parts += [data[done:start], new]
        done = stop
    rest = data[done : done + _LEAST_PART]
    return b"".join([*parts, rest]), done + len(rest)
