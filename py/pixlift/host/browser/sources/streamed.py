"""The places in JavaScript where a source's bytes can be."""

import ctypes
import itertools
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from pixlift.core import Bytes, StreamedPixels, row_strips
from pixlift.core.pixels import RGBA, Fetcher, Order
from pixlift.host.browser import canvas, heap
from pixlift.host.browser.runtime import JsException, js
from pixlift.host.browser.sources.video_colours import in_sdr

_NEARLY_OPAQUE = 254  # as noise can make it


def _reading(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except JsException as error:
        raise canvas.read_failure(error) from None


def _move(values: Bytes, address: int) -> None:
    ctypes.memmove(address, values.ctypes.data, values.size)


class TypedPixels(StreamedPixels):
    """Bytes in a typed array."""

    is_raw = True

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

    is_raw = True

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
            _move(_byte_of_half()[bits], address + start * row)


class DrawnPixels(StreamedPixels):
    """Whatever `drawImage` takes, read through the scratch canvas."""

    is_drawn = True

    def __init__(self, drawable: Any, kind: str, height: int, width: int) -> None:
        super().__init__(height, width)
        self.drawable, self.kind, self._token = drawable, kind, object()
        self.is_video = kind in canvas.VIDEOS
        if self.is_video:
            self.time = drawable.timestamp / 1e6 if kind == "VideoFrame" else drawable.currentTime

    @property
    def is_tiled(self) -> bool:
        return max(self.height, self.width) > canvas.SAFE_SIDE

    @cached_property
    def picture(self) -> Any:
        """What to draw in place of `drawable`."""
        return in_sdr(self.drawable, self.height, self.width) if self.is_video else self.drawable

    def context(self, top: int = 0, left: int = 0) -> Any:
        """A 2D context that shows these pixels, or if they are tiled, the tile with this corner."""
        context = canvas.scratch_showing(self.picture, self.shape[:2], (top, left), self._token)
        is_padded = self.kind == "VideoFrame" and self.drawable.format in ("RGBX", "BGRX")
        if is_padded and context.getImageData(0, 0, 1, 1).data[3] < _NEARLY_OPAQUE:
            raise ValueError(
                f"source is a VideoFrame in {self.drawable.format}, whose unused byte this browser "
                "takes for alpha. Set that byte to 255"
            )
        return context

    def fetcher(self) -> Fetcher:
        if self.is_tiled:
            whole = self.fetch_all()
            return lambda top, count, address: _move(whole[top : top + count], address)
        read, write = _reading(self.context).getImageData, heap.writer()
        return lambda top, count, address: write(
            _reading(read, 0, top, self.width, count).data, address
        )

    def fetch_all(self, out: Bytes | None = None) -> Bytes:
        if not self.is_tiled:
            return super().fetch_all(out)
        if out is None:
            out = np.empty((self.height, self.width, 4), np.uint8)
        side = canvas.SAFE_SIDE
        for top, left in itertools.product(range(0, self.height, side), range(0, self.width, side)):
            tile = out[top : top + side, left : left + side]
            read, width = _reading(self.context, top, left).getImageData, tile.shape[1]
            for start, stop in row_strips(len(tile), 4 * width):
                strip = heap.from_typed_array(_reading(read, 0, start, width, stop - start).data)
                tile[start:stop] = strip.reshape(-1, width, 4)
        return out
