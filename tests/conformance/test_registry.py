import ctypes
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import pixlift
from pixlift.host.browser.runtime import JsException, settled
from tests.harness import inside
from tests.harness.js_tools import evaluate, image_data, replaced
from tests.harness.kernels import fresh_pixlift, using_kernel
from tests.harness.samples import assert_same, noise, raw_source

pytestmark = pytest.mark.backends("numpy")

RGBA = noise((3, 5, 4))
CROP = (RGBA, [[0, 0, 1, 1]], None, (3, 5))


@pytest.mark.environments("desktop")
def test_the_default_is_the_highest_priority_that_starts():
    started = []
    with fresh_pixlift() as fresh:
        fresh.register_backend("mine", lambda: started.append(True))
        fresh.register_backend("broken", lambda: 1 / 0, priority=20)
        assert (fresh.get_backend(), started) == ("numpy", [])
        fresh.register_backend("mine", lambda: started.append(True), priority=10)
        assert not started
        assert (fresh.get_backend(), fresh.get_backend(), started) == ("mine", "mine", [True])

        with pytest.raises(RuntimeError, match=r"'broken' cannot start.*division by zero"):
            fresh.set_backend("broken")
        report = json.loads(json.dumps(fresh.diagnostics()))
        assert report["backend"] == "mine"
        assert report["backends"]["broken"]["state"] == "unavailable"
        assert "division by zero" in report["backends"]["broken"]["reason"]


