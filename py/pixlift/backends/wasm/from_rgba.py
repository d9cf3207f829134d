from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, dense, output
from pixlift.backends.wasm.library import library


def kernel(backend: object, *, rgba: Array, out: Array, **_: object) -> Any:
    height, width, channels = out.shape
    if not 1 <= channels <= 4:
        raise ValueError(f"out has {channels} channels; expected 1 to 4")
    rgba, lib = dense("rgba", rgba, np.uint8, (height, width, 4)), library()
    out = output(out, out.shape, out.dtype)
    kept = out if out.dtype == np.uint8 else np.empty(out.shape, np.uint8)
    lib.from_rgba(address(rgba), height * width, channels, address(kept))
    if out.dtype in (np.float32, np.int32):
        lib.widen(address(kept), kept.size, ord(out.dtype.kind), address(out))
    elif kept is not out:
        out[...] = kept
    return out
