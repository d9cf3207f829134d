"""Run these with pytest. They need no browser, and are left out of the site."""

import asyncio
from pathlib import Path

import numpy as np

import pixlift

app = asyncio.run(pixlift.testing.load(Path(__file__).with_name("app.py")))


def test_each_crop_shows_its_box() -> None:
    # Red is x and green is y, so a pixel's colour tells where it came from.
    y, x = np.mgrid[:256, :256]
    picture = pixlift.Frame(np.dstack([x, y, 0 * x]))
    canvas = pixlift.testing.Canvas()

    assert "(3, 160, 160, 3)" in app.crop(picture, canvas)

    assert canvas.pixels is not None
    for crop, (y1, x1, y2, x2) in zip(np.hsplit(canvas.pixels, 3), app.BOXES, strict=True):
        red, green = np.meshgrid(np.linspace(x1, x2, 160), np.linspace(y1, y2, 160))
        np.testing.assert_allclose(crop, 255 * np.dstack([red, green, 0 * red]), atol=0.51)
