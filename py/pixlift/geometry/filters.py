"""Pillow's filters, and the windows of weights that it makes from them, step for step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

WEIGHT_BITS = 22


class Windows(NamedTuple):
    """Output i is the sum of `length[i]` inputs from `first[i]` on, times `weights[i]`.

    `weights` is (outputs, the greatest length), and 0 past each length.
    """

    first: NDArray[np.int32]
    length: NDArray[np.int32]
    weights: Doubles

    def fixed_point(self) -> NDArray[np.int32]:
        """The weights out of 2^22, with halves rounded away from zero."""
        scaled = self.weights * (1 << WEIGHT_BITS)
        return (scaled + np.copysign(0.5, scaled)).astype(np.int32)


def _sinc(x: Doubles) -> Doubles:
    angle = np.where(x == 0, 1e-300, x * np.pi)  # so small that the ratio is exactly 1
    return np.sin(angle) / angle


def _box(x: Doubles) -> Doubles:
    return ((x > -0.5) & (x <= 0.5)).astype(np.float64)


def _triangle(x: Doubles) -> Doubles:
    return np.where(np.abs(x) < 1, 1 - np.abs(x), 0)


def _hamming(x: Doubles) -> Doubles:
    # Pillow writes these two constants as floats.
    taper = float(np.float32(0.54)) + float(np.float32(0.46)) * np.cos(x * np.pi)
    return np.where(x == 0, 1, np.where(np.abs(x) < 1, _sinc(x) * taper, 0))


def _cubic(x: Doubles) -> Doubles:
    x = np.abs(x)
    near, far = (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def _lanczos(x: Doubles) -> Doubles:
    return np.where((x >= -3) & (x < 3), _sinc(x) * _sinc(x / 3), 0)


FILTERS: dict[str, tuple[Callable[[Doubles], Doubles], float]] = {
    "box": (_box, 0.5),
    "bilinear": (_triangle, 1),
    "hamming": (_hamming, 1),
    "bicubic": (_cubic, 2),
    "lanczos": (_lanczos, 3),
}


class Filtered(NamedTuple):
    """Some `outputs` of an axis that one of Pillow's filters resizes, and the inputs of each."""

    method: str
    scale: float  # inputs per output
    outputs: range
    first: NDArray[np.int32]
    length: NDArray[np.int32]

    @classmethod
    def of(cls, old: int, new: int, outputs: range, method: str) -> "Filtered":
        scale = old / new
        reach = FILTERS[method][1] * max(scale, 1.0)
        centre = np.arange(outputs.start + 0.5, outputs.stop) * scale
        first = np.maximum((centre - reach + 0.5).astype(np.int32), 0)
        length = np.minimum((centre + reach + 0.5).astype(np.int32), old) - first
        return cls(method, scale, outputs, first, length)

    def windows(self) -> Windows:
        centre = np.arange(self.outputs.start + 0.5, self.outputs.stop)[:, None] * self.scale
        tap, kernel = np.arange(float(self.length.max())), FILTERS[self.method][0]
        weights = kernel((tap + self.first[:, None] - centre + 0.5) * (1 / max(self.scale, 1.0)))
        weights[tap >= self.length[:, None]] = 0
        total = np.cumsum(weights, axis=1)[:, -1:]  # added in order, where sum() adds in pairs
        return Windows(self.first, self.length, weights / np.where(total == 0, 1, total))
