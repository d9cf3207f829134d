"""Pillow's GaussianBlur, of whole images and of boxes."""

import itertools

import numpy as np
from PIL import Image, ImageFilter

from tests.harness.samples import digest, noise

SHAPES = ((1, 1), (1, 40, 3), (33, 1, 4), (2, 3, 2), (23, 35), (37, 50, 3), (18, 17, 4))
SIGMAS = (0, 0.01, 0.3, 0.8164, 1, 1.4142135, 2, 2.5, 4.9, 12, 33.3, 150, 1000, 70000.5)
BOXES = (
    [[5, 3, 30, 20]],
    [[2.5, 3.5, 20.4, 19.6], [15, 10, 45, 33], [7, 7, 7, 30]],
    [[-9, -9, 12, 14], [40, 25, 99, 99], [60, 0, 70, 9], [-9, -9, -1, -1]],
)


def cases():
    for shape, sigma in itertools.product(SHAPES, SIGMAS):
        result = Image.fromarray(noise(shape)).filter(ImageFilter.GaussianBlur(sigma))
        yield {"shape": shape, "sigma": sigma, "boxes": None}, digest(np.asarray(result))
    for shape, boxes in itertools.product(((37, 50, 3), (37, 50)), BOXES):
        image = Image.fromarray(noise(shape))
        result = image.copy()
        for box in np.clip(boxes, 0, 2 * image.size).tolist():
            if all((part := image.crop(box)).size):
                result.paste(part.filter(ImageFilter.GaussianBlur(3)), [*map(round, box[:2])])
        yield {"shape": shape, "sigma": 3, "boxes": boxes}, digest(np.asarray(result))
