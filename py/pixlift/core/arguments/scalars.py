"""Arguments that are single numbers, names, flags or sizes."""

import math
import numbers
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from pixlift.core.values import brief, foreign_class


def describe(name: str, value: object) -> str:
    return f"{name} is {brief(value)}"


def as_integer(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if type(value) is not int and not isinstance(value, np.integer):
        raise TypeError(f"{describe(name, value)}; expected an integer")
    if not least <= value <= most:
        span = f"{least} or more" if most == math.inf else f"{least} to {most}"
        raise ValueError(f"{describe(name, value)}; expected {span}")
    return int(value)


def as_number(name: str, value: Any) -> float:
    """Any real number, NaN and infinity included."""
    if type(value) is float:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{describe(name, value)}; expected a number")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def as_number_within(name: str, value: Any, least: float, most: float) -> float:
    number = as_number(name, value)
    if not least <= number <= most:
        raise ValueError(f"{describe(name, value)}; expected a number from {least:g} to {most:g}")
    return number


def as_seconds(timeout: Any) -> float:
    return as_number_within("timeout", timeout, 0, math.inf)


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{describe(name, value)}; expected True or False")
    return bool(value)


def as_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    kind = ValueError if isinstance(value, str) else TypeError
    raise kind(f"{describe(name, value)}; expected one of {', '.join(map(repr, choices))}")


def as_dtype(value: Any, choices: Collection[str]) -> np.dtype[Any]:
    if isinstance(value, str | type | np.dtype):
        with suppress(TypeError, ValueError, SyntaxError):
            dtype: np.dtype[Any] = np.dtype(value)
            if dtype.name in choices and dtype.isnative:
                return dtype
    raise TypeError(f"{describe('dtype', value)}; expected one of {', '.join(choices)}")


def as_size(name: str, value: Any) -> tuple[int, int]:
    """(height, width), each at least 1."""
    is_sequence = (
        isinstance(value, tuple | list)
        or (isinstance(value, np.ndarray) and value.ndim == 1)
        or (foreign_class(value) or "").endswith("Array")
    )
    if not is_sequence or getattr(value, "length", None) not in (None, 2) or len(value) != 2:
        kind = ValueError if is_sequence else TypeError
        raise kind(f"{describe(name, value)}; expected {name}=(height, width)")
    height, width = value
    return as_integer(f"{name}'s height", height, 1), as_integer(f"{name}'s width", width, 1)
