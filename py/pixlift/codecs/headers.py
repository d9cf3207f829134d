"""What a PNG, JPEG or WebP file says about itself, read before the browser decodes it.

Browsers decode what they can of a truncated file without complaint, and differ in which formats'
orientation they apply. So we check the structure, hide the orientation from them, and apply it.
"""

import contextlib
import re
import struct
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([1-8])')
_EXIF_ORIENTATION = 0x0112
_LEAST_PART, _USUAL_HEAD = 4 << 10, 256 << 10
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


@dataclass
class Header:
    size: tuple[int, int] | None = None
    may_have_alpha: bool = True
    exif_orientation: int | None = None
    xmp_orientation: int | None = None
    # Bytes to write over the file's, at these places, so that its EXIF goes by another name.
    edits: list[tuple[int, bytes]] = field(default_factory=list)
    # The same for its colour profile, or None if we do not know all that says what its colours are.
    profile_edits: list[tuple[int, bytes]] | None = None

    @property
    def orientation(self) -> int:
        return self.exif_orientation or self.xmp_orientation or 1

    def edited(self, data: bytes, *, keep_profile: bool) -> bytes:
        """As much of the file's start as has edits. Firefox needs the first part of a Blob long."""
        edits = self.edits + ([] if keep_profile else self.profile_edits or [])
        head = bytearray(data[: max([_LEAST_PART, *(at + len(new) for at, new in edits)])])
        for start, replacement in edits:
            head[start : start + len(replacement)] = replacement
        return bytes(head)

    def read_exif(self, exif: bytes) -> None:
        tiff = exif.removeprefix(b"Exif\0\0")
        order = "<" if tiff.startswith(b"II") else ">"
        with contextlib.suppress(struct.error):  # damaged metadata does not spoil the picture
            (start,) = struct.unpack_from(f"{order}I", tiff, 4)
            (count,) = struct.unpack_from(f"{order}H", tiff, start)
            for entry in range(start + 2, start + 2 + 12 * count, 12):
                tag, kind = struct.unpack_from(f"{order}HH", tiff, entry)
                if tag == _EXIF_ORIENTATION and self.exif_orientation is None:
                    layout = order + ("I" if kind == 4 else "H")
                    (self.exif_orientation,) = struct.unpack_from(layout, tiff, entry + 8)

    def read_xmp(self, xmp: bytes) -> None:
        if found := _XMP_ORIENTATION.search(xmp):
            self.xmp_orientation = int(found[1])


async def inspect_file(
    name: str, size: int, read: Callable[[int, int], Awaitable[bytes]]
) -> tuple[Header, bytes]:
    """A file's header, and as much of its start as was read. Of most JPEGs that is very little."""
    data = await read(0, _USUAL_HEAD)
    if size > len(data):
        if data.startswith(_JPEG_START) and await read(size - 2, size) == _JPEG_END:
            with contextlib.suppress(OSError):  # its metadata may be longer than usual
                return read_header(name, data + _JPEG_END), data
        data = await read(0, size)
    return read_header(name, data), data


def read_header(name: str, data: bytes) -> Header:
    """Raises OSError for a file that is plainly unreadable. Other formats get an empty Header."""
    if not data:
        raise OSError(f"cannot decode {name}: it is empty")
    if data.startswith((b"II*\0", b"MM\0*")):
        raise OSError(f"cannot decode {name}: it is TIFF, which browsers do not read; use PNG")
    try:
        if data.startswith(b"\x89PNG"):
            return _png(data)
        if data.startswith(_JPEG_START):
            return _jpeg(data)
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return _webp(data)
    except (struct.error, IndexError):
        raise OSError(f"cannot decode {name}: it is truncated") from None
    except ValueError as error:
        raise OSError(f"cannot decode {name}: it is damaged ({error})") from None
    return Header()


def _png(data: bytes) -> Header:
    width, height, _, colour_type = struct.unpack_from(">IIBB", data, 16)
    header, start, kind = Header((height, width), may_have_alpha=bool(colour_type & 4)), 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        stop = start + 12 + length
        (checksum,) = struct.unpack_from(">I", data, min(stop - 4, len(data)))
        body = data[start + 8 : stop - 4]
        if kind.isupper() and zlib.crc32(body, zlib.crc32(kind)) != checksum:
            raise ValueError(f"the checksum at byte {stop - 4} is wrong")
        if kind == b"tRNS":
            header.may_have_alpha = True
        elif kind == b"eXIf":
            header.read_exif(body)
            renamed = zlib.crc32(b"juNk" + body).to_bytes(4)
            header.edits += [(start + 4, b"juNk"), (stop - 4, renamed)]
        elif kind == b"iTXt" and body.startswith(b"XML:com.adobe.xmp"):
            header.read_xmp(body)
        start = stop
    return header


def _jpeg(data: bytes) -> Header:
    profile: list[tuple[int, bytes]] = []
    header, start = Header(may_have_alpha=False, profile_edits=profile), 2
    while True:
        if data[start] != 0xFF or data[start + 1] in (0, 0xFF):  # padding, or stray bytes
            start += 1
            continue
        marker, length = struct.unpack_from(">xBH", data, start)
        stop = start + 2 + length
        if marker == 0xDA:  # the pixels start, and cannot contain the end marker
            if data.rfind(_JPEG_END, stop) < 0:
                raise IndexError
            return header
        if marker in _JPEG_FRAMES:
            header.size = struct.unpack_from(">HH", data, start + 5)
        elif marker == 0xE1 and data.startswith(b"Exif", start + 4):
            header.read_exif(data[start + 4 : stop])
            header.edits.append((start + 4, b"Junk"))
        elif marker == 0xE2 and data.startswith(b"ICC_PROFILE", start + 4):
            profile.append((start + 4, b"Junk"))
        elif marker == 0xE1:
            header.read_xmp(data[start + 4 : stop])
        start = stop


def _webp(data: bytes) -> Header:
    header, start = Header(may_have_alpha=data[12:16] != b"VP8 "), 12
    end = 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise IndexError
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, start)
        stop = start + 8 + length
        if kind == b"VP8X":  # the others can be no larger than the limit allows
            width, height = (int.from_bytes(data[i : i + 3], "little") + 1 for i in (24, 27))
            header.size = height, width
        elif kind == b"EXIF":
            header.read_exif(data[start + 8 : stop])
            header.edits.append((start, b"JUNK"))
        elif kind == b"XMP ":
            header.read_xmp(data[start + 8 : stop])
        start = stop + length % 2
    return header
