"""The eight ways in which a stored picture can lie."""

from collections.abc import Sequence
from typing import NamedTuple

from pixlift.core.values import Array


class Orientation(NamedTuple):
    """What makes a stored picture upright, in this order."""

    transpose: bool = False
    flip_down: bool = False
    flip_across: bool = False

    @classmethod
    def of_exif(cls, orientation: int) -> "Orientation":
        return cls(*(orientation in of for of in ((5, 6, 7, 8), (3, 4, 7, 8), (2, 3, 6, 7))))

    @classmethod
    def of_frame(cls, degrees: int, flip: bool) -> "Orientation":
        """A clockwise rotation, and then a mirror."""
        return cls(degrees in (90, 270), degrees in (180, 270), (degrees in (90, 180)) != flip)

    @classmethod
    def of_matrix(cls, matrix: Sequence[float]) -> "Orientation":
        """The nearest to a video's display matrix, which takes x, y to ax + cy, bx + dy."""
        a, b, _, c, d = matrix[:5]
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    def size(self, height: int, width: int) -> tuple[int, int]:
        return (width, height) if self.transpose else (height, width)

    def _flipped(self, array: Array) -> Array:
        return array[:: -1 if self.flip_down else 1, :: -1 if self.flip_across else 1]

    def upright(self, stored: Array) -> Array:
        """A view."""
        return self._flipped(stored.swapaxes(0, 1) if self.transpose else stored)

    def stored(self, upright: Array) -> Array:
        """The view that, when it is filled with the stored picture, makes `upright` so."""
        flipped = self._flipped(upright)
        return flipped.swapaxes(0, 1) if self.transpose else flipped
