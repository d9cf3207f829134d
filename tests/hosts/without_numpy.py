"""Runs inside an older Pyodide: pixlift's own loader, C calls and JS boundary.

The package registries have no NumPy for those versions, so arrays are ctypes buffers that have the
few attributes which these modules read.
"""

import asyncio
import ctypes
import sys
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import js


def new_buffer(size, dtype=None):
    """As in an ndarray, the first member of its C struct is its address."""
    buffer = (ctypes.c_uint8 * size)()
    buffer.flags, buffer.nbytes = SimpleNamespace(c_contiguous=True), size
    buffer.ctypes = SimpleNamespace(data=ctypes.addressof(buffer))
    return buffer


sys.modules["numpy"] = MagicMock(empty=new_buffer)
sys.modules["numpy.typing"] = MagicMock(NDArray=list)
sys.modules["pixlift"] = package = ModuleType("pixlift")
package.__path__ = ["wheel/pixlift"]


def round_trip(least_address):
    """RGBA from JavaScript, through the kernels, and back by both ways."""
    from pixlift.backends.wasm.library import Image, Stream, View, library
    from pixlift.host.browser import heap, runtime

    def pixels(buffer, channels, stride):
        return View(buffer.ctypes.data, ord("u"), 1, 5, 5, channels, 5 * stride, stride, 1)

    size, lib = 1 << 20, library()  # too large for any hole low in the heap
    rgba, rgb, crop = new_buffer(size), new_buffer(size), new_buffer(size)
    assert min(buffer.ctypes.data for buffer in (rgba, rgb, crop)) >= least_address
    data = js.Uint8Array.new(size)
    data.set(js.Uint8Array.of(*range(100)))
    assert all(
        map(runtime.foreign_class, (data, js.Object, js.Array.new(), js.ImageData.new(1, 1)))
    )
    assert runtime.class_of(runtime.js_object({"a": 1})) == "Object"
    assert js.String(runtime.js_text("long " * 99_999)) == "long " * 99_999
    assert heap.bytes_of_member(js.ImageData.new(3, 2), "data").length == 24

    heap.copy_from_js(rgba, data.buffer, 0)
    lib.with_scratch(lib.copy, Image(pixels(rgba, 4, 4)), pixels(rgb, 3, 3))
    box = (ctypes.c_float * 4)(0, 0.5, 0.25, 1)
    assert lib.with_scratch(
        lib.crop, Image(pixels(rgb, 1, 3)), 0, box, None, 1, 2, 3, 0, 0, 0, crop.ctypes.data
    )
    copied = js.Uint8Array.new(size)
    heap.copy_to_js(copied, 0, crop)
    viewed = heap.with_view(crop, lambda view: list(view.slice(0, 6)), "Float32Array")
    assert list(js.Float32Array.new(copied.buffer, 0, 6)) == viewed == [8, 12, 16, 28, 32, 36]

    # The C++ calls back for its rows, and imports sin from Pyodide. The red of the first two pixels
    # is 0 and 4, and they lie either side of the one output's centre.
    stream = Stream(lib.call_python, lambda: heap.writer()(data.subarray(0, 8), stream.rows))
    image = Image(View(None, ord("u"), 1, 1, 2, 3), ctypes.pointer(stream))
    passes, unchanged, lanczos = map(
        lib.number_of, (b"pillow passes", b"unchanged", b"pillow lanczos")
    )
    job = (ctypes.c_int32 * 18)(passes, 0, 0, 22, unchanged, 1, 1, 0, 1, lanczos, 2, 1, 0, 1)
    out = View(rgb.ctypes.data, ord("u"), 1, 1, 1, 3, 3, 3, 1)
    assert lib.with_scratch(lib.resize, image, ctypes.addressof(job), out)
    assert rgb[:3] == [2, 3, 4]


async def promises():
    """Both of our ways to await a promise, which rest on how Pyodide wraps one."""
    from pixlift.host.browser.runtime import JsException, promptly, settled

    for wait, expected in ((settled, 1), (partial(promptly, lambda: 2), 2)):
        assert await wait(js.Promise, "resolve", 1) == expected
        refused = wait(js.Promise, "reject", js.RangeError.new("refused"))
        (error,) = await asyncio.gather(refused, return_exceptions=True)
        assert isinstance(error, JsException)
        assert "RangeError: refused" in str(error)


for path in Path("wheel/pixlift").rglob("*.py"):
    compile(path.read_bytes(), path, "exec")
round_trip(0)
ballast = [bytearray(750_000_000) for _ in range(3)]
while (plug := new_buffer(1 << 19)).ctypes.data < 1 << 31:
    ballast.append(plug)
round_trip(1 << 31)
