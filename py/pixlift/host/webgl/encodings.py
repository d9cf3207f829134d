"""The ways in which an array can be stored in a texture."""

from typing import NamedTuple

import numpy as np

from pixlift.core import Array

RED, RGBA = 0x1903, 0x1908
UNSIGNED_BYTE, FLOAT, HALF_FLOAT, HALF_FLOAT_OES = 0x1401, 0x1406, 0x140B, 0x8D61

TYPED_ARRAYS = {"uint8": "Uint8Array", "float32": "Float32Array", "float16": "Uint16Array"}


class Encoding(NamedTuple):
    channels: int
    dtype: str
    sized_format: int  # the internal format, in WebGL 2

    def transfer(self, version: int) -> tuple[int, int]:
        """GL's format and type. WebGL 1 can render only to four channels."""
        half = HALF_FLOAT if version == 2 else HALF_FLOAT_OES
        gl_type = {"uint8": UNSIGNED_BYTE, "float32": FLOAT, "float16": half}[self.dtype]
        return RED if self.stored_channels(version) == 1 else RGBA, gl_type

    def stored_channels(self, version: int) -> int:
        return self.channels if version == 2 else 4

    def texel_bytes(self, version: int) -> int:
        return self.stored_channels(version) * np.dtype(self.dtype).itemsize

    def encode(self, array: Array, version: int) -> Array:
        """An (H, W, C) array as GL takes it. Missing channels are zero."""
        stored = self.stored_channels(version)
        if array.shape[2] == stored:
            return np.ascontiguousarray(array, self.dtype)
        padded = np.zeros((*array.shape[:2], stored), self.dtype)
        for channel in range(array.shape[2]):
            padded[..., channel] = array[..., channel]
        return padded


ENCODINGS = {
    "rgba8": Encoding(4, "uint8", 0x8058),
    "r32f": Encoding(1, "float32", 0x822E),
    "rgba32f": Encoding(4, "float32", 0x8814),
    "r16f": Encoding(1, "float16", 0x822D),
    "rgba16f": Encoding(4, "float16", 0x881A),
}
