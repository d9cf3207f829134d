from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, output
from pixlift.backends.wasm.library import library
from pixlift.browser.sources.pixels import Source, row_strips


def kernel(backend: object, *, pixels: Source, out: Array, **_: object) -> Any:
    """A strip at a time, so that each is still in the cache when its channels are picked out."""
    width, channels, lib = pixels.width, out.shape[-1], library()
    if not 1 <= channels <= 4:
        raise ValueError(f"out has {channels} channels; expected 1 to 4")
    out = output(out, (pixels.height, width, channels), out.dtype)
    spans = row_strips(range(pixels.height), 4 * width)
    strips, out_at, row = zip(spans, pixels.stream(spans), strict=True), address(out), out[0].nbytes
    if out.dtype == np.uint8:
        for (top, bottom), rgba in strips:
            lib.from_rgba(rgba, (bottom - top) * width, channels, out_at + top * row)
        return out
    kept = np.empty((spans[0][1], width, channels), np.uint8)
    kept_at, kind = address(kept), ord(out.dtype.kind) if out.dtype in (np.float32, np.int32) else 0
    for (top, bottom), rgba in strips:
        lib.from_rgba(rgba, (bottom - top) * width, channels, kept_at)
        if kind:
            lib.widen(kept_at, (bottom - top) * width * channels, kind, out_at + top * row)
        else:
            out[top:bottom] = kept[: bottom - top]
    return out
