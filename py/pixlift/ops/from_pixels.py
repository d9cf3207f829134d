"""from_pixels: any browser source as an array."""

import inspect
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core.arguments.images import check_source
from pixlift.core.arguments.outputs import check_out
from pixlift.core.arguments.scalars import as_dtype, as_flag, as_integer, as_seconds
from pixlift.core.frame import Snapshot
from pixlift.core.kernels import deliver
from pixlift.core.limits import check_limit
from pixlift.core.pixels import Source
from pixlift.core.sources import open_source, when_ready
from pixlift.core.values import Array
from pixlift.host import host
from pixlift.registry import active_backend, try_kernel

_DTYPES = [
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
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
            ImageBitmap, VideoFrame or snapshot.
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
    pixels = open_source(source, display_size=options["display_size"])
    arguments = _arguments(source, pixels, options, out)
    result = _offer(arguments)
    return deliver(_read(arguments, pixels) if result is NotImplemented else result, out)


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
    arguments = _arguments(source, pixels, options, out) | {"timeout": timeout}
    # A kernel gets a video as its planes, so that the colours are the same on every backend. It
    # gets a canvas before any await, as one with WebGL may be cleared during it.
    if pixels.is_video:
        pixels = arguments["pixels"] = await host.capture(pixels, lambda found: found.owned())
    backend, result = active_backend(), _offer(arguments)
    if inspect.isawaitable(result) and (result := await result) is NotImplemented:
        backend.declined["FromPixels"] += 1
    if result is NotImplemented:
        result = await host.capture(pixels, partial(_read, arguments))
    return deliver(result, out)


def _options(num_channels: Any, dtype: Any, display_size: Any) -> dict[str, Any]:
    return {
        "num_channels": as_integer("num_channels", num_channels, 1, 4),
        "dtype": _UINT8 if dtype is np.uint8 else as_dtype(dtype, _DTYPES),
        "display_size": as_flag("display_size", display_size),
    }


def _arguments(source: Any, pixels: Source, options: dict[str, Any], out: Any) -> dict[str, Any]:
    check_source("source", pixels)
    shape = (pixels.height, pixels.width, options["num_channels"])
    check_limit("source, in this dtype,", shape, options["dtype"].itemsize)
    target = check_out(out, shape, options["dtype"], pixels)
    return {"source": source, "pixels": pixels, "out": target, **options}


def _offer(arguments: dict[str, Any]) -> Any:
    """What the active backend's kernel gives. Its `source` is the browser's own, or raw data."""
    if isinstance(arguments["source"], Snapshot):
        return NotImplemented
    return try_kernel("FromPixels", active_backend(), arguments)


def _read(arguments: dict[str, Any], pixels: Source) -> Array:
    return pixels.read(arguments["num_channels"], arguments["dtype"], arguments["out"])
