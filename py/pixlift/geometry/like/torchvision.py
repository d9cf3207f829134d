"""torchvision's `v2.functional.resize` of a tensor, antialiased, on a CPU."""

from functools import partial

import numpy as np

from pixlift.geometry.like import pillow, tensorflow
from pixlift.geometry.plans import UNCHANGED, Library, Plan, Request, Rule

# It rounds down the very float32 positions that TensorFlow does.
_NEAREST = {
    "nearest": tensorflow.NEAREST["asymmetric"],
    "nearest_exact": tensorflow.NEAREST["half_pixel"],
}
_FLOAT_FILTERS = {
    name: Rule(f"torchvision float {name}", partial(pillow.windows, name, np.float32))
    for name in ("bilinear", "bicubic", "lanczos")
}


def _plan(request: Request, *, as_floats: bool = False) -> Plan:
    old, new, method = request.old, request.new, request.method
    if method in _NEAREST:
        return Plan("nearest", _NEAREST[method], _NEAREST[method])
    as_floats = as_floats or request.dtype != np.uint8
    rule = (_FLOAT_FILTERS if as_floats else pillow.FILTERS)[method]
    down, across = (UNCHANGED if a == b else rule for a, b in zip(old, new, strict=True))
    return Plan("unrounded sums" if as_floats else "torchvision passes", down, across)


TORCHVISION = Library((*_NEAREST, *_FLOAT_FILTERS), _plan)
# For a pipeline that makes floats of its bytes before it resizes.
ON_FLOATS = Library(TORCHVISION.methods, partial(_plan, as_floats=True), gives_floats=True)
