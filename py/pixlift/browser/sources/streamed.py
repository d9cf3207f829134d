"""The places in JavaScript where a source's bytes can be."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pixlift.browser import canvas, heap
from pixlift.browser.runtime import JsException, js
from pixlift.browser.sources.pixels import RGBA, Bytes, Fetcher, Order, StreamedPixels
from pixlift.geometry.strips import row_strips


def _reading(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except JsException as error:
        raise canvas.read_failure(error) from None


class TypedPixels(StreamedPixels):
    """Bytes in a typed array."""

    def __init__(self, data: Any, height: int, width: int, order: Order = RGBA) -> None:
        super().__init__(height, width)
        self.data, self.order = data, order

    def fetcher(self) -> Fetcher:
        row, data = 4 * self.width, self.data
        whole = _reading(js.Uint8Array.new, data.buffer, data.byteOffset, self.height * row)
        part, write = whole.subarray, heap.writer()
        return lambda top, count, address: write(part(top * row, (top + count) * row), address)


@cache
def _byte_of_half() -> Bytes:
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        unit = np.nan_to_num(halves.astype(np.float32)).clip(0, 1)
    return np.asarray(unit * 255 + 0.5, np.uint8)


class HalfFloatPixels(StreamedPixels):
    """A float16 ImageData, in which 1 is white."""

    def __init__(self, data: Any, height: int, width: int) -> None:
        super().__init__(height, width)
        self._data = data

    def fetcher(self) -> Fetcher:
        return self._fetch

    def _fetch(self, top: int, count: int, address: int) -> None:
        row = 4 * self.width
        for start, stop in row_strips(count, 8 * row):
            bits = np.empty((stop - start) * row, np.uint16)
            offset = self._data.byteOffset + (top + start) * 2 * row
            heap.copy_from_js(bits, self._data.buffer, offset)
            levels = _byte_of_half()[bits]
            ctypes.memmove(address + start * row, levels.ctypes.data, levels.size)


class DrawnPixels(StreamedPixels):
    """Whatever `drawImage` takes, read through the scratch canvas."""

    def __init__(self, drawable: Any, kind: str, height: int, width: int) -> None:
        super().__init__(height, width)
        self.drawable, self.kind, self._token = drawable, kind, object()
        self.is_video = kind in ("VideoFrame", "HTMLVideoElement")

    def context(self) -> Any:
        """A 2D context that shows these pixels."""
        return canvas.scratch_showing(self.drawable, self.height, self.width, self._token)

    def fetcher(self) -> Fetcher:
        read, write = _reading(self.context).getImageData, heap.writer()
        _reading(read, 0, 0, 1, 1)  # which fails if the pixels are from another origin
        return lambda top, count, address: write(
            _reading(read, 0, top, self.width, count).data, address
        )
