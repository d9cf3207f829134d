"""The wasm backend: C++ SIMD kernels, called through ctypes on NumPy's own memory.

Anyone can get these kernels from `get_kernel`, and a stray address would corrupt the interpreter.
So each one checks its own buffers, and takes nothing from its `backend` argument.
"""

from pixlift.backends.wasm import library

KERNELS = {
    "CropAndResize": "crop_and_resize",
    "NonMaxSuppression": "non_max_suppression",
    "Resize": "resize",
    "_AnyCrop": "crop_and_resize",
    "_AnyResize": "resize",
    "_Blend": "blend",
    "_Blur": "blur",
    "_Copy": "copy",
    "_FindRegions": "find_regions",
    "_IsOpaque": "is_opaque",
    "_LayOver": "lay_over",
    "_Prepare": "prepare",
    "_Recolour": "recolour",
    "_Stretch": "stretch",
    "_ToRgba": "to_rgba",
    "_Unfilter": "unfilter",
    "_Warp": "warp",
}


def start() -> library.Library:
    return library.library()
