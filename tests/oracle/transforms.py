"""The matrices that scikit-image and OpenCV fit to pairs of points."""

import cv2
import numpy as np
from skimage import transform

from tests.harness.samples import noise

CLASSES = {
    "similarity": (transform.SimilarityTransform, 2),
    "affine": (transform.AffineTransform, 3),
    "perspective": (transform.ProjectiveTransform, 4),
}
LINEAR = ([[0.8, -0.5], [0.6, 0.9]], [[-1.3, 0.2], [0.1, 0.7]])  # the second mirrors


def pairs(count, linear, seed):
    source, error = noise((2, count, 2), "float64", seed)
    return np.float32(3 * source + 500), np.float32(source @ linear + error / 30 - 40)


def described(kind, source, target):
    return {"kind": kind, "source": source.tolist(), "target": target.tolist()}


def cases():
    for seed, linear in enumerate(LINEAR):
        for kind, (fitted, least) in CLASSES.items():
            for count in (least, 5, 12):
                source, target = pairs(count, linear, seed)
                matrix = fitted.from_estimate(np.float64(source), np.float64(target)).params
                yield described(kind, source, target), matrix
    page = np.float32([[0, 0], [700, 0], [700, 990], [0, 990]])
    for seed in range(3):
        photo = np.rint(page + noise((4, 2), "float32", seed))
        yield described("perspective", photo, page), cv2.getPerspectiveTransform(photo, page)
