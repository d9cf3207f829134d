import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.tiles import MOST_VALUES
from pixlift.core import Array
from pixlift.geometry.blurs import BITS, Box


@kernels.blur.kernel
def kernel(_: object, *, image: Array, box: Box, out: Array) -> Array:
    for before, after in ((image, out), (out.swapaxes(0, 1), out.swapaxes(0, 1))):
        step = max(4 * MOST_VALUES // before[0].size, 1)
        for start in range(0, len(before), step):
            lines = before[start : start + step]
            after[start : start + step] = _pass(_pass(_pass(lines, box), box), box)
    return out


def _pass(lines: Array, box: Box) -> Array:
    """Along the second axis, whose ends are replicated."""
    length = lines.shape[1]
    wide: Array = lines.astype(np.int64 if lines.dtype == np.uint8 else np.float64)
    totals = np.concatenate([0 * wide[:, :1], wide.cumsum(axis=1)], axis=1)
    first, stop = np.arange(length) - box.radius, np.arange(length) + box.radius + 1
    inner = totals[:, stop.clip(0, length)] - totals[:, first.clip(0, length)]
    inner += wide[:, :1] * np.maximum(-first, 0)[:, None]
    inner += wide[:, -1:] * np.maximum(stop - length, 0)[:, None]
    outer = wide[:, (first - 1).clip(0, length - 1)] + wide[:, stop.clip(0, length - 1)]
    sums = inner * box.inner + outer * box.outer
    if lines.dtype == np.uint8:
        return np.asarray((sums + (1 << (BITS - 1))) >> BITS, np.uint8)
    return np.asarray(sums / ((2 * box.radius + 1) * box.inner + 2 * box.outer), np.float32)
