"""from_pixels: any browser source as an array."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.arguments.arrays import Array
from pixlift.arguments.images import as_source
from pixlift.arguments.outputs import check_out, deliver
from pixlift.arguments.scalars import as_dtype, as_flag, as_integer, as_seconds
from pixlift.browser.sources.capture import captured
from pixlift.browser.sources.find import wait_until_ready
from pixlift.browser.sources.pixels import Snapshot, Source
from pixlift.browser.sources.streamed import DrawnPixels
from pixlift.limits import check_limit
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
    """Read the pixels that a source shows now.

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
    arguments = _arguments(source, _options(num_channels, dtype, display_size), out)
    result = _offer(arguments)
    return deliver(
        _read(arguments["pixels"], arguments) if result is NotImplemented else result, out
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
    await wait_until_ready(source, timeout)
    arguments = _arguments(source, options, out)
    pixels = arguments["pixels"]
    # A kernel gets a canvas before any await, as one with WebGL may be cleared during it. It gets a
    # video as its planes, so that the colours are the same on every backend.
    is_video = isinstance(pixels, DrawnPixels) and pixels.kind in ("VideoFrame", "HTMLVideoElement")
    result = NotImplemented if is_video else await _offer_async(arguments, timeout)
    if result is NotImplemented:
        async with captured(pixels) as best:
            if is_video:
                result = await _offer_async(arguments | {"pixels": best}, timeout)
            if result is NotImplemented:
                result = _read(best, arguments)
    return deliver(result, out)


def _options(num_channels: Any, dtype: Any, display_size: Any) -> dict[str, Any]:
    return {
        "num_channels": as_integer("num_channels", num_channels, 1, 4),
        "dtype": _UINT8 if dtype is np.uint8 else as_dtype(dtype, _DTYPES),
        "display_size": as_flag("display_size", display_size),
    }


def _arguments(source: Any, options: dict[str, Any], out: Any) -> dict[str, Any]:
    pixels = as_source(source, display_size=options["display_size"])
    shape = (pixels.height, pixels.width, options["num_channels"])
    check_limit("source, in this dtype,", shape, options["dtype"].itemsize)
    target = check_out(out, shape, options["dtype"], pixels)
    return {"source": source, "pixels": pixels, "out": target, **options}


def _offer(arguments: dict[str, Any]) -> Any:
    """What the active backend's kernel gives. Its `source` is the browser's own, or raw data."""
    if isinstance(arguments["source"], Snapshot):
        return NotImplemented
    return try_kernel("FromPixels", active_backend(), arguments)


async def _offer_async(arguments: dict[str, Any], timeout: float) -> Any:
    backend, result = active_backend(), _offer(arguments | {"timeout": timeout})
    if inspect.isawaitable(result) and (result := await result) is NotImplemented:
        backend.declined["FromPixels"] += 1
    return result


def _read(pixels: Source, arguments: dict[str, Any]) -> Array:
    return pixels.read(arguments["num_channels"], arguments["dtype"], arguments["out"])
