"""A plan: how one library resizes one image, in a form that any backend can carry out.

It names an arithmetic, and for each axis a rule that says which inputs make each output. It holds
no tables, so it costs next to nothing to make. The NumPy backend calls a rule's function, and the
C++ has a rule of the same name.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core import Array

Indices = NDArray[np.int32]
Size = tuple[int, int]


class Axis(NamedTuple):
    """Some `outputs` of an axis that goes from length `old` to `new`.

    Their values are those that they have when the whole axis is resized.
    """

    old: int
    new: int
    outputs: range

    def indices(self) -> Indices:
        return np.arange(self.outputs.start, self.outputs.stop, dtype=np.int32)

    def clamped(self, inputs: Array) -> Indices:
        return np.minimum(np.maximum(inputs.astype(np.int32), 0), self.old - 1)


class Pairs(NamedTuple):
    """Output i lies between inputs `low[i]` and `high[i]`, a fraction `t[i]` of the way."""

    low: Indices
    high: Indices
    t: NDArray[np.float32]

    @classmethod
    def on(cls, inputs: Indices) -> "Pairs":
        return cls(inputs, inputs, np.zeros(len(inputs), np.float32))

    def windows(self) -> "Windows":
        t = np.where(self.high > self.low, self.t, 0).astype(np.float64)
        return Windows(self.low, self.high - self.low + 1, np.stack([1 - t, t], axis=1))

    def out_of_2048(self) -> Indices:
        """(2, outputs): the weights of `low` and `high`, as OpenCV rounds them."""
        return np.asarray(np.rint(np.array([1 - self.t, self.t]) * 2048), np.int32)


class Windows(NamedTuple):
    """Output i is the sum of `length[i]` inputs from `first[i]` on, times `weights[i]`.

    `weights` is (outputs, the greatest length), and 0 past each length.
    """

    first: Indices
    length: Indices
    weights: NDArray[np.float64]

    def windows(self) -> "Windows":
        return self

    def fixed(self, bits: int) -> Indices:
        """The weights, with so many bits after the point. Halves go away from zero."""
        scaled = self.weights * (1 << bits)
        return np.asarray(scaled + np.copysign(0.5, scaled)).astype(np.int32)

    def bits_of_int16(self) -> int:
        """The most bits after the point with which the largest weight fits."""
        largest = float(self.weights.max())
        return next((bits for bits in range(22) if int(0.5 + largest * (2 << bits)) >= 1 << 15), 22)


class Table(NamedTuple):
    """Pairs or Windows in integers, with a column for each output, as a shader reads them.

    The rows of Pairs are `low`, `high` and their two weights, and the other fields are 0. Those of
    Windows are `first`, `length`, and then the weights.
    """

    rows: Indices
    bits: int  # after the point
    start: int  # the first input that is used
    extent: int  # how many are, from that one on


class Rule(NamedTuple):
    name: str
    along: Callable[[Axis], Any]  # gives Pairs or Windows

    def whole(self, axis: Axis) -> Windows:
        """Of every output, wanted or not."""
        windows: Windows = self.along(axis._replace(outputs=range(axis.new))).windows()
        return windows


def _in_place(axis: Axis) -> Pairs:
    return Pairs.on(axis.indices())


UNCHANGED = Rule("unchanged", _in_place)


class Plan(NamedTuple):
    arithmetic: Literal[
        "nearest",  # pixels are copied
        "tensorflow bilinear",  # between pairs, in float32
        "opencv bilinear",  # between pairs of uint8, in 11-bit fixed point
        "pillow passes",  # windows of uint8 in fixed point, rounded to bytes between the passes
        "torchvision passes",  # the same, with as many bits as fit an axis's weights into int16
        "float sums",  # windows in float32, down and then across
        "unrounded sums",  # the same, and float32 whatever the image is
    ]
    down: Rule
    across: Rule
    # These are for Pillow's passes.
    down_first: bool = False
    premultiply: bool = False  # the fourth channel is alpha, which weighs the other three
    weight_bits: int = 0  # after the point


NEAREST_METHODS = ("nearest", "nearest_exact")
COPY = Plan("nearest", UNCHANGED, UNCHANGED)


class Request(NamedTuple):
    """All that a plan can depend on."""

    old: Size
    new: Size
    channels: int
    dtype: np.dtype[Any]
    method: str
    sampling: str = "half_pixel"


class Library(NamedTuple):
    """One library's resizes."""

    methods: tuple[str, ...]
    plan: Callable[[Request], Plan]
    gives_floats: bool = False  # from any method that mixes pixels
    samplings: tuple[str, ...] = ("half_pixel",)
    byte_channels: tuple[int, ...] | None = None  # the counts that uint8 may have, if not any

    def result_dtype(self, dtype: np.dtype[Any], method: str) -> np.dtype[Any]:
        return np.dtype("f4") if self.gives_floats and method not in NEAREST_METHODS else dtype

    def job(self, request: Request, window: tuple[range, range] | None = None) -> "Job":
        """A resize, or only a `window` of its result."""
        old, new, dtype = request.old, request.new, request.dtype
        is_copy = old == new and self.result_dtype(dtype, request.method) == dtype
        rows, columns = window or (range(new[0]), range(new[1]))
        plan = COPY if is_copy else self.plan(request)
        return Job(plan, Axis(old[0], new[0], rows), Axis(old[1], new[1], columns))


class Job(NamedTuple):
    """A plan, and the part of its result that is wanted."""

    plan: Plan
    rows: Axis
    columns: Axis
