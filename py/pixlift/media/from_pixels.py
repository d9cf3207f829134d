"""from_pixels: any browser source as an array."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.backends import kernels
from pixlift.backends.registry import active_backend
from pixlift.core import Array, Source, check_limit, deliver
from pixlift.core.arguments.images import check_out, check_source
from pixlift.core.arguments.scalars import as_dtype, as_flag, as_integer, as_seconds
from pixlift.core.sources import open_source, when_ready
from pixlift.host import host

_DTYPES = [
    np.dtype(code).name for code in ("u1", "u2", "u4", "u8", "i2", "i4", "i8", "f2", "f4", "f8")
]
_UINT8 = np.dtype(np.uint8)


def from_pixels(
    source: Any,
    num_channels: int = 3,
    *,
    dtype: DTypeLike = np.uint8,
    display_size: bool = False,
    out: Array | None = None,
) -> Array:
    """Read the pixels that a source has now, as it stores them.

    With three channels, a transparent pixel gives whatever colour lies in it. For the picture as it
    looks, use `np.asarray(await snapshot(source))`, or pass the source itself to an op.

    Args:
        source: an ImageData, {data, width, height}, OffscreenCanvas, canvas, img, video,
            ImageBitmap, VideoFrame or Frame.
        num_channels: how many of R, G, B, A to keep. So 1 is red, not grey.
        dtype: any that holds 0..255, which is the range in every dtype.
        display_size: read an img at the size it is shown at, instead of its natural size.
        out: an array to write the result into.

    Returns:
        (H, W, num_channels).

    >>> from_pixels({"data": bytes([1, 2, 3, 255, 4, 5, 6, 255]), "width": 2, "height": 1})
    array([[[1, 2, 3],
            [4, 5, 6]]], dtype=uint8)
    """
    job = _Job(source, num_channels, dtype, display_size, out)
    pixels = job.checked(open_source(source, display_size=job.display_size))
    result = job.offer(pixels)
    return deliver(job.read(pixels) if result is NotImplemented else np.asarray(result), out)


async def from_pixels_async(
    source: Any,
    num_channels: int = 3,
    *,
    timeout: float = 10.0,
    dtype: DTypeLike = np.uint8,
    display_size: bool = False,
    out: Array | None = None,
) -> Array:
    """As `from_pixels`, but wait for an img to load or for a video's first frame.

    It reads as `snapshot` does, which for all but raw data is several times as fast. On WebGL it
    also waits for the GPU without blocking the thread. A wait longer than `timeout` seconds raises
    TimeoutError, and a broken img or video raises OSError.
    """
    timeout, job = as_seconds(timeout), _Job(source, num_channels, dtype, display_size, out)
    pixels = job.checked(await when_ready(source, timeout, display_size=job.display_size))
    # A kernel gets a video as its planes, so that the colours are the same on every backend. It
    # gets a canvas before any await, as one with WebGL may be cleared during it.
    if pixels.is_video:
        pixels = await host.capture(pixels, lambda found: found.owned())
    backend, result = active_backend(), job.offer(pixels, timeout=timeout)
    if inspect.isawaitable(result) and (result := await result) is NotImplemented:
        backend.declined[kernels.from_pixels.name] += 1
    if result is NotImplemented:
        result = await host.capture(pixels, job.read)
    return deliver(np.asarray(result), out)


class _Job:
    def __init__(self, source: Any, channels: Any, dtype: Any, display_size: Any, out: Any) -> None:
        self.source, self.out = source, out
        self.channels = as_integer("num_channels", channels, 1, 4)
        self.dtype = _UINT8 if dtype is np.uint8 else as_dtype(dtype, _DTYPES)
        self.display_size = as_flag("display_size", display_size)

    def checked(self, pixels: Source) -> Source:
        shape = (*check_source("source", pixels).shape[:2], self.channels)
        check_limit("source, in this dtype,", shape, self.dtype.itemsize)
        self.out = check_out(self.out, shape, self.dtype, pixels)
        return pixels

    def offer(self, pixels: Source, **timeout: float) -> Any:
        return kernels.from_pixels(
            source=self.source,
            pixels=pixels,
            num_channels=self.channels,
            dtype=self.dtype,
            display_size=self.display_size,
            out=self.out,
            **timeout,
        )

    def read(self, pixels: Source) -> Array:
        return pixels.read(self.channels, self.dtype, self.out)
