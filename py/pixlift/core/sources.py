"""Telling sources apart, and checking that each has pixels to give."""

import asyncio
import math
import numbers
import time
from collections.abc import Mapping
from functools import singledispatch
from typing import Any

import numpy as np

from pixlift.core.arguments.arrays import is_array_like
from pixlift.core.errors import NotReadyError
from pixlift.core.pixels import HeldPixels, Source
from pixlift.core.values import brief, type_name

ACCEPTED = (
    "an ImageData, {data, width, height}, an OffscreenCanvas, a canvas, an img, a video, "
    "an ImageBitmap, a pixlift.Frame or a VideoFrame"
)
_POLL_SECONDS = 0.01


@singledispatch
def find_source(value: Any, *, display_size: bool = False) -> Source | None:
    """`value` as a Source, or None if it is no kind of source. No pixel is read yet."""
    if isinstance(value, Mapping) and "data" in value:
        return raw_source(value["data"], value.get("height"), value.get("width"))
    return None


def raw_source(data: Any, height: Any, width: Any) -> Source:
    return raw_pixels(data, _side("height", height), _side("width", width))


def _side(name: str, value: Any) -> int:
    if type(value) is int and value > 0:
        return value
    if value is None:
        raise ValueError(f"source has data but no {name}; expected {{data, width, height}}")
    problem = f"source's {name} is {brief(value)}; expected a whole number above 0"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    number: Any = value
    if not (0 < number < math.inf and number % 1 == 0):
        raise ValueError(problem)
    return int(number)


def check_length(length: int, height: int, width: int) -> None:
    if not length:
        raise ValueError("source's data is empty, or its buffer was detached by a transfer")
    if length != height * width * 4:
        raise ValueError(
            f"source's data has {length} values; expected {height * width * 4}, "
            f"as RGBA of height {height} and width {width}"
        )


@singledispatch
def raw_pixels(data: Any, height: int, width: int) -> Source:
    expected = "expected a Uint8Array, a Uint8ClampedArray or something bytes-like"
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise TypeError(f"source's data is {type_name(data)}; {expected}") from None
    if view.format.lstrip("@=<>!") not in ("B", "c"):
        raise TypeError(f"source's data has items of format {view.format!r}; {expected}")
    check_length(view.nbytes, height, width)
    flat = np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
    pixels = HeldPixels(flat.reshape(height, width, 4), is_borrowed=True)
    pixels.is_raw = True
    return pixels


def open_source(value: Any, *, display_size: bool = False) -> Source:
    try:
        source = find_source(value, display_size=display_size)
    except NotReadyError as error:
        raise NotReadyError(f"{error}; await from_pixels_async to wait for it") from None
    if source is None:
        advice = ". pixlift.Frame(array) makes one of an array" if is_array_like(value) else ""
        raise TypeError(f"source is {type_name(value)}; expected {ACCEPTED}{advice}")
    return source


async def when_ready(value: Any, timeout: float, *, display_size: bool = False) -> Source:
    """As `open_source`, once an img has loaded or a video has a frame."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return find_source(value, display_size=display_size) or open_source(value)
        except NotReadyError as error:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"after a timeout of {timeout:g} s, {error}") from None
        await asyncio.sleep(_POLL_SECONDS)
