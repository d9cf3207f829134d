"""The 3×3 matrix, as the one way to go from one picture's coordinates to another's.

Points are x and then y, in pixels, and 0, 0 is the corner of the first pixel.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pixlift.core import Doubles

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Transform:
    matrix: Doubles  # times the column (x, y, 1)

    @classmethod
    def shift(cls, x: float, y: float) -> "Transform":
        return cls(np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64))

    @classmethod
    def scale(cls, x: float, y: float) -> "Transform":
        return cls(np.diag(np.array([x, y, 1], np.float64)))

    @classmethod
    def of_centres(cls, matrix: Doubles) -> "Transform":
        """From a matrix for which 0, 0 is the centre of the first pixel, as in OpenCV."""
        return cls.shift(-0.5, -0.5).then(cls(matrix)).then(cls.shift(0.5, 0.5))

    def then(self, other: "Transform") -> "Transform":
        # Not by `@`, whose last bits differ from one machine to another.
        with np.errstate(all="ignore"):
            return Transform((other.matrix[:, :, None] * self.matrix).sum(axis=1))

    def apply(self, points: NDArray[np.generic]) -> Doubles:
        """Map (N, 2) points. Those beyond a horizon, where the third part is not above 0, are NaN.

        One coordinate that is not finite spoils only what depends on it.
        """
        columns = np.column_stack([points.astype(np.float64), np.ones(len(points))])
        with np.errstate(all="ignore"):
            mapped = np.where(self.matrix != 0, columns[:, None] * self.matrix, 0).sum(axis=2)
            return np.where(mapped[:, 2:] > 0, mapped[:, :2] / mapped[:, 2:], np.nan)


def inverted(matrices: Doubles) -> Doubles:
    """Of (B, 3, 3). One that is singular, to within rounding, gives values that are not finite.

    It uses no LAPACK, whose last bits differ from one machine to another.
    """
    with np.errstate(all="ignore"):
        powers = np.frexp(abs(matrices).max(axis=2, keepdims=True))[1]
        scaled = np.ldexp(matrices, -powers)  # exactly, and so that no product overflows
        below, above = scaled[:, _NEXT], scaled[:, _LAST]
        plus, minus = below[..., _NEXT] * above[..., _LAST], below[..., _LAST] * above[..., _NEXT]
        cofactors = plus - minus
        terms = scaled[:, 0] * cofactors[:, 0]
        determinant = terms[:, 0] + terms[:, 1] + terms[:, 2]
        magnitude = (abs(scaled[:, 0]) * (abs(plus[:, 0]) + abs(minus[:, 0]))).sum(axis=1)
        determinant[abs(determinant) <= _ROUNDING * magnitude] = np.nan
        return np.asarray(np.ldexp(cofactors / determinant[:, None, None], -powers).swapaxes(1, 2))
