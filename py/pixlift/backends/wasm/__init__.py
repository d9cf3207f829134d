"""The wasm backend: C++ SIMD kernels, called through ctypes on NumPy's own memory.

Anyone can get these kernels from `get_kernel`, and a stray address would corrupt the interpreter.
So each one checks its own buffers, and takes nothing from its `backend` argument.
"""

from pixlift.backends.wasm.library import Library, library

KERNELS = {
    "CropAndResize": "crop_and_resize",
    "NonMaxSuppression": "non_max_suppression",
    "Resize": "resize",
    "_FromRgba": "from_rgba",
    "_LookUp": "look_up",
    "_Resample": "resample",
    "_ToRgba": "to_rgba",
}


def start() -> Library:
    return library()
