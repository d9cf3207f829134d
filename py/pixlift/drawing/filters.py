"""Blurring and scaling along one axis, as tables of weights for a shader.

A table has a row for each output: its first input, and then the weight of each input from there on.
"""

import math
from functools import lru_cache

import numpy as np

from pixlift.core import Array, Floats
from pixlift.geometry.blurs import BITS, Box
from pixlift.geometry.like.pillow import FILTERS
from pixlift.geometry.plans import Axis

_PLACES_IN_A_SIGMA = 2.5


@lru_cache(maxsize=64)
def blur_tables(length: int, sigma: float) -> tuple[list[Floats], list[Floats]]:
    """Those that blur, and those that then restore the length, after the other axis is blurred.

    A small blur is the CPU's three passes. A large one costs no more, as it gives their result only
    at places that lie less than half of sigma apart, and cubics fill in between those.
    """
    box, step = Box.of_gaussian(sigma), int(sigma / _PLACES_IN_A_SIGMA)
    if step < 2:
        return [_blurred_at(np.arange(length), length, box, 1)] * 3, []
    count = max(math.ceil((length - 1) / step) + 1, min(length, 8))
    places = np.rint(np.linspace(0, length - 1, count)).astype(np.int32)
    return [_blurred_at(places, length, box, 3)], [_between(places, length)]


@lru_cache(maxsize=8)
def scale_table(start: int, stop: int, new: int) -> Floats:
    """Pillow's bilinear resize of the inputs from `start` to `stop`."""
    windows = FILTERS["bilinear"].along(Axis(stop - start, new, range(new)))
    return _table(windows.first + start, windows.weights)


def _table(first: Array, weights: Array) -> Floats:
    return np.concatenate([first[:, None], weights], axis=1, dtype=np.float32)


def _blurred_at(places: Array, length: int, box: Box, passes: int) -> Floats:
    """Each pass spreads the weights, and gives what falls beyond an end to the pixel there."""
    reach = box.radius + 1
    taps = min(2 * passes * reach + 1, length)
    first = (places - passes * reach).clip(0, length - taps)
    # The rows that are far from both ends are all alike.
    centres, rows = np.unique(places - first, return_inverse=True)
    weights = (np.arange(taps) == centres[:, None]).astype(np.float64)
    for _ in range(passes):
        padded = np.zeros((len(centres), taps + 4 * reach))
        padded[:, 2 * reach : -2 * reach] = weights
        totals, wide = padded.cumsum(axis=1), 2 * reach
        spread = (totals[:, wide - 1 : -1] - totals[:, :-wide]) * box.inner
        spread += (padded[:, :-wide] + padded[:, wide:]) * box.outer
        weights = spread[:, reach:-reach] / (1 << BITS)
        weights[:, 0] += spread[:, :reach].sum(axis=1) / (1 << BITS)
        weights[:, -1] += spread[:, -reach:].sum(axis=1) / (1 << BITS)
    return _table(first, weights[rows])


def _between(places: Array, length: int) -> Floats:
    """Lagrange's cubic through the four nearest places."""
    outputs = np.arange(length)
    if len(places) == length:
        return _table(outputs, np.ones((length, 1)))
    first = (places.searchsorted(outputs) - 2).clip(0, len(places) - 4)
    near = places[first[:, None] + np.arange(4)].astype(np.float64)
    weights = np.ones((length, 4))
    for turn in (1, 2, 3):
        other = np.roll(near, turn, axis=1)
        weights *= (outputs[:, None] - other) / (near - other)
    return _table(first, weights)
