"""TensorFlow's `tf.image.resize` without antialiasing, in its own float32 steps."""

from functools import partial

import numpy as np

from pixlift.core import Floats
from pixlift.geometry.plans import Axis, Library, Pairs, Plan, Request, Rule

SAMPLINGS = ("half_pixel", "align_corners", "asymmetric")


def _positions(sampling: str, axis: Axis) -> Floats:
    ends = int(sampling == "align_corners" and axis.new > 1)
    index = axis.indices().astype(np.float32) + np.float32(0.5 * (sampling == "half_pixel"))
    return index * (np.float32(axis.old - ends) / np.float32(axis.new - ends))


def _nearest(sampling: str, axis: Axis) -> Pairs:
    position = _positions(sampling, axis).astype(np.float64)
    return Pairs.on(axis.clamped(position + 0.5 * (sampling == "align_corners")))


def _pairs(sampling: str, axis: Axis) -> Pairs:
    position = _positions(sampling, axis) - np.float32(0.5 * (sampling == "half_pixel"))
    below = np.floor(position)
    return Pairs(axis.clamped(below), axis.clamped(np.ceil(position)), position - below)


NEAREST = {name: Rule(f"tensorflow nearest {name}", partial(_nearest, name)) for name in SAMPLINGS}
_PAIRS = {name: Rule(f"tensorflow pairs {name}", partial(_pairs, name)) for name in SAMPLINGS}


def _plan(request: Request) -> Plan:
    if request.method == "nearest":
        return Plan("nearest", NEAREST[request.sampling], NEAREST[request.sampling])
    return Plan("tensorflow bilinear", _PAIRS[request.sampling], _PAIRS[request.sampling])


TENSORFLOW = Library(("nearest", "bilinear"), _plan, gives_floats=True, samplings=SAMPLINGS)
