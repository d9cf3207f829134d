"""Frames that say which they are, so that a test needs no decoder to know what it should see."""

import numpy as np

CELL = 16


def numbered(number, rgb, width=64):
    """Two rows of black or white cells for the bits of `number`, above a band of colour."""
    picture = np.full((3 * CELL, width, 3), rgb, float)
    bits = (number >> np.arange(8) & 1).reshape(2, 4)
    picture[: 2 * CELL, : 4 * CELL] = 30 + 190 * bits.repeat(CELL, 0).repeat(CELL, 1)[..., None]
    return picture


def number_of(frame):
    cells = np.asarray(frame)[CELL // 2 : 2 * CELL : CELL, CELL // 2 : 4 * CELL : CELL, 1]
    return int((cells.ravel() > 128) @ (1 << np.arange(8)))


def colour_of(frame):
    return np.asarray(frame)[-10:-2, 8:-8].mean((0, 1))
