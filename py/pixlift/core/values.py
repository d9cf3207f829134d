"""The kinds of array, and how a value of either language is named in a message.

A browser's host registers its objects with each `singledispatch` function in this package.
"""

import reprlib
from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
# RGBA, a few rows at a time, each strip with its top row. A strip is good until the next.
Strips = Iterator[tuple[int, Bytes]]


@singledispatch
def foreign_class(value: object) -> str | None:
    """The class of an object that is the browser's, or None for one that is Python's."""
    return None


@singledispatch
def from_foreign(value: object, name: str) -> Any:
    """The browser's arrays as lists and ndarrays. Python's own values are left as they are."""
    return value


def type_name(value: object) -> str:
    kind = foreign_class(value)
    return f"a JavaScript {kind}" if kind else f"of type {type(value).__name__}"


def brief(value: object) -> str:
    """A value for an error message, short however large the value is."""
    return type_name(value) if foreign_class(value) else reprlib.repr(value)
