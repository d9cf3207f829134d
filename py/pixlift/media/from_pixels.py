"""from_pixels: any browser source as an array."""

import inspect
from functools import partial
from typing import Any, TypedDict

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
    options = _options(num_channels, dtype, display_size)
    job = _job(source, open_source(source, display_size=options["display_size"]), options, out)
    result: Any = kernels.from_pixels(**job)
    return deliver(
        np.asarray(_read(job, job["pixels"]) if result is NotImplemented else result), out
    )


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
    timeout = as_seconds(timeout)
    options = _options(num_channels, dtype, display_size)
    pixels = await when_ready(source, timeout, display_size=options["display_size"])
    job = _job(source, pixels, options, out)
    # A kernel gets a video as its planes, so that the colours are the same on every backend. It
    # gets a canvas before any await, as one with WebGL may be cleared during it.
    if pixels.is_video:
        job["pixels"] = await host.capture(pixels, lambda found: found.owned())
    backend = active_backend()
    result: Any = kernels.from_pixels(**job, timeout=timeout)
    if inspect.isawaitable(result) and (result := await result) is NotImplemented:
        backend.declined[kernels.from_pixels.name] += 1
    if result is NotImplemented:
        result = await host.capture(job["pixels"], partial(_read, job))
    return deliver(np.asarray(result), out)


class _Options(TypedDict):
    num_channels: int
    dtype: np.dtype[Any]
    display_size: bool


class _Job(_Options):
    source: Any
    pixels: Source
    out: Array | None


def _options(num_channels: Any, dtype: Any, display_size: Any) -> _Options:
    return {
        "num_channels": as_integer("num_channels", num_channels, 1, 4),
        "dtype": _UINT8 if dtype is np.uint8 else as_dtype(dtype, _DTYPES),
        "display_size": as_flag("display_size", display_size),
    }


def _job(source: Any, pixels: Source, options: _Options, out: Any) -> _Job:
    check_source("source", pixels)
    shape = (pixels.height, pixels.width, options["num_channels"])
    check_limit("source, in this dtype,", shape, options["dtype"].itemsize)
    target = check_out(out, shape, options["dtype"], pixels)
    return {"source": source, "pixels": pixels, "out": target, **options}


def _read(job: _Job, pixels: Source) -> Array:
    return pixels.read(job["num_channels"], job["dtype"], job["out"])
