"""Pages that the stand-in text detector and recogniser of tests/oracle/stand_ins.py can read."""

import numpy as np
from PIL import Image, ImageDraw

# How the stand-in recogniser's characters look.
INKS = {"<": "red", "b": "lime", "é": "blue", " ": "black"}
CELL, THICKNESS = 24, 20


def rectangle(centre, degrees, left, right, half_height):
    """The corners of a turned rectangle, whose ends are measured from `centre`."""
    corners = np.array([left, right, right, left]) + 1j * half_height * np.array([-1, -1, 1, 1])
    turned = corners * np.exp(1j * np.radians(degrees))
    return np.c_[turned.real, turned.imag] + centre


def half_length(text):
    return CELL * (2 * len(text) + 1) / 2


def printed(lines):
    """A white page with a grey bar for each line, and a coloured cell in it for each character.

    A line is its text, the centre of its bar, and its tilt in degrees clockwise.
    """
    page = Image.new("RGB", (960, 640), "white")
    pen = ImageDraw.Draw(page)
    for text, centre, degrees in lines:
        start = -half_length(text)
        cells = [(start + CELL * (2 * i + 1), CELL, INKS[c]) for i, c in enumerate(text)]
        for left, length, ink in [(start, -2 * start, "grey"), *cells]:
            corners = rectangle(centre, degrees, left, left + length, THICKNESS / 2)
            pen.polygon(corners.ravel().tolist(), ink)
    return page
