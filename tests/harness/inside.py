"""The half of the conformance runner that lives beside the test: in Pyodide, or on the desktop."""

import ast
import base64
import gc
import inspect
import pickle
import traceback
import types
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from _pytest.assertion.rewrite import rewrite_asserts

import pixlift

environment = "desktop"
_ballast = []


def start(name, high_heap):
    global environment
    environment = name
    if high_heap:
        _ballast.extend(np.empty(750_000_000, np.uint8) for _ in range(3))
        # Plug the holes too, so that whatever is allocated next lies above 2 GB.
        for size in (1 << 20, 1 << 14, 1 << 10, 1 << 6):
            while (plug := np.empty(size, np.uint8)).ctypes.data < 1 << 31:
                _ballast.append(plug)
    gc.freeze()


def collect():
    gc.collect()


@cache
def _load(name):
    """A test module, with pytest's informative assertions."""
    path = Path(__file__).parent.parent / "conformance" / f"{name}.py"
    tree = ast.parse(source := path.read_bytes())
    rewrite_asserts(tree, source)
    module = types.ModuleType(name)
    exec(compile(tree, str(path), "exec"), module.__dict__)
    return module


def _declined_by_webgl(backend):
    # `diagnostics` starts every backend, so only a test on WebGL asks.
    return backend == "webgl" and pixlift.diagnostics()["backends"]["webgl"]["declined"]


async def call(test, arguments, backend, may_decline):
    """Call a test on a backend. An unexpected warning fails it, and so does falling back."""
    pixlift.set_backend(backend)
    before = None if may_decline else _declined_by_webgl(backend)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = test(**arguments)
        if inspect.isawaitable(result):
            await result
    assert may_decline or (after := _declined_by_webgl(backend)) == before, (
        f"WebGL declined: {after}"
    )


async def run(packed):
    module, function, *rest = pickle.loads(base64.b64decode(packed))
    try:
        await call(getattr(_load(module), function), *rest)
    except BaseException:  # pytest's own failures are not Exceptions
        return f"× {traceback.format_exc()}"  # not ASCII: see js_text
    return None
