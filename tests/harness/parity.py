"""Random images in every layout, on which the wasm kernels are to equal NumPy's."""

from contextlib import ExitStack

import numpy as np
import pytest

from tests.harness.kernels import using_kernel
from tests.harness.samples import assert_same, noise, on_numpy

# Arithmetic is the same in a page and in a worker, so these are one of each engine.
ENGINES = pytest.mark.environments("desktop", "chromium-page", "firefox-worker", "webkit-worker")
ONE_BROWSER = pytest.mark.environments("desktop", "chromium-page")
WASM_PLACES = pytest.mark.environments(
    "chromium-page", "firefox-worker", "webkit-worker", "chromium-high-heap"
)
SIDES = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 49, 65)
_IN_WASM = ("_Warp", "_Stretch", "_Blend", "_Blur", "_FindRegions", "_Prepare")


def any_size(chance):
    return chance.choice(SIDES[:12]), chance.choice(SIDES)


def laid_out(chance, array):
    """The same values, which may lie flipped, transposed, apart or unaligned in memory."""
    way = chance.choice(["plain", "plain", "padded", "unaligned", "any", "any"])
    if way == "plain":
        return array
    if way == "padded":  # as RGB lies in RGBA
        view = np.ones((*array.shape[:-1], array.shape[-1] + 1), array.dtype)[..., :-1]
    elif way == "unaligned":
        view = np.ones(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    else:
        axes = chance.sample(range(array.ndim), array.ndim)
        steps = [chance.choice([1, 1, -1, 2]) for _ in axes]
        stored = np.ones([array.shape[a] * abs(steps[a]) for a in axes], array.dtype)
        view = stored.transpose(np.argsort(axes))[tuple(np.s_[::step] for step in steps)]
    view[...] = array
    return view


def any_array(chance, shape, dtype="uint8", *, finite=False):
    """Noise, which may be broadcast along an axis, or have a few values that are not finite."""
    stored = list(shape)
    if chance.random() < 0.15:
        stored[chance.randrange(len(shape))] = 1
    array = noise(stored, dtype, chance.randrange(999))
    if array.dtype.kind == "f" and not finite and chance.random() < 0.4:
        for value in (np.nan, np.inf, -np.inf, -0.0):
            array.flat[chance.randrange(array.size)] = value
    return np.broadcast_to(laid_out(chance, array), shape)


def any_matrix(chance, old, new):
    """It puts the middle of an image near the middle of the result, or else is a whole shift."""
    if chance.random() < 0.2:
        x, y = (chance.randrange(-6, 7) / 2 for _ in "xy")
        return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
    matrix = np.eye(3)
    matrix[:2, :2] = np.reshape([chance.uniform(-2, 2) for _ in range(4)], (2, 2))
    matrix[:2, 2] = np.divide(new[::-1], 2) - matrix[:2, :2] @ old[::-1] / 2
    matrix[2, :2] = [chance.uniform(-1, 1) for _ in "xy"]
    matrix[2, :2] *= chance.choice([0, 0, 0.005, 0.1])
    return matrix


def assert_as_on_numpy(function, *arguments, **keywords):
    """`function` gives an array or a list of them, and wasm may not leave the work to NumPy."""
    with ExitStack() as stack:
        for op in _IN_WASM:
            stack.enter_context(using_kernel(op, "numpy", lambda *_, **__: NotImplemented))
        found = function(*arguments, **keywords)
    expected = on_numpy(function, *arguments, **keywords)
    pairs = zip(found, expected, strict=True) if type(found) is list else [(found, expected)]
    for pair in pairs:
        assert_same(*pair)
