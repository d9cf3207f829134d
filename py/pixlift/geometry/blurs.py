"""The box that a Gaussian blur takes three times each way."""

import math
from typing import NamedTuple

import numpy as np

BITS = 24  # of its weights, after the point


class Box(NamedTuple):
    radius: int  # the pixels up to this far away weigh `inner`, and the next one each way `outer`
    inner: int
    outer: int

    @classmethod
    def of_gaussian(cls, sigma: float) -> "Box":
        """As Pillow works it out, in float32."""
        variance = np.float32(sigma) * np.float32(sigma) / 3
        length = np.float32(math.sqrt(12 * float(variance) + 1))
        whole = np.float32(math.floor((float(length) - 1) / 2))
        fraction = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance)
        reach = whole + fraction / (6 * (variance - (whole + 1) * (whole + 1)))
        radius, inner = int(reach), int(np.float32(1 << BITS) / (reach * 2 + 1))
        return cls(radius, inner, ((1 << BITS) - (2 * radius + 1) * inner) // 2)
