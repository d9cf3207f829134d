"""OpenCV's `cv2.resize`, step for step."""

import numpy as np

from pixlift.geometry.plans import Axis, Library, Pairs, Plan, Request, Rule, Windows


def _step(axis: Axis) -> float:
    return 1 / (axis.new / axis.old)


def _nearest(axis: Axis) -> Pairs:
    return Pairs.on(axis.clamped(axis.indices() * _step(axis)))


def _pairs_down(axis: Axis) -> Pairs:
    """Down the image OpenCV keeps t beyond the edges, which changes its rounding."""
    position = ((axis.indices() + 0.5) * _step(axis) - 0.5).astype(np.float32)
    below = np.floor(position)
    return Pairs(axis.clamped(below), axis.clamped(below + 1), position - below)


def _pairs(axis: Axis) -> Pairs:
    pairs = _pairs_down(axis)
    pairs.t[pairs.low == pairs.high] = 0
    return pairs


def _float_pairs(axis: Axis) -> Windows:
    """For float32, OpenCV's own builds call on Intel's IPP, whose positions are float64."""
    position = np.clip((axis.indices() + 0.5) * _step(axis) - 0.5, 0, axis.old - 1)
    low = position.astype(np.int32)
    length = np.minimum(low + 2, axis.old) - low
    return Windows(low, length, np.stack([1 - (position - low), position - low], axis=1))


def _growing_area(axis: Axis) -> Pairs:
    """INTER_AREA when either axis grows: only outputs that straddle two inputs are blended."""
    index = axis.indices()
    below = np.floor(index * _step(axis))
    overhang = np.maximum((index + 1 - (below + 1) * (axis.new / axis.old)).astype(np.float32), 0)
    return Pairs(axis.clamped(below), axis.clamped(below + 1), overhang - np.floor(overhang))


def _area(axis: Axis) -> Windows:
    """The share of each input that an output covers. Edges are in units of 1 / new, so exact."""
    old, new, _ = axis
    start = axis.indices().astype(np.int64)[:, None] * old
    first, stop = start // new, -(-(start + old) // new)
    edges = (first + np.arange((stop - first).max() + 1)) * new
    covered = np.diff(np.clip(edges, start, start + old), axis=1)
    return Windows(
        first[:, 0].astype(np.int32),
        (stop - first)[:, 0].astype(np.int32),
        covered.astype(np.float64) / old,
    )


def _cubic(axis: Axis) -> Windows:
    """Four taps of Keys' kernel with a = -0.75. One beyond an edge adds its weight to the edge."""
    position = (axis.indices()[:, None] + 0.5) * _step(axis) - 0.5
    taps = np.floor(position) + np.arange(-1, 3)
    x, inputs = abs(taps - position), axis.clamped(taps)
    shares = np.where(x < 1, (1.25 * x - 2.25) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.75)
    places, weights = inputs - inputs[:, :1], np.zeros_like(shares)
    np.add.at(weights, (np.arange(len(places))[:, None], places), shares)
    return Windows(inputs[:, 0], places[:, -1] + 1, weights[:, : places.max() + 1])


_NEAREST = Rule("opencv nearest", _nearest)
_PAIRS_DOWN = Rule("opencv pairs down", _pairs_down)
_PAIRS = Rule("opencv pairs", _pairs)
_FLOAT_PAIRS = Rule("opencv float pairs", _float_pairs)
_GROWING_AREA = Rule("opencv growing area", _growing_area)
_AREA = Rule("opencv area", _area)
_CUBIC = Rule("opencv cubic", _cubic)
# INTER_CUBIC for floats, which is also what PyTorch's `interpolate` does with no antialiasing.
FLOAT_CUBIC = Plan("float sums", _CUBIC, _CUBIC)


def _plan(request: Request) -> Plan:
    old, new, method = request.old, request.new, request.method
    if method == "nearest":
        return Plan("nearest", _NEAREST, _NEAREST)
    if old == (2 * new[0], 2 * new[1]):
        # Both methods are then the mean of four, but how halves round depends on the channels.
        method = "bilinear" if request.channels in (1, 3, 4) else "area"
    if method == "bilinear" and request.dtype == np.uint8:
        return Plan("opencv bilinear", _PAIRS_DOWN, _PAIRS)
    shrinks = new[0] <= old[0] and new[1] <= old[1]
    rule = _FLOAT_PAIRS if method == "bilinear" else _AREA if shrinks else _GROWING_AREA
    return Plan("float sums", rule, rule)


OPENCV = Library(("nearest", "bilinear", "area"), _plan)
