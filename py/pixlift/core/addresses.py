"""Where an array lies in memory, for C++ and for JavaScript."""

from ctypes import c_size_t

from pixlift.core.values import Array


def address(array: Array) -> int:
    """It is the first member of NumPy's C struct. `.ctypes` takes ten times as long."""
    return c_size_t.from_address(id(array) + object.__basicsize__).value


def extent(array: Array) -> tuple[int, int]:
    """How many bytes of its memory lie before its address, and how many there are in all."""
    if array.flags.forc:
        return 0, array.nbytes
    reaches = [(side - 1) * stride for side, stride in zip(array.shape, array.strides, strict=True)]
    return -sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches)) + array.itemsize
