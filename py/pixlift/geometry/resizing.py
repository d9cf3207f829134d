"""How each library resizes, as a plan that any backend can carry out.

A plan may cover only a window of the output. Its values are those of the whole resize.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.geometry.filters import FILTERS, Filtered, Windows
from pixlift.limits import LONGEST_SIDE

Indices = NDArray[np.int32]
Size = tuple[int, int]

METHODS = {
    "pillow": ("nearest", *FILTERS),
    "pillow12": ("nearest", *FILTERS),
    "opencv": ("nearest", "bilinear", "area"),
    "tensorflow": ("nearest", "bilinear"),
}
SAMPLINGS = ("half_pixel", "align_corners", "asymmetric")


class Pairs(NamedTuple):
    """Output i lies between inputs `low[i]` and `high[i]`, a fraction `t[i]` of the way."""

    low: Indices
    high: Indices
    t: NDArray[np.float32]

    def fixed_point(self) -> tuple[Indices, Indices]:
        """OpenCV's two weights, out of 2048."""
        return np.rint((1 - self.t) * 2048).astype(np.int32), np.rint(self.t * 2048).astype(
            np.int32
        )


class Gather(NamedTuple):
    """Pixels are copied."""

    rows: Indices
    columns: Indices


class Lerp(NamedTuple):
    """TensorFlow's bilinear, in float32."""

    rows: Pairs
    columns: Pairs


class Linear(NamedTuple):
    """OpenCV's bilinear for uint8, in 11-bit fixed point."""

    rows: Pairs
    columns: Pairs


class Convolve(NamedTuple):
    """Pillow's passes for uint8, in 22-bit fixed point. An axis that keeps its length has none."""

    rows: Filtered | range
    columns: Filtered | range
    vertical_first: bool


class Weigh(NamedTuple):
    """Weighted sums in float32, down and then across."""

    rows: Windows
    columns: Windows


Plan = Gather | Lerp | Linear | Convolve | Weigh


def result_dtype(dtype: np.dtype[Any], method: str, like: str) -> np.dtype[Any]:
    return np.dtype(np.float32) if (like, method) == ("tensorflow", "bilinear") else dtype


def plan(
    shape: tuple[int, ...],
    new: Size,
    dtype: np.dtype[Any],
    method: str,
    like: str,
    sampling: str = "half_pixel",
    window: tuple[range, range] | None = None,
) -> Plan:
    """The plan for going from `shape` (H, W, C) to size `new`, or to a `window` of that."""
    old = shape[0], shape[1]
    window = window or (range(new[0]), range(new[1]))
    if method not in METHODS.get(like, ()) or sampling not in SAMPLINGS:
        raise ValueError(f"there is no resize by {method!r} like {like!r} with {sampling!r}")
    if min(old) < 1 or not all(
        0 <= part.start < part.stop <= n and part.step == 1
        for part, n in zip(window, new, strict=True)
    ):
        raise ValueError(f"cannot resize {old} to {window} of {new}")
    if max(*old, *new) > LONGEST_SIDE:
        raise ValueError(f"cannot resize {old} to {new}; a side's limit is {LONGEST_SIDE}")
    y, x = zip(old, new, window, strict=True)
    if old == new:
        return Gather(_indices(y[2]), _indices(x[2]))
    if method == "nearest":
        return Gather(_nearest(*y, like, sampling), _nearest(*x, like, sampling))
    if like == "tensorflow":
        return Lerp(_tensorflow_pairs(*y, sampling), _tensorflow_pairs(*x, sampling))
    if like == "opencv":
        if old == (2 * new[0], 2 * new[1]):
            # Both methods are then the mean of four, but how halves round depends on the channels.
            method = "bilinear" if shape[2] in (1, 3, 4) else "area"
        if method == "bilinear" and dtype == np.uint8:
            return Linear(_opencv_pairs(*y, across=False), _opencv_pairs(*x, across=True))
        if method == "bilinear":
            return Weigh(*(_as_windows(_opencv_pairs(*axis, across=True)) for axis in (y, x)))
        if new[0] <= old[0] and new[1] <= old[1]:
            return Weigh(_area_windows(*y), _area_windows(*x))
        return Weigh(_as_windows(_growing_area_pairs(*y)), _as_windows(_growing_area_pairs(*x)))
    rows, columns = (
        axis[2] if axis[0] == axis[1] else Filtered.of(*axis, method) for axis in (y, x)
    )
    if dtype == np.uint8:
        return Convolve(rows, columns, _pillow_goes_down_first(old, new, like))
    return Weigh(
        *(
            _unchanged(axis) if isinstance(axis, range) else axis.windows()
            for axis in (rows, columns)
        )
    )


