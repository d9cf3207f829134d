"""The wasm backend: C++ SIMD kernels, called through ctypes on NumPy's own memory.

Anyone can get these kernels from `get_kernel`, and a stray address would corrupt the interpreter.
So each one checks its own buffers, and takes nothing from its `backend` argument.
"""

from pixlift.backends.wasm import library


def start() -> library.Library:
    return library.library()
