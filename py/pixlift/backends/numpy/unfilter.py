import numpy as np

from pixlift.core import Array, Bytes, kernels

_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4


@kernels.unfilter.kernel
def kernel(_: object, *, filtered: Array, above: Array, pixel_bytes: int) -> Bytes:
    rows = filtered[:, 1:].copy()
    for kind, row in zip(filtered[:, 0], rows, strict=True):
        if kind == _SUB:
            row[:] = row.reshape(-1, pixel_bytes).cumsum(axis=0, dtype=np.uint8).ravel()
        elif kind == _UP:
            row += above
        elif kind in (_AVERAGE, _PAETH):
            guess = _average if kind == _AVERAGE else _paeth
            values, upper = ([0] * pixel_bytes + line.tolist() for line in (row, above))
            for at in range(pixel_bytes, len(values)):
                left = at - pixel_bytes
                values[at] = (values[at] + guess(values[left], upper[at], upper[left])) & 255
            row[:] = values[pixel_bytes:]
        above = row
    return rows


def _average(left: int, up: int, corner: int) -> int:
    return (left + up) >> 1


def _paeth(left: int, up: int, corner: int) -> int:
    return min(left, up, corner, key=lambda value: abs(left + up - corner - value))
