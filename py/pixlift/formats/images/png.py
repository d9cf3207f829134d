"""Reading a PNG's chunks."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pixlift.formats.images.headers import Edit, Header, TruncatedError

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)} | dict.fromkeys(
    (RGB, GREY_ALPHA, RGBA), (8, 16)
)
_COLOUR_CHUNKS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP")
# Without the last three, an animation is its default image, as in Pillow.
_HIDDEN_CHUNKS = (b"eXIf", b"acTL", b"fcTL", b"fdAT")
_MOST_TEXT = 1 << 20
_MOST_DEFLATION = 1032  # bytes that one byte can stand for


@dataclass
class PngHeader(Header):
    size: tuple[int, int] = (0, 0)
    depth: int = 8
    colour_type: int = RGB
    is_interlaced: bool = False
    palette: bytes = b""
    transparency: bytes = b""
    colour_chunks: dict[bytes, bytes] = field(default_factory=dict)
    stream: list[memoryview] = field(default_factory=list)  # the deflated rows
    # Browsers would read it as Pillow does, if they left its colours alone.
    is_plain: bool = False


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, Edit]]:
    """Each one's name and body, and the edit that leaves it out. The last may be cut short."""
    view, start, kind = memoryview(data), len(SIGNATURE), b""
    while kind != b"IEND" and start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        stop = start + 12 + length
        body, checksum = view[start + 8 : stop - 4], data[stop - 4 : stop]
        is_checked = kind.isupper() and len(checksum) == 4
        if is_checked and zlib.crc32(body, zlib.crc32(kind)) != int.from_bytes(checksum):
            raise ValueError(f"the checksum at byte {stop - 4} is wrong")
        yield kind, body, Edit(start, stop)
        start = stop


def _first_chunk(data: bytes) -> PngHeader:
    kind, width, height, depth, colour_type, methods, interlace = struct.unpack_from(
        ">4sIIBBHB", data, 12
    )
    is_known = depth in _DEPTHS.get(colour_type, ()) and not methods
    if not (data.startswith(SIGNATURE) and kind == b"IHDR" and is_known and width and height):
        raise ValueError("its header is not a PNG's")
    return PngHeader(
        "PNG",
        (height, width),
        least_bytes=height * width * depth // 8 // _MOST_DEFLATION,
        depth=depth,
        colour_type=colour_type,
        is_interlaced=bool(interlace),
    )


def read_header(data: bytes) -> PngHeader:
    header, texts = _first_chunk(data), {}
    header.profile_edits = []
    has_end = is_out_of_order = False
    for kind, body, hide in _chunks(data):
        has_end = kind == b"IEND" and hide.stop <= len(data)
        if kind == b"IDAT":
            header.stream.append(body)
        elif kind == b"IHDR" and hide.start > len(SIGNATURE):
            raise ValueError("it has two headers")
        elif kind == b"PLTE":
            header.palette = bytes(body)
        elif kind == b"tRNS" and header.colour_type in (GREY, RGB, PALETTE):
            header.transparency, is_out_of_order = bytes(body), bool(header.stream)
        elif kind == b"eXIf":
            texts[b"exif"] = b"tEXt", bytes(body)
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            key, _, text = bytes(body).partition(b"\0")
            texts[key] = kind, text
        if kind in _HIDDEN_CHUNKS:
            header.edits.append(hide)
        elif kind in _COLOUR_CHUNKS:
            header.profile_edits.append(hide)
            header.colour_chunks.setdefault(kind, bytes(body))
    if not (header.stream or has_end):
        raise TruncatedError
    if header.colour_type == PALETTE and not header.palette:
        raise ValueError("it has no palette")
    header.may_have_alpha = header.colour_type >= GREY_ALPHA or bool(header.transparency)
    header.is_plain = (
        has_end and header.depth <= 8 and not is_out_of_order and _has_plain_key(header)
    )
    _read_texts(header, texts)
    return header


def _has_plain_key(header: PngHeader) -> bool:
    key = header.transparency
    if header.colour_type == PALETTE:
        return len(key) <= len(header.palette) // 3
    length = 6 if header.colour_type == RGB else 2
    return not key or (header.depth == 8 and len(key) == length and not any(key[::2]))


def _read_texts(header: PngHeader, texts: dict[bytes, tuple[bytes, bytes]]) -> None:
    def text_of(key: bytes) -> bytes:
        kind, text = texts.get(key, (b"tEXt", b""))
        is_deflated = kind == b"zTXt" or (kind == b"iTXt" and any(text[:1]))
        if kind != b"tEXt":  # an iTXt has two flags, a language and a translation before its text
            text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
        try:
            return zlib.decompressobj().decompress(text, _MOST_TEXT) if is_deflated else text
        except zlib.error:
            return b""

    header.exif, header.xmp = text_of(b"exif"), text_of(b"XML:com.adobe.xmp")
    if not header.exif:
        with suppress(ValueError):  # ImageMagick writes three lines, and then hexadecimal
            digits = text_of(b"Raw profile type exif").split(b"\n")[3:]
            header.exif = bytes.fromhex(b"".join(digits).decode())
