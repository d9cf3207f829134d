from typing import Any

import numpy as np
from numpy.typing import NDArray


def kernel(
    backend: object,
    *,
    image: NDArray[np.uint8],
    tables: NDArray[Any],
    out: NDArray[Any],
    **_: object,
) -> NDArray[Any]:
    for channel, table in enumerate(tables):
        out[..., channel] = table[image[..., channel]]
    return out
