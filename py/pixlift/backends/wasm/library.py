"""The compiled module: loading it, and the signatures in wasm_src/pixlift.h."""

import ctypes
from ctypes import c_double, c_float, c_int32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pixlift.browser.runtime import IN_PYODIDE
from pixlift.geometry.filters import FILTERS


class View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("kind", c_int32),
        ("item_size", c_int32),
        ("height", c_int32),
        ("width", c_int32),
        ("channels", c_int32),
        ("row_stride", c_int32),
        ("pixel_stride", c_int32),
        ("channel_stride", c_int32),
    )


_TYPES: dict[str, Any] = {
    "v": ctypes.POINTER(View),
    "p": c_void_p,
    "i": c_int32,
    "f": c_float,
    "d": c_double,
    "-": None,
}
# The result, then the arguments.
_SIGNATURES = {
    "workspace_size": "i",
    "crop": "ivippiiiifpp",
    "crop_begin": "ivpiiiifpp",
    "crop_rows": "-piiip",
    "from_rgba": "-piip",
    "to_rgba": "-piip",
    "widen": "-piip",
    "quantize": "-pidp",
    "look_up": "-vpv",
    "gather": "-vpipip",
    "lerp": "ivpipipp",
    "linear": "-vpipipp",
    "weigh": "-vppiippiipp",
    "convolve_across": "-vppiipp",
    "convolve_down": "-vppiipp",
    "across_scratch_size": "iiii",
    **{f"weights_{name}": "-diippipp" for name in FILTERS},
    "premultiply": "-pi",
    "unpremultiply": "-pi",
    "suppress": "ippifipp",
}


class Library:
    """The C functions, without their prefix, and the workspace that they share."""

    def __init__(self, path: Path) -> None:
        self._module = ctypes.CDLL(str(path))
        self.scratch = np.empty(self.workspace_size(), np.uint8)
        self.workspace = self.scratch.ctypes.data

    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        function = getattr(self._module, f"pixlift_{name}")
        function.restype, *arguments = (_TYPES[letter] for letter in _SIGNATURES[name])
        function.argtypes = arguments
        setattr(self, name, function)
        return function


@cache
def library() -> Library:
    if not IN_PYODIDE:
        raise RuntimeError("the wasm kernels run only in Pyodide")
    return Library(Path(__file__).with_name("kernels.wasm"))
