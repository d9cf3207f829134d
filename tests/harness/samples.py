"""Inputs for the tests and for the oracles, and the one way in which results are compared."""

import hashlib
import json
from functools import cache
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parent.parent / "fixtures"


def noise(shape, dtype="uint8", seed=0):
    """Values with no pattern, from integer arithmetic, so that they are the same everywhere.

    Integers cover their dtype's whole range, and floats are fractions in 0..255.
    """
    bits = np.arange(np.prod(shape, dtype=int), dtype=np.uint64) + np.uint64(seed * 1_000_003 + 1)
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        bits *= np.uint64(multiplier)
        bits ^= bits >> np.uint64(32)
    if np.dtype(dtype).kind == "f":
        return ((bits >> np.uint64(11)) * (255 / 2**53)).astype(dtype).reshape(shape)
    return bits.astype(dtype).reshape(shape)


def blobs(size, grain, level, seed=0):
    """A mask of where noise, averaged over squares of side `grain`, is above `level`."""
    values = noise((size[0] + grain - 1, size[1] + grain - 1), seed=seed)
    squares = np.lib.stride_tricks.sliding_window_view(values, (grain, grain))
    return squares.sum(axis=(2, 3)) > level * grain**2


def digest(array):
    """Stands in a fixture for a result that is too large to store."""
    label = f"{array.dtype}{array.shape}".encode()
    return np.frombuffer(hashlib.sha256(label + array.tobytes()).digest(), np.uint8)


def subsample(array, axes=(0, 1)):
    """Stands in for a large result that is compared within a tolerance. It has the edges."""
    for axis in axes:
        array = array.take(np.arange(7) * (array.shape[axis] - 1) // 6, axis)
    return array


def with_alpha(rgb):
    return np.pad(rgb, ((0, 0), (0, 0), (0, 1)), constant_values=255)


def over_white(rgba):
    """The RGB of bytes as they look. No sum ends in a half, as 255 is odd."""
    alpha = rgba[..., 3:] / 255
    return np.rint(rgba[..., :3] * alpha + 255 * (1 - alpha)).astype(np.uint8)


def raw_source(rgba):
    """The kind of source that the desktop has too."""
    return {"data": rgba.tobytes(), "height": rgba.shape[0], "width": rgba.shape[1]}


@cache
def fixture(name):
    """The cases and the arrays that tests/oracle/make_fixtures.py stored under a name."""
    with np.load(FIXTURES / f"{name}.npz") as stored:
        arrays = dict(stored)
    return json.loads(arrays.pop("cases").tobytes()), arrays


def stored_cases(name):
    """Each case of a fixture, with its array."""
    cases, arrays = fixture(name)
    return [(case, arrays[str(number)]) for number, case in enumerate(cases)]


def assert_same(actual, expected):
    """The same dtype, shape and bits, except that any NaN equals any other."""
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    wrong = actual != expected
    if actual.dtype.kind == "f":
        wrong |= np.signbit(actual) != np.signbit(expected)
        wrong &= ~(np.isnan(actual) & np.isnan(expected))
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} differ; at {first} {actual[first]} != {expected[first]}"
        )


def detections(count, seed):
    """Boxes, scores and classes. A coarse grid gives ties, flipped and empty boxes, and overlaps
    that equal a threshold; some seeds have fractions instead."""
    boxes = (
        noise((count, 4), "float32", seed) if seed % 4 == 1 else noise((count, 4), seed=seed) % 9
    )
    scores = noise((count,), seed=seed + 1) % 21 / 20
    return boxes.astype("f4"), scores.astype("f4"), noise((count,), seed=seed + 2) % 3


def on_numpy(op, *arguments, **keywords):
    """What the NumPy backend gives, which other tests hold to the real libraries."""
    import pixlift  # here, as the oracles use this module and must do without it

    backend = pixlift.get_backend()
    pixlift.set_backend("numpy")
    try:
        return op(*arguments, **keywords)
    finally:
        pixlift.set_backend(backend)