@pytest.mark.browser
def test_numpy_takes_over_with_a_warning_if_the_module_cannot_load():
    """As in a browser without SIMD, which rejects the module in the same way."""
    damaged, load = Path("damaged.wasm").resolve(), ctypes.PyDLL
    damaged.write_bytes(b"\0asm\1\0\0\0 and then nonsense")
    with fresh_pixlift() as fresh, pytest.MonkeyPatch.context() as patch:
        patch.setattr(ctypes, "PyDLL", lambda _: load(str(damaged)))
        with pytest.warns(fresh.PixliftWarning, match="(?s)OSError.*Using NumPy"):
            assert_same(fresh.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
        with pytest.raises(RuntimeError, match="'wasm' cannot start"):
            fresh.set_backend("wasm")


@pytest.mark.browser
def test_without_image_data_or_navigator():
    with replaced("globalThis", "ImageData"), pytest.raises(RuntimeError, match="ImageData"):
        pixlift.to_pixels(RGBA)
    with replaced("globalThis", "navigator"):
        assert pixlift.diagnostics()["versions"]["browser"] is None


@pytest.mark.environments("desktop")
def test_a_kernel_gets_its_backend_and_may_decline():
    seen = []

    def kernel(backend, *, method, **_):
        seen.append(backend)
        return np.ones((1, 3, 5, 4), "f4") if method == "nearest" else NotImplemented

    with fresh_pixlift() as fresh:
        fresh.register_backend("mine", dict)
        fresh.register_kernel("CropAndResize", "mine", kernel)
        fresh.set_backend("mine", colour="red")
        out = np.zeros((1, 3, 5, 4), "f4")
        assert (fresh.crop_and_resize(*CROP, "nearest", out=out) == 1).all()
        assert_same(fresh.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
        assert seen == [{"colour": "red"}] * 2
        assert fresh.diagnostics()["backends"]["mine"]["declined"] == {"CropAndResize": 1}
        assert fresh.get_kernel("CropAndResize", "mine") is kernel
        fresh.unregister_kernel("CropAndResize", "mine")
        assert fresh.get_kernel("CropAndResize", "mine") is None


@pytest.mark.browser
def test_wasm_is_the_default_and_a_call_tries_it_before_numpy():
    with fresh_pixlift() as fresh:
        fresh.register_backend("mine", dict)
        assert fresh.get_backend() == "wasm"
        fresh.set_backend("mine")
        fresh.register_kernel("CropAndResize", "numpy", lambda backend, **_: "from numpy")
        assert_same(fresh.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
        fresh.unregister_kernel("CropAndResize", "wasm")
        assert fresh.crop_and_resize(*CROP) == "from numpy"


def test_from_pixels_gives_only_the_active_kernel_the_original_source():
    source = raw_source(RGBA) if inside.environment == "desktop" else image_data(RGBA)
    seen = []

    def decline(backend, source, **_):
        seen.append(source)
        return NotImplemented

    with using_kernel("FromPixels", "numpy", decline), using_kernel("FromPixels", "wasm", decline):
        assert_same(pixlift.from_pixels(source, 4), RGBA)
    assert len(seen) == 1
    assert seen[0] is source


class OnADevice:
    def __init__(self, array):
        self._array = array

    def __array__(self, dtype=None, copy=None):
        return self._array


def on_a_device(op):
    """The built-in kernel, but it leaves `out` alone, and gives no ndarray."""
    built_in = pixlift.get_kernel(op, "numpy")

    def kernel(backend, **given):
        if given.get("out") is not None:
            given["out"] = np.empty_like(given["out"])
        result = built_in(backend, **given)
        if op == "_ToRgba":
            return [(top, OnADevice(strip)) for top, strip in result]
        return [*map(OnADevice, result)] if op == "_FindRegions" else OnADevice(result)

    return using_kernel(op, "numpy", kernel)


def drawn(image):
    canvas = pixlift.testing.Canvas(np.zeros_like(RGBA))
    pixlift.draw(image, canvas)
    return pixlift.from_pixels(canvas)


CALLS = {
    "CropAndResize": lambda: pixlift.crop_and_resize(*CROP),
    "NonMaxSuppression": lambda: pixlift.non_max_suppression([[0, 0, 2, 2]] * 2, [1, 2]),
    "Resize": lambda: pixlift.resize(RGBA, (2, 3), out=np.zeros((2, 3, 4), np.uint8)),
    "_Blend": lambda: pixlift.blend(RGBA, 7, RGBA[..., 0]),
    "_Blur": lambda: pixlift.blur(RGBA, 2, boxes=[[0, 0, 4, 3]]),
    "_Copy": lambda: pixlift.from_pixels(raw_source(RGBA)),
    "_FindRegions": lambda: pixlift.find_regions(RGBA[..., 0] > 99).quads,
    "_LayOver": lambda: pixlift.blur(raw_source(RGBA), 1),
    "_Prepare": lambda: pixlift.Preprocessor((2, 2)).many([RGBA, RGBA[::-1]]).batch,
    "_Stretch": lambda: pixlift.Preprocessor((2, 2))(RGBA).masks_to_source(RGBA[..., 0]),
    "_ToRgba": lambda: drawn(RGBA[..., :3]),
    "_Warp": lambda: pixlift.warp(RGBA, [[1, 0, 0.5], [0, 1, 0]], (3, 4)),
}


@pytest.mark.environments("desktop")
@pytest.mark.parametrize("op", CALLS)
def test_a_kernel_may_leave_its_result_anywhere_that_numpy_can_read_it(op):
    with on_a_device(op):
        found = CALLS[op]()
    assert type(found) is np.ndarray
    assert_same(found, CALLS[op]())
    with (
        using_kernel(op, "numpy", lambda *_, **__: NotImplemented),
        pytest.raises(RuntimeError, match=op),
    ):
        CALLS[op]()


def test_unknown_names_and_options():
    with pytest.raises(ValueError, match="'numpy', 'wasm', 'webgl'"):
        pixlift.set_backend("cuda")
    with pytest.raises(TypeError, match="no option 'threads'"):
        pixlift.set_backend("numpy", threads=True)
    with pytest.raises(ValueError, match="built-in"):
        pixlift.register_backend("numpy", dict)
    with pytest.raises(ValueError, match="no kernel"):
        pixlift.unregister_kernel("Blur", "numpy")
    assert pixlift.get_backend() == "numpy"


@pytest.mark.environments("desktop")
def test_the_desktop_says_what_it_lacks():
    for name in ("wasm", "webgl"):
        with pytest.raises(RuntimeError, match=r"Pyodide|desktop"):
            pixlift.set_backend(name)
    with pytest.raises(RuntimeError, match="ImageData, which desktop Python does not have"):
        pixlift.to_pixels(RGBA)


@pytest.mark.browser
def test_the_command_line_is_not_imported_in_a_browser():
    pixlift.diagnostics()
    assert "pixlift.cli" not in sys.modules


@pytest.mark.browser
@pytest.mark.backends("wasm")
@pytest.mark.parametrize("reason", ["7", "null", "{ name: 'TypeError', message: 'no stack' }"])
async def test_an_await_ends_whatever_the_promise_rejects_with(reason):
    owner = evaluate(
        f"{{ base: 2, add: async function (n) {{ return this.base + n; }}, fail: () => Promise.reject({reason}) }}"
    )
    assert await settled(owner, "add", 3) == 5
    with pytest.raises(JsException, match=r"Error: (7|jsnull|no stack)"):
        await settled(owner, "fail")
