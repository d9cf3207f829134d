"""Writing a PNG. A canvas would round the colours of translucent pixels."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from pixlift.formats.images.png import GREY, RGB, RGBA, SIGNATURE

_STRIP_BYTES = 1 << 20
_FILTER_UP = 2
_EFFORT = 3  # above this, zlib takes twice as long for a few percent


def encode(pixels: NDArray[np.uint8 | np.uint16], profile: bytes = b"") -> bytes:
    """Of (H, W, C) with 1, 3 or 4 channels, in the colours of any ICC `profile`."""
    height, width, channels = pixels.shape
    big_endian, deflater, stream = pixels.dtype.newbyteorder(">"), zlib.compressobj(_EFFORT), []
    step = max(_STRIP_BYTES // pixels[0].nbytes, 1)
    for top in range(0, height, step):
        rows = np.ascontiguousarray(pixels[max(top - 1, 0) : top + step], big_endian)
        rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((int(top == 0), 0), (1, 0)))
        filtered = rows[1:] - rows[:-1]
        filtered[:, 0] = _FILTER_UP
        stream.append(deflater.compress(filtered.data))
    colour_type = {1: GREY, 3: RGB, 4: RGBA}[channels]
    chunks = (
        b"IHDR" + struct.pack(">II5B", width, height, 8 * pixels.itemsize, colour_type, 0, 0, 0),
        *([b"iCCPprofile\0\0" + zlib.compress(profile)] if profile else []),
        b"".join([b"IDAT", *stream, deflater.flush()]),
        b"IEND",
    )
    return SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
