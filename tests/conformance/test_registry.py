import json
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import pixlift
from pixlift.backends import registry
from pixlift.backends.wasm.library import Library
from pixlift.host.browser.runtime import JsException, settled
from tests.harness import inside
from tests.harness.js_tools import evaluate, image_data, replaced
from tests.harness.samples import assert_same, noise, raw_source

pytestmark = pytest.mark.backends("numpy")

RGBA = noise((3, 5, 4))
CROP = (RGBA, [[0, 0, 1, 1]], None, (3, 5))


@contextmanager
def custom_backend(factory=lambda **options: options, priority=0):
    """A backend named "mine", in a registry where none has been chosen yet."""
    kernels = dict(registry._kernels)
    registry._chosen = None
    pixlift.register_backend("mine", factory, priority=priority)
    try:
        yield
    finally:
        del registry.backends["mine"]
        registry._kernels.clear()
        registry._kernels.update(kernels)
        pixlift.set_backend("numpy")


def built_in_default():
    return "numpy" if inside.environment == "desktop" else "wasm"


def test_the_default_is_the_highest_priority_that_starts():
    started = []
    with custom_backend(lambda: started.append(True)):
        assert (pixlift.get_backend(), started) == (built_in_default(), [])
    with custom_backend(lambda: started.append(True), priority=10):
        assert not started
        assert (pixlift.get_backend(), pixlift.get_backend(), started) == ("mine", "mine", [True])


def test_a_backend_that_cannot_start_keeps_its_reason_and_changes_nothing():
    with custom_backend(lambda: 1 / 0, priority=10):
        assert pixlift.get_backend() == built_in_default()
        with pytest.raises(RuntimeError, match=r"'mine' cannot start.*division by zero"):
            pixlift.set_backend("mine")
        report = json.loads(json.dumps(pixlift.diagnostics()))
        assert report["backend"] == built_in_default()
        assert report["backends"]["mine"]["state"] == "unavailable"
        assert "division by zero" in report["backends"]["mine"]["reason"]


@pytest.mark.browser
def test_numpy_takes_over_with_a_warning_if_the_module_cannot_load():
    """As in a browser without SIMD, which rejects the module in the same way."""
    Path("damaged.wasm").write_bytes(b"\0asm\1\0\0\0 and then nonsense")
    working = registry.backends["wasm"]
    registry.backends["wasm"] = registry.Backend(
        "wasm", lambda: Library(Path("damaged.wasm").resolve()), 2
    )
    try:
        with (
            custom_backend(),
            pytest.warns(pixlift.PixliftWarning, match="(?s)OSError.*Using NumPy"),
        ):
            assert_same(pixlift.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
    finally:
        registry.backends["wasm"] = working


@pytest.mark.browser
def test_without_image_data_or_navigator():
    with replaced("globalThis", "ImageData"), pytest.raises(RuntimeError, match="ImageData"):
        pixlift.to_pixels(RGBA)
    with replaced("globalThis", "navigator"):
        assert pixlift.diagnostics()["versions"]["browser"] is None


def test_a_kernel_gets_its_backend_and_may_decline():
    seen = []

    def kernel(backend, *, method, **_):
        seen.append(backend)
        return np.ones((1, 3, 5, 4), "f4") if method == "nearest" else NotImplemented

    with custom_backend():
        pixlift.register_kernel("CropAndResize", "mine", kernel)
        pixlift.set_backend("mine", colour="red")
        out = np.zeros((1, 3, 5, 4), "f4")
        assert (pixlift.crop_and_resize(*CROP, "nearest", out=out) == 1).all()
        assert_same(pixlift.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
        assert seen == [{"colour": "red"}] * 2
        assert pixlift.diagnostics()["backends"]["mine"]["declined"] == {"CropAndResize": 1}
        assert pixlift.get_kernel("CropAndResize", "mine") is kernel
        pixlift.unregister_kernel("CropAndResize", "mine")
        assert pixlift.get_kernel("CropAndResize", "mine") is None


@pytest.mark.browser
def test_a_call_tries_wasm_before_numpy():
    with custom_backend(priority=10):
        pixlift.register_kernel("CropAndResize", "numpy", lambda backend, **_: "from numpy")
        assert_same(pixlift.crop_and_resize(*CROP)[0], RGBA.astype("f4"))
        pixlift.unregister_kernel("CropAndResize", "wasm")
        assert pixlift.crop_and_resize(*CROP) == "from numpy"


def test_from_pixels_gives_the_active_kernel_the_original_source():
    source = raw_source(RGBA) if inside.environment == "desktop" else image_data(RGBA)
    seen = []
    with custom_backend(priority=10):
        for name in ("mine", "wasm"):
            pixlift.register_kernel(
                "FromPixels", name, lambda _, source, **__: seen.append(source) or NotImplemented
            )
        assert_same(pixlift.from_pixels(source, 4), RGBA)
    assert len(seen) == 1
    assert seen[0] is source


def test_a_kernel_may_leave_its_result_anywhere_that_numpy_can_read_it():
    class OnADevice:
        def __array__(self, dtype=None, copy=None):
            return np.full((1, 2, 3, 4), 7, np.uint8)

    asked = []
    with custom_backend(priority=10):
        pixlift.register_kernel(
            "Resize", "mine", lambda _, **given: asked.append(given) or OnADevice()
        )
        out = np.zeros((2, 3, 4), np.uint8)
        assert pixlift.resize(RGBA, (2, 3), "nearest", like="torchvision", out=out) is out
        for found in (out, pixlift.resize(RGBA, (2, 3))):
            assert_same(found, np.full((2, 3, 4), 7, np.uint8))
    assert [(one["size"], one["like"]) for one in asked] == [
        ((2, 3), "torchvision"),
        ((2, 3), "pillow"),
    ]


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
