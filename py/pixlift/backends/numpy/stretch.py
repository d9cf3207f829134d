from collections.abc import Iterator

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.numpy.tiles import Region, span, tiles
from pixlift.core import Array
from pixlift.geometry.stretches import Stretched


@kernels.stretch.kernel
def kernel(_: object, *, masks: Stretched, out: Array) -> Array:
    for place, values in stretched_tiles(masks):
        out[place] = values if out.dtype == np.float32 else values.argmax(axis=2, keepdims=True)
    return out


def stretched_tiles(stretched: Stretched) -> Iterator[tuple[tuple[slice, slice], Array]]:
    masks, rows, columns = stretched
    take = Region(masks).take
    for ys, xs in tiles(range(len(rows.t)), range(len(columns.t)), max(masks.shape[2], 4)):
        down, across = span(ys), span(xs)
        left, right, t = columns.low[across], columns.high[across], columns.t[across, None]
        with np.errstate(all="ignore"):
            above, below = (
                take(lines[down], left) * (1 - t) + take(lines[down], right) * t
                for lines in (rows.low, rows.high)
            )
            t = rows.t[down, None, None]
            values = above * (1 - t) + below * t
        yield (down, across), values
