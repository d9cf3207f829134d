"""tf.image.crop_and_resize at the size of photos, where float32 positions have few bits to spare."""

import itertools

import numpy as np
import tensorflow as tf

from tests.harness.samples import digest, noise, subsample

SIZES = [((1080, 1920), (224, 224)), ((480, 640), (112, 112)), ((1333, 750), (112, 224))]


def cases():
    random = np.random.default_rng(3)
    for seed, ((shape, size), dtype) in enumerate(itertools.product(SIZES, ("uint8", "float32"))):
        image = [[*shape, 3], dtype, seed]
        for method in ("bilinear", "nearest"):
            # Nearly the whole image, an overhanging and flipped box, and one that is enlarged.
            # None ends exactly on the far edge, where pixlift departs from TensorFlow.
            boxes = [[0, 0, 0.999, 0.999], [1.1, 0.7, 0.4, -0.1], [0.93, 0.95, 0.97, 0.98]]
            arguments = {
                "boxes": np.float32([*boxes, random.uniform(0, 1, 4)]).tolist(),
                "box_indices": [0] * 4,
                "crop_size": size,
                "method": method,
                "extrapolation_value": -1.5,
            }
            crops = tf.image.crop_and_resize(noise(*image)[None], **arguments).numpy()
            case = {"image": image, "arguments": arguments, "digest": digest(crops).tolist()}
            yield case, subsample(crops, axes=(1, 2))
