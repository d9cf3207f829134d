"""A source that has been checked, and the three places where its bytes can be."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pixlift.browser import canvas, heap
from pixlift.browser.runtime import JsException
from pixlift.registry import dispatch

Bytes = NDArray[np.uint8]

# Small enough to stay in the cache between one step and the next.
STRIP_BYTES = 400 << 10


Span = tuple[int, int]  # a top row, and the row after the last


def row_strips(rows: range, row_bytes: int) -> list[Span]:
    """Spans that cover `rows`, about STRIP_BYTES at a time."""
    step = max(STRIP_BYTES // row_bytes, 1)
    return [(top, min(top + step, rows.stop)) for top in rows[::step]]


class Source(ABC):
    """RGBA pixels that have not been read yet. As an array, a source is (height, width, 3)."""

    dtype = np.dtype(np.uint8)
    ndim = 3

    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.shape = (height, width, 3)

    @abstractmethod
    def _copy_rows(self, top: int, target: Bytes) -> None: ...

    def read_rows(self, top: int, target: Bytes) -> None:
        """Fill a contiguous (rows, width, 4) array, starting at row `top`."""
        try:
            self._copy_rows(top, target)
        except JsException as error:
            raise canvas.read_failure(error) from None

    def rgba(self, rows: Iterable[Span] | None = None) -> Bytes:
        """The (height, width, 4) frame, not to be changed. Only `rows` are sure to be filled."""
        frame = np.empty((self.height, self.width, 4), np.uint8)
        for top, bottom in [(0, self.height)] if rows is None else rows:
            self.read_rows(top, frame[top:bottom])
        return frame

    def read(
        self, channels: int = 3, dtype: DTypeLike = np.uint8, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """The first `channels` of R, G, B and A."""
        if out is None:
            out = np.empty((self.height, self.width, channels), dtype)
        if channels == 4 and out.dtype == np.uint8:
            self.read_rows(0, out)
        else:
            dispatch("_FromRgba", pixels=self, out=out)
        return out

    def _scratch_for(self, spans: list[Span]) -> Bytes:
        return np.empty((max(bottom - top for top, bottom in spans), self.width, 4), np.uint8)

    def stream(self, spans: list[Span]) -> Iterator[int]:
        """For each span in turn, the address of its RGBA rows. It is good until the next."""
        scratch = self._scratch_for(spans)
        for top, bottom in spans:
            self.read_rows(top, scratch[: bottom - top])
            yield scratch.ctypes.data

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.rgba()[..., :3], dtype, copy=copy)


class PythonPixels(Source):
    """Bytes that are in the Python heap already, and are used where they lie."""

    def __init__(self, frame: Bytes) -> None:
        super().__init__(*frame.shape[:2])
        self.frame = frame

    def _copy_rows(self, top: int, target: Bytes) -> None:
        target[...] = self.frame[top : top + len(target)]

    def rgba(self, rows: Iterable[Span] | None = None) -> Bytes:
        return self.frame

    def stream(self, spans: list[Span]) -> Iterator[int]:
        return (self.frame[top:].ctypes.data for top, _ in spans)


class TypedPixels(Source):
    """Bytes in a JavaScript typed array."""

    def __init__(self, data: Any, height: int, width: int) -> None:
        super().__init__(height, width)
        self.data, self._buffer, self._offset = data, data.buffer, data.byteOffset

    def _copy_rows(self, top: int, target: Bytes) -> None:
        heap.copy_from_js(target, self._buffer, self._offset + top * self.width * 4)

    def stream(self, spans: list[Span]) -> Iterator[int]:
        row = self.width * 4
        pieces = [(self._offset + top * row, (bottom - top) * row) for top, bottom in spans]
        try:
            yield from heap.stream_from_js(self._scratch_for(spans), self._buffer, pieces)
        except JsException as error:
            raise canvas.read_failure(error) from None


@cache
def _byte_of_half() -> Bytes:
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        unit = np.nan_to_num(halves.astype(np.float32)).clip(0, 1)
    return np.asarray(unit * 255 + 0.5, np.uint8)


class HalfFloatPixels(Source):
    """A float16 ImageData, in which 1 is white."""

    def __init__(self, data: Any, height: int, width: int) -> None:
        super().__init__(height, width)
        self._data = data

    def _copy_rows(self, top: int, target: Bytes) -> None:
        for start, stop in row_strips(range(len(target)), self.width * 32):
            bits = np.empty((stop - start, self.width, 4), np.uint16)
            offset = self._data.byteOffset + (top + start) * self.width * 8
            heap.copy_from_js(bits, self._data.buffer, offset)
            target[start:stop] = _byte_of_half()[bits]


class DrawnPixels(Source):
    """Whatever `drawImage` takes, read through the scratch canvas."""

    def __init__(self, drawable: Any, kind: str, height: int, width: int) -> None:
        super().__init__(height, width)
        self.drawable, self.kind, self._token = drawable, kind, object()

    def context(self) -> Any:
        """A 2D context that shows these pixels."""
        return canvas.scratch_showing(self.drawable, self.height, self.width, self._token)

    def _copy_rows(self, top: int, target: Bytes) -> None:
        data = self.context().getImageData(0, top, self.width, len(target)).data
        heap.copy_from_js(target, data.buffer, 0)
