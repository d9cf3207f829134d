"""What a classifier finds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Classes:
    """What a picture shows, the likeliest first. `len()` gives how many classes there are here.

    Attributes:
        scores: float32 (K,), from 0 to 1, or a regression's own numbers.
        classes: int32 (K,), the model's number for each.
        labels: the name of each.
    """

    scores: NDArray[np.float32]
    classes: NDArray[np.int32]
    labels: list[str]

    def __len__(self) -> int:
        return len(self.labels)
