from typing import Any

import numpy as np

from pixlift.backends.numpy import resample


def kernel(backend: object, *, image: Any, **options: Any) -> resample.Array:
    images = np.asarray(image).reshape(-1, *image.shape[-3:])
    return np.stack([resample.kernel(backend, image=one, **options) for one in images])
