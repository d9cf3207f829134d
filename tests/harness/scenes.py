"""Pictures for small models to look at, and a crowd of boxes. Neither needs a file."""

import numpy as np

from tests.harness.samples import noise


def scene(height, width):
    """RGB with patches of every size, so that a model sees no two places alike at any scale."""
    total = np.zeros((height, width, 3), np.int64)
    for seed, (patches, share) in enumerate([(3, 2), (8, 3), (23, 2), (max(height, width), 1)]):
        rows, columns = (np.arange(side) * patches // side for side in (height, width))
        colours = noise((rows[-1] + 1, columns[-1] + 1, 3), seed=seed + height)
        total += share * colours[rows][:, columns].astype(np.int64)
    return (total // 4 - 128).clip(0, 255).astype(np.uint8)


def crowd(class_count, extra_count):
    """A detector's raw output for 96 by 128 pixels, with far more overlapping boxes than are kept."""
    output = noise((1, 4 + class_count + extra_count, 2000), "float32") / 255
    output[0, :4] *= np.float32([[128], [96], [9], [9]])
    output[0, 2:4] += 12
    output[0, 4 + class_count :] *= 3
    return output
