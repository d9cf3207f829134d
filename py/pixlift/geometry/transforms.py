"""The 3×3 matrix, as the one way to go from one picture's coordinates to another's.

Points are x and then y, in pixels, and 0, 0 is the corner of the first pixel.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Transform:
    matrix: Doubles  # times the column (x, y, 1)

    @classmethod
    def shift(cls, x: float, y: float) -> "Transform":
        return cls(np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64))

    @classmethod
    def scale(cls, x: float, y: float) -> "Transform":
        return cls(np.diag(np.array([x, y, 1], np.float64)))

    def then(self, other: "Transform") -> "Transform":
        return Transform(other.matrix @ self.matrix)

    def apply(self, points: NDArray[np.generic]) -> Doubles:
        """Map (N, 2) points. One coordinate that is not finite spoils only what depends on it."""
        columns = np.column_stack([points.astype(np.float64), np.ones(len(points))])
        with np.errstate(all="ignore"):
            mapped = np.where(self.matrix != 0, columns[:, None] * self.matrix, 0).sum(axis=2)
            return np.asarray(mapped[:, :2] / mapped[:, 2:])
