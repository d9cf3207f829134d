"""This runs in a Web Worker. main.js can call any function that it defines."""

import numpy as np

import pixlift

# y1, x1, y2, x2, from 0 to 1
BOXES = [[0.1, 0.05, 0.7, 0.4], [0.2, 0.35, 0.8, 0.7], [0.3, 0.6, 0.9, 0.95]]


async def read(file: object) -> object:
    return pixlift.to_pixels(await pixlift.read_image(file, color_profile=True))


def crop(picture: pixlift.Frame, canvas: object) -> str:
    # Given the Frame itself, an op reads only the rows that it needs.
    crops = pixlift.crop_and_resize(picture, BOXES, crop_size=(160, 160))
    pixlift.draw(np.concatenate(list(crops), axis=1), canvas, max_value=255)
    return f"Python cropped {crops.shape} on {pixlift.get_backend()}"
