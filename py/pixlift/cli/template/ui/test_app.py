"""Run these with pytest. They need no browser, and are left out of the site."""

import asyncio
from pathlib import Path

import numpy as np

import pixlift

app = asyncio.run(pixlift.testing.load(Path(__file__).with_name("app.py")))


def test_an_edge_is_blurred_and_the_rest_is_kept() -> None:
    # The left half is black, and the right half is white.
    picture = np.zeros((40, 100, 3), np.uint8)
    picture[:, 50:] = 255

    result = np.asarray(app.blur(pixlift.Frame(picture), strength=5))

    assert (result[:, :30] == 0).all()
    assert (abs(result[:, 50] - 127.5) < 20).all()
    assert (result[:, 70:] == 255).all()
