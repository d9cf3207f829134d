"""Arguments that have a number for each channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.core.arguments.arrays import as_array
from pixlift.core.arguments.scalars import as_number
from pixlift.core.values import Array


def per_channel(name: str, value: Any) -> NDArray[np.float32]:
    """Three finite numbers, from one or three."""
    values = as_array(name, as_number(name, value) if type(value) is int else value)
    if values.shape not in ((), (1,), (3,)):
        raise ValueError(f"{name} has shape {values.shape}; expected one number or three")
    if not (np.abs(values.astype(np.float64)) <= float(np.finfo(np.float32).max)).all():
        raise ValueError(f"{name} is {values.tolist()}; expected finite numbers")
    return np.broadcast_to(values, 3).astype(np.float32)


def as_divisors(name: str, value: Any) -> NDArray[np.float32]:
    if not (values := per_channel(name, value)).all():
        raise ValueError(f"{name} is {values.tolist()}; it divides, so none of it can be 0")
    return values


def as_colour(name: str, value: Any, *, whole: bool = True) -> NDArray[np.float32]:
    colour = per_channel(name, value)
    if colour.min() < 0 or colour.max() > 255 or (whole and (colour % 1).any()):
        kind = "whole numbers" if whole else "numbers"
        raise ValueError(f"{name} is {colour.tolist()}; expected {kind} from 0 to 255")
    return colour


def as_pixel(name: str, value: Any, dtype: np.dtype[Any], channels: int) -> Array:
    """One number or one for each channel, as (channels,) of `dtype`, to which it is rounded."""
    values = as_array(name, value)
    if values.shape not in ((), (1,), (channels,)):
        each = f", or one for each of {channels} channels" if channels > 1 else ""
        raise ValueError(f"{name} has shape {values.shape}; expected one number{each}")
    if dtype.kind != "f":
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not all(least <= number <= most for number in values.ravel().tolist()):
            raise ValueError(
                f"{name} is {values.tolist()}; expected {least} to {most}, which {dtype} holds"
            )
        values = np.rint(values) if values.dtype.kind == "f" else values
    with np.errstate(all="ignore"):
        return np.full(channels, values, dtype)