def _pillow_goes_down_first(old: Size, new: Size, like: str) -> bool:
    """The order matters, as the first pass is rounded to bytes."""
    lost_rows = old[0] - new[0]
    if like == "pillow12":  # 12.3 makes an exception for very tall, thin images
        return lost_rows > 0 and old[0] > 100 * old[1]
    return lost_rows > 0 and lost_rows > 2 * (old[1] - new[1])


def _indices(outputs: range) -> Indices:
    return np.arange(outputs.start, outputs.stop, dtype=np.int32)


def _unchanged(outputs: range) -> Windows:
    return Windows(_indices(outputs), np.ones(len(outputs), np.int32), np.ones((len(outputs), 1)))


def _clamped(indices: NDArray[Any], length: int) -> Indices:
    return np.minimum(np.maximum(indices.astype(np.int32), 0), length - 1)


def _nearest(old: int, new: int, outputs: range, like: str, sampling: str) -> Indices:
    if like == "opencv":
        return _clamped(_indices(outputs) * (1 / (new / old)), old)
    if like == "tensorflow":
        position = _tensorflow_positions(old, new, outputs, sampling)
        return _clamped(position.astype(np.float64) + 0.5 * (sampling == "align_corners"), old)
    # Pillow adds its step again and again, and the rounding errors add up with it.
    steps = np.full(outputs.stop, old / new)
    steps[0] *= 0.5
    return _clamped(np.cumsum(steps)[outputs.start :], old)


def _tensorflow_positions(old: int, new: int, outputs: range, sampling: str) -> NDArray[np.float32]:
    ends = int(sampling == "align_corners" and new > 1)
    index = _indices(outputs).astype(np.float32) + np.float32(0.5 * (sampling == "half_pixel"))
    return index * (np.float32(old - ends) / np.float32(new - ends))


def _tensorflow_pairs(old: int, new: int, outputs: range, sampling: str) -> Pairs:
    position = _tensorflow_positions(old, new, outputs, sampling)
    position -= np.float32(0.5 * (sampling == "half_pixel"))
    below = np.floor(position)
    return Pairs(_clamped(below, old), _clamped(np.ceil(position), old), position - below)


def _opencv_pairs(old: int, new: int, outputs: range, *, across: bool) -> Pairs:
    position = ((_indices(outputs) + 0.5) * (1 / (new / old)) - 0.5).astype(np.float32)
    below = np.floor(position)
    t = position - below
    if across:  # down the image OpenCV keeps t beyond the edges, which changes its rounding
        t[(below < 0) | (below >= old - 1)] = 0
    return Pairs(_clamped(below, old), _clamped(below + 1, old), t)


def _growing_area_pairs(old: int, new: int, outputs: range) -> Pairs:
    """INTER_AREA when either axis grows: only outputs that straddle two inputs are blended."""
    index = _indices(outputs)
    below = np.floor(index * (1 / (new / old)))
    overhang = np.maximum((index + 1 - (below + 1) * (new / old)).astype(np.float32), 0)
    return Pairs(_clamped(below, old), _clamped(below + 1, old), overhang - np.floor(overhang))


def _as_windows(pairs: Pairs) -> Windows:
    t = np.where(pairs.high > pairs.low, pairs.t, 0).astype(np.float64)
    return Windows(pairs.low, pairs.high - pairs.low + 1, np.stack([1 - t, t], axis=1))


def _area_windows(old: int, new: int, outputs: range) -> Windows:
    """The share of each input that an output covers. Edges are in units of 1 / new, so exact."""
    start = np.arange(outputs.start, outputs.stop, dtype=np.int64)[:, None] * old
    first, stop = start // new, -(-(start + old) // new)
    edges = (first + np.arange((stop - first).max() + 1)) * new
    covered = np.diff(np.clip(edges, start, start + old), axis=1)
    return Windows(
        first[:, 0].astype(np.int32),
        (stop - first)[:, 0].astype(np.int32),
        covered.astype(np.float64) / old,
    )


def inputs_used(axis: Indices | Pairs | Windows | Filtered | range) -> range:
    """From the first input that one axis of a plan reads to the last."""
    if isinstance(axis, Pairs):
        return range(axis.low[0], axis.high[-1] + 1)
    if isinstance(axis, Windows | Filtered):
        return range(axis.first[0], axis.first[-1] + axis.length[-1])
    return range(axis[0], axis[-1] + 1)
