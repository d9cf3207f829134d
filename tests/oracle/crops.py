"""tf.image.crop_and_resize."""

import itertools

import numpy as np
import tensorflow as tf

from tests.harness.samples import noise

DTYPES = [
    "uint8",
    "float32",
    "uint8",
    "float32",
    "uint16",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float64",
]


def cases():
    random = np.random.default_rng(2)
    grid = itertools.product(DTYPES, ("bilinear", "nearest"), (1, 2, 3, 4, 5, 9))
    for seed, (dtype, method, channels) in enumerate(grid):
        if dtype not in ("uint8", "float32") and channels not in (1, 3):
            continue
        shape = [int(random.integers(1, 4)), *random.integers(1, 24, 2).tolist(), channels]
        # Overhanging, flipped and empty boxes, and one whose samples fall on halves. None ends
        # exactly on the far edge, where pixlift departs from TensorFlow.
        boxes = [*random.uniform(-0.2, 1.2, (3, 4)).tolist(), [0.3, 0.6] * 2, [0, 0, 0.5, 0.25]]
        case = {
            "image": [shape, dtype, seed],
            "boxes": np.float32(boxes).tolist(),
            "box_indices": random.integers(0, shape[0], len(boxes)).tolist(),
            "crop_size": random.integers(1, 8, 2).tolist(),
            "method": method,
            "extrapolation_value": float(random.choice([0, -1.5, 300])),
        }
        yield case, tf.image.crop_and_resize(**case | {"image": noise(*case["image"])}).numpy()
