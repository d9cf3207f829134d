"""Runs inside an older Pyodide: pixlift's own loader, C calls and JS boundary.

The package registries have no NumPy for those versions, so arrays are ctypes buffers that have the
few attributes which these modules read.
"""

import ctypes
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import js


class Buffer:
    flags = SimpleNamespace(c_contiguous=True)

    def __init__(self, size, dtype=None):
        self.memory, self.nbytes = (ctypes.c_uint8 * size)(), size
        self.ctypes = SimpleNamespace(data=ctypes.addressof(self.memory))


sys.modules["numpy"] = MagicMock(empty=Buffer)
sys.modules["numpy.typing"] = MagicMock(NDArray=list)
sys.modules["pixlift"] = package = ModuleType("pixlift")
package.__path__ = ["wheel/pixlift"]


def round_trip(least_address):
    """RGBA from JavaScript, through three kernels, and back by both ways."""
    from pixlift.backends.wasm.library import View, library
    from pixlift.browser import heap, runtime

    size, lib = 1 << 20, library()  # too large for any hole low in the heap
    rgba, rgb, crop = Buffer(size), Buffer(size), Buffer(size)
    assert min(buffer.ctypes.data for buffer in (rgba, rgb, crop)) >= least_address
    data = js.Uint8Array.new(size)
    data.set(js.Uint8Array.of(*range(100)))
    assert all(map(runtime.is_js, (data, js.Object, js.Array.new(), js.ImageData.new(1, 1))))
    assert runtime.class_of(runtime.js_object({"a": 1})) == "Object"
    assert js.String(runtime.js_text("long " * 99_999)) == "long " * 99_999
    assert heap.bytes_of_member(js.ImageData.new(3, 2), "data").length == 24

    heap.copy_from_js(rgba, data.buffer, 0)
    (address,) = heap.stream_from_js(rgba, data.buffer, [(0, 50)])
    lib.from_rgba(address, 25, 3, rgb.ctypes.data)
    box = (ctypes.c_float * 4)(0, 0.5, 0.25, 1)
    ramp = View(rgb.ctypes.data, ord("u"), 1, 5, 5, 1, 15, 3, 1)
    assert lib.crop(ramp, 0, box, None, 1, 2, 3, 0, 0, crop.ctypes.data, lib.workspace)
    copied = js.Uint8Array.new(size)
    heap.copy_to_js(copied, 0, crop)
    viewed = heap.with_view(crop, lambda view: list(view.slice(0, 6)), "Float32Array")
    assert list(js.Float32Array.new(copied.buffer, 0, 6)) == viewed == [8, 12, 16, 28, 32, 36]

    # This one imports sin from Pyodide. Its two taps lie either side of the centre, and weigh half.
    weights, whole = (ctypes.c_int32 * 2)(), ctypes.c_int32 * 1
    lib.weights_lanczos(2, 0, 1, whole(0), whole(2), 2, (ctypes.c_double * 2)(), weights)
    assert list(weights) == [1 << 21] * 2


for path in Path("wheel/pixlift").rglob("*.py"):
    compile(path.read_bytes(), path, "exec")
round_trip(0)
ballast = [bytearray(750_000_000) for _ in range(3)]
while (plug := Buffer(1 << 19)).ctypes.data < 1 << 31:
    ballast.append(plug)
round_trip(1 << 31)
