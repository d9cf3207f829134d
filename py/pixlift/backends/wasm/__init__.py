"""The wasm backend: C++ SIMD kernels, called through ctypes on NumPy's own memory.

A stray address would corrupt the interpreter, so each kernel checks whatever keeps the C++ inside
its buffers. None takes anything from its first argument, as a user's kernel may pass on its own.
"""

from pixlift.backends.wasm import library


def start() -> library.Library:
    return library.library()
