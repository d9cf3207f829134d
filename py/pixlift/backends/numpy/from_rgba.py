from typing import Any

import numpy as np
from numpy.typing import NDArray


def kernel(
    backend: object, *, rgba: NDArray[np.uint8], out: NDArray[Any], **_: object
) -> NDArray[Any]:
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(out.shape[-1]):
        out[..., channel] = rgba[..., channel]
    return out
