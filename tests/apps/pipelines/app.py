"""What tests/apps/test_pipelines.py calls."""

import warnings

import numpy as np
from pyodide_js import _module

import pixlift

warnings.simplefilter("error")
model = await pixlift.pipeline("colours")


async def labels(*images):
    return [(await model(image)).labels[0] for image in images]


async def each(images):
    return [found.labels[0] async for found in model.each(images)]


async def results(image):
    detector, matting = [await pixlift.pipeline(name) for name in ("detr", "matting")]
    return [await one(image) for one in (model, detector, matting)]


async def many(count):
    """The heap's size after each answer."""
    images = (np.full((720, 1280, 3), number % 256, np.uint8) for number in range(count))
    return [_module.HEAP8.length async for _ in model.each(images)]


async def close():
    await model.close()
