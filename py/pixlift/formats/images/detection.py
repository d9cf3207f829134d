"""Telling image files apart, and reading the header of each."""

import re
import struct
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from pixlift.formats.images import bmp, gif, heif, jpeg, png, webp
from pixlift.formats.images.headers import Header, TruncatedError
from pixlift.formats.stand_ins import stand_in

_USUAL_HEAD, _SNIFFED = 256 << 10, 4 << 10
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM",
    "ICO": rb"\0\0\x01\0",
    "AVIF": rb"....ftyp(?:....){0,8}avi[fs]",
    "HEIC": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
    "a camera's raw file": rb"....ftypcrx |FUJIFILMCCD-RAW|IIRO|IIU\0",
    "a video": rb"....ftyp|\x1aE\xdf\xa3",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PSD": rb"8BPS",
    "OpenEXR": rb"v/1\x01",
    "PDF": rb"%PDF",
    "SVG": rb"(?:\xef\xbb\xbf)?\s*(?=<).*?<svg[\s>]",
}
# Only these reach a decoder, as we can tell their sizes first. An img tells an SVG's.
_READERS: dict[str, Callable[[bytes], Header]] = {
    "PNG": png.read_header,
    "JPEG": jpeg.read_header,
    "WebP": webp.read_header,
    "GIF": gif.read_header,
    "BMP": bmp.read_header,
    "ICO": bmp.read_icon_header,
    "AVIF": partial(heif.read_header, kind="AVIF"),
    "HEIC": partial(heif.read_header, kind="HEIC"),
    "SVG": lambda _: Header("SVG"),
}


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Make what goes wrong in a parser an OSError that names the file."""
    try:
        yield
    except (TruncatedError, struct.error):
        raise OSError(f"cannot decode {name}: it is truncated") from None
    except ValueError as error:
        raise OSError(f"cannot decode {name}: it is damaged ({error})") from None


def read_header(name: str, data: bytes) -> Header:
    """Raises OSError for a file that is plainly unreadable, or in a format that we do not read."""
    if not data:
        raise OSError(f"cannot decode {name}: it is empty")
    head = data[:_SNIFFED]
    matches = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    kind = stand_in(head) or next(matches, None)
    if kind not in _READERS:
        found = f"it is {kind}" if kind else "it is not in a format that pixlift knows"
        raise OSError(f"cannot decode {name}: {found}; expected one of {', '.join(_READERS)}")
    with naming(name):
        return _READERS[kind](data)


async def inspect_file(
    name: str, size: int, read: Callable[[int, int], Awaitable[bytes]]
) -> tuple[Header, bytes]:
    """A file's header, and as much of its start as was read. Of most JPEGs that is very little."""
    data = await read(0, _USUAL_HEAD)
    if size > len(data):
        if data.startswith(jpeg.START) and await read(size - 2, size) == jpeg.END:
            with suppress(ValueError, struct.error):  # its metadata may be longer than usual
                return jpeg.read_header(data, is_whole=True), data
        data = await read(0, size)
    return read_header(name, data), data
