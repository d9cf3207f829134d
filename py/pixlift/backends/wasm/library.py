"""The compiled module: loading it, and the types and signatures in wasm_src/pixlift.h."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_float, c_int32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pixlift.core import check_limit
from pixlift.host import host

REFUSED = -1
# Enough for the usual ops on a video frame, which then allocate nothing but their result.
SCRATCH_BYTES = 920 << 10


def _integers(names: str) -> list[tuple[str, Any]]:
    return [(name, c_int32) for name in names.split()]


class View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_integers("kind item_size height width channels row_stride pixel_stride channel_stride"),
    )


class Stream(ctypes.Structure):
    _fields_ = (
        ("call", c_void_p),
        ("fetch", ctypes.py_object),
        *_integers("top count"),
        ("rows", c_void_p),
        *_integers("blue_first no_alpha over_white"),
    )


class Planes(ctypes.Structure):
    _fields_ = (
        *(("chroma", View), ("alpha", c_void_p)),
        *_integers("shift_down phase_down shift_across phase_across gain bias"),
        *(("of_u", c_int32 * 3), ("of_v", c_int32 * 3)),
    )


class Image(ctypes.Structure):
    _fields_ = (("view", View), ("stream", POINTER(Stream)), ("planes", POINTER(Planes)))


class Warp(ctypes.Structure):
    _fields_ = (("inverse", c_double * 9), *_integers("taps border"))


class Tap(ctypes.Structure):
    _fields_ = (*_integers("low high"), ("t", c_float))


class Stamp(ctypes.Structure):
    _fields_ = (
        *(("values", View), ("colours", c_void_p)),
        *_integers("colour_count left top right bottom is_smooth"),
        ("gain", c_float),
        *((name, c_double) for name in ("x", "y", "step_across", "step_down")),
    )


class Normalisation(ctypes.Structure):
    _fields_ = (
        ("scale", c_double),
        *(
            (name, c_float * 3)
            for name in ("offset", "mean", "deviation", "divisor", "pad", "background")
        ),
        *_integers("has_background pads_with_zero reverse"),
    )


class Recolouring(ctypes.Structure):
    _fields_ = tuple(
        (name, c_void_p) for name in ("to_places", "light", "luminance", "gain", "gamut", "bytes")
    )


_INT, _ADDRESS, _IMAGE, _VIEW = c_int32, c_void_p, POINTER(Image), POINTER(View)
_NORMALISATION, _SCRATCH = POINTER(Normalisation), (_ADDRESS, _INT)
# The result, then the arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "copy": (_INT, _IMAGE, _VIEW, *_SCRATCH),
    "is_opaque": (_INT, _ADDRESS, _INT),
    "widen": (_INT, _IMAGE, _INT, _INT, _ADDRESS, *_SCRATCH),
    "quantize": (None, _ADDRESS, _INT, _INT, c_double, _ADDRESS),
    "recolour": (None, _VIEW, _VIEW, _INT, _INT, POINTER(Recolouring), _ADDRESS),
    "to_yuv": (None, _ADDRESS, _INT, _INT, _ADDRESS, _ADDRESS),
    "unfilter": (None, _ADDRESS, _ADDRESS, _INT, _INT, _INT, _ADDRESS),
    "crop": (_INT, _IMAGE, _INT, _ADDRESS, _ADDRESS, *[_INT] * 5, c_float, _ADDRESS, *_SCRATCH),
    "number_of": (_INT, c_char_p),
    "resize": (_INT, _IMAGE, _ADDRESS, _VIEW, *_SCRATCH),
    "weights": (_INT, _ADDRESS, _INT, _INT, _ADDRESS, _INT, *_SCRATCH),
    "prepare": (_INT, _IMAGE, _ADDRESS, _ADDRESS, _INT, _NORMALISATION, _VIEW, _INT, *_SCRATCH),
    "warp": (_INT, _IMAGE, _ADDRESS, _INT, _ADDRESS, _VIEW, _INT, *_SCRATCH),
    "count_classes": (None, _ADDRESS, _INT, _ADDRESS),
    "stretch": (_INT, _VIEW, _ADDRESS, _ADDRESS, _VIEW, *_SCRATCH),
    "blend": (_INT, _VIEW, _VIEW, _VIEW, _ADDRESS, _ADDRESS, c_float, _ADDRESS, *_SCRATCH),
    "stamp": (_INT, POINTER(Stamp), _INT, _VIEW, *_SCRATCH),
    "stroke": (None, _ADDRESS, _INT, _VIEW),
    "blur": (_INT, _VIEW, _INT, _INT, _INT, _VIEW, *_SCRATCH),
    "find_regions": (_INT, _VIEW, _INT, _ADDRESS, _ADDRESS, _INT, _ADDRESS, *_SCRATCH),
    "suppress": (_INT, _ADDRESS, _ADDRESS, _INT, c_float, _INT, _ADDRESS, _ADDRESS, *_SCRATCH),
}


class Library:
    """The C functions, without their prefix, and the scratch memory that they share."""

    def __init__(self, path: Path) -> None:
        # With a PyDLL, a kernel may call Python, and a call raises what Python raised meanwhile.
        self._module = ctypes.PyDLL(str(path))
        # A module that failed to load is given again without an error, and without its functions.
        if not hasattr(self._module, "pixlift_copy"):
            raise OSError(f"{path.name} did not load")
        # What it calls Python through. ctypes' own callbacks hang if they are made above 2 GB.
        self.call_python = ctypes.cast(ctypes.pythonapi.PyObject_CallNoArgs, c_void_p).value
        self._scratch = np.empty(SCRATCH_BYTES, np.uint8)
        self._scratch_address = self._scratch.ctypes.data

    def __getattr__(self, name: str) -> Any:
        if name not in SIGNATURES:
            raise AttributeError(name)
        function = getattr(self._module, f"pixlift_{name}")
        function.restype, *arguments = SIGNATURES[name]
        function.argtypes = arguments
        setattr(self, name, function)
        return function

    def with_scratch(self, function: Callable[..., int], *arguments: object) -> bool:
        """Call a function that takes scratch, with as much as it asks for. False if it refuses."""
        size = SCRATCH_BYTES
        needed = function(*arguments, self._scratch_address, size)
        while needed > size:
            check_limit("the working memory, for this image and size,", (needed,), 1)
            size, larger = needed, np.empty(needed, np.uint8)
            needed = function(*arguments, larger.ctypes.data, size)
        return needed != REFUSED


@cache
def library() -> Library:
    if not host.runs_wasm:
        raise RuntimeError("the wasm kernels run only in Pyodide")
    return Library(Path(__file__).with_name("kernels.wasm"))
