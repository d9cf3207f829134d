"""Arguments that are images, which are arrays or sources, and the caller's `out=`."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core.arguments.arrays import as_array, is_array_like
from pixlift.core.errors import warn
from pixlift.core.limits import check_limit
from pixlift.core.pixels import HeldPixels, Source
from pixlift.core.sources import ACCEPTED, find_source
from pixlift.core.values import Array, type_name

Image = Array | Source

_PLAINLY_A_SIDE = 16
_CODED_MODES = ("P", "PA", "CMYK", "YCbCr", "HSV", "LAB", "RGBa", "La")


def check_source(name: str, source: Source) -> Source:
    check_limit(name, (source.height, source.width, 4), 1)
    return source


def _coded_mode(value: Any) -> str | None:
    """The mode of a Pillow image whose numbers are neither grey nor red, green and blue."""
    mode = getattr(value, "mode", None) if hasattr(type(value), "getbands") else None
    return mode if mode in _CODED_MODES else None


def in_colour(value: Any) -> Any:
    """A Pillow image as grey, RGB or RGBA. Anything else is left as it is."""
    if not hasattr(type(value), "getbands"):
        return value
    has_key = value.mode in ("L", "RGB") and "transparency" in value.info
    if not has_key and value.mode not in (*_CODED_MODES, "1", "LA"):
        return value
    return (value.convert("LA") if value.mode == "La" else value).convert("RGBA")


def as_image(value: Any, ranks: tuple[int, ...], expected: str, *, keep_raw: bool = False) -> Image:
    """An op's image, whose channels come last. A source is as it looks, which is over white.

    With `keep_raw`, an ImageData and raw data are numbers, as an array is.
    """
    image = as_stored_image(value, ranks, expected)
    _check_channels_last(image.shape)
    return image.shown() if isinstance(image, Source) and not (keep_raw and image.is_raw) else image


def as_stored_image(value: Any, ranks: tuple[int, ...], expected: str) -> Image:
    """A Source, or an array that has one of these ranks and some pixels."""
    if not isinstance(value, np.ndarray):
        try:
            source = find_source(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"image cannot be read: {error}") from None
        if source:
            return check_source("image", source)
        if not is_array_like(value):
            raise TypeError(f"image is {type_name(value)}; expected an array, {ACCEPTED}")
        if mode := _coded_mode(value):
            raise TypeError(
                f"image is a Pillow image in mode {mode}, whose numbers are not RGB. For its "
                'colours, pass image.convert("RGBA"), and for its numbers, np.asarray(image)'
            )
    image = as_array("image", value)
    if image.ndim not in ranks:
        raise ValueError(f"image has shape {image.shape}; expected {expected}")
    if 0 in image.shape[-3:]:
        raise ValueError(f"image has shape {image.shape}, so it has no pixels")
    return image if image.dtype.isnative else image.astype(image.dtype.newbyteorder("="))


def _check_channels_last(shape: tuple[int, ...]) -> None:
    """Its last two axes look like a picture's, and the one before them does not.

    If that one is as long as a picture's channels, there is no doubt. Otherwise it may be a map of
    features whose channels do come last.
    """
    if len(shape) < 3:
        return
    first, (short, long) = shape[-3], sorted(shape[-2:])
    if short >= _PLAINLY_A_SIDE and (
        short == long != first or (3 * first <= short and long <= 4 * short)
    ):
        problem = (
            f"image has shape {shape}, which looks channels-first, but channels come last, so it "
            f"has {shape[-1]}. If it is channels-first, pass np.moveaxis(image, -3, -1)"
        )
        if first in (1, 3, 4):
            raise ValueError(problem)
        warn(problem)


def with_channels(image: Image) -> Image:
    """(H, W, C), if it is (H, W)."""
    return image[..., None] if isinstance(image, np.ndarray) and image.ndim == 2 else image


def _overlap(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=10_000))  # type: ignore[arg-type, unused-ignore]
    except np.exceptions.TooHardError:
        return True


def check_out(out: Any, shape: tuple[int, ...], dtype: DTypeLike, *inputs: Any) -> Array | None:
    """Check the caller's `out`, and return it if a kernel can write straight into it."""
    if out is None:
        return None
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is {type_name(out)}; expected an ndarray")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out is {out.dtype} {out.shape}; expected {np.dtype(dtype)} {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    for given in inputs:
        array = given.frame if isinstance(given, HeldPixels) else given
        if isinstance(array, np.ndarray) and _overlap(out, array):
            raise ValueError("out overlaps an input; give it memory of its own")
    return np.asarray(out) if out.flags.c_contiguous and out.flags.aligned else None


def check_dtype(
    dtype: np.dtype[Any],
    allowed: Container[Any] = (np.uint8, np.float32),
    expected: str = "uint8 or float32",
) -> None:
    if dtype not in allowed:
        to_bytes = "" if dtype.kind == "f" else "np.uint8 if its values are 0..255, or else to "
        raise TypeError(
            f"image has dtype {dtype}; expected {expected}. Cast it to {to_bytes}np.float32"
        )
