"""Writing PNG."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray


def encode(rgba: NDArray[np.uint8]) -> bytes:
    """A notebook's kernel may have neither Pillow nor a canvas to encode with."""
    height, width = rgba.shape[:2]
    unfiltered_rows = np.pad(rgba.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">II5B", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(unfiltered_rows.data, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
