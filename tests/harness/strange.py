"""Values that a careless caller might pass, each beside the plain Python value that it means."""

from typing import Any, NamedTuple

import numpy as np

from tests.harness import inside
from tests.harness.js_tools import evaluate
from tests.harness.samples import noise, raw_source

NAN, INF = float("nan"), float("inf")
# What a value means if it is too large, endless or foreign for any argument to take.
NOTHING = object()


class Strange(NamedTuple):
    label: str
    value: Any
    meaning: Any


def _plain():
    numbers = [None, True, 0, 1, 2, -1, 2**31, 2**64, -(10**400), 0.5, 3.0, 1e300, NAN, INF, -INF]
    words = ["", "nearest", "opencv", "float32", "x" * 1000, b"", b"bytes"]
    objects = [1j, object(), len, str, ..., {1, 2}, iter([1, 2])]
    lists = [[], [[]], [None], ["a", "b"], [[1, 2], [3]], [1, 2], [0, 0], range(2), [1, 2, 3]]
    sizes = [(3, 3), (2.0, 2.0), (True, 2), (10**9, 10**9), (1, 2**40), (10**400, 1)]
    boxes = [[0, 0, 1, 1], [[0, 0, 1e30, 1]], [[NAN] * 4], [[1, 1, 0, 0]], [[0, 0, 1, 1]] * 2]
    mappings = [{}, {1: 2}, {"data": None}, {"data": b"1234", "width": 10**400, "height": 1}]
    odd = [np.array(3), np.array(["a"]), np.array([None]), np.zeros((1,) * 7)]
    odd += [np.zeros((2, 2, 3), complex), np.zeros((2, 4), "M8[s]"), np.ones((2, 2, 3), bool)]
    empty = [np.zeros(0), np.zeros((0, 4)), noise((3, 0, 3)), noise((0, 2, 2, 3))]
    images = [*map(noise, [(1, 1), (3, 4, 1), (3, 4, 2), (2, 3, 4, 3)]), noise((4, 4, 3), "f8")]
    images += [np.full((2, 4), NAN, "f4"), np.full((3, 3, 3), INF, "f4")]
    groups = (numbers, words, objects, lists, sizes, boxes, mappings, odd, empty, images)
    return [value for group in groups for value in group] + [raw_source(noise((3, 2, 4)))]


def _disguised():
    loop = []
    loop.append(loop)
    floats = noise((3, 4, 3), "f4")
    return {
        "float32(2)": (np.float32(2), 2.0),
        "int8(-3)": (np.int8(-3), -3),
        "uint64(2)": (np.uint64(2), 2),
        "np.False_": (np.False_, False),
        "int16 pair": (np.int16([2, 3]), [2, 3]),
        "broadcast": (np.broadcast_to(np.uint8(9), (3, 5, 3)), np.full((3, 5, 3), 9, "u1")),
        "masked": (np.ma.masked_equal(noise((2, 4)), 1), noise((2, 4))),
        "big-endian": (floats.astype(">f4"), floats),
        "list that holds itself": (loop, NOTHING),
        "64 GB of shared rows": ([[[0] * 2000] * 2000] * 2000, NOTHING),
        "endless range": (range(10**30), NOTHING),
        "1.8 GB broadcast": (np.broadcast_to(np.uint8(1), (30_000, 30_000, 2)), NOTHING),
    }


class _JsList(list):
    """A list to what takes arrays, but not to what takes only Python's own types."""


class _JsSource(dict):
    """Likewise, a source but no config."""


_JAVASCRIPT = {
    "[]": _JsList(),
    "new Map()": {},
    "[2, 2]": [2, 2],
    "[[0, 0, 1, 1]]": [[0, 0, 1, 1]],
    "new Uint8Array(4)": np.zeros(4, "u1"),
    "new Int32Array([2, 3])": [2, 3],
    "new Float32Array([0.5, 2])": [0.5, 2.0],
    "new ImageData(2, 1)": _JsSource(raw_source(np.zeros((1, 2, 4), "u1"))),
    "() => 1": lambda: 1,
    **dict.fromkeys(["null", "{}", "[{}, null]", "new Array(2 ** 31)"], NOTHING),
    **dict.fromkeys(["((a) => (a.push(a), a))([])", "new Blob(['x'])", "Symbol()"], NOTHING),
    **dict.fromkeys(["new ArrayBuffer(4)", "{ data: 1, width: 1, height: 1 }"], NOTHING),
}


def _label(value):
    return f"{value.dtype}{value.shape}" if isinstance(value, np.ndarray) else repr(value)[:30]


def strange_values():
    values = [Strange(_label(value), value, value) for value in _plain()]
    values += [Strange(label, *pair) for label, pair in _disguised().items()]
    if inside.environment != "desktop":
        values += [Strange(f"js {code}", evaluate(code), it) for code, it in _JAVASCRIPT.items()]
    return values
