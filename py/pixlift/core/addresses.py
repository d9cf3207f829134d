"""Where an array lies in memory, for C++ and for JavaScript."""

from ctypes import c_size_t

from pixlift.core.values import Array


def address(array: Array) -> int:
    """It is the first member of NumPy's C struct. `.ctypes` takes ten times as long."""
    return c_size_t.from_address(id(array) + object.__basicsize__).value
