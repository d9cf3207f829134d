"""Where the conformance suite runs, and the Pyodide session that runs a test there."""

import base64
import importlib.metadata
import pickle
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest_pyodide
from pytest_pyodide import runner

from pixlift.cli import fetch
from pixlift.cli.compiler import precompile
from pixlift.cli.distribution import pyodide_files
from pixlift.cli.extras import extra_files
from tests.harness import families
from tests.harness.drivers import SOFTWARE_WEBGL, SOFTWARE_WEBGPU, start_browser
from tests.harness.server import serving
from tools.toolchain import ROOT
from tools.wheel import built_wheel


@dataclass(frozen=True)
class Environment:
    browser: str | None
    backends: tuple[str, ...] = ("numpy", "wasm", "webgl")
    worker: bool = False
    flags: tuple[str, ...] = SOFTWARE_WEBGL
    high_heap: bool = False
    set_up: str = ""


# Chromium's own switch for this does not reach OffscreenCanvas.
_HIDE_WEBGL_2 = """
    for (const { prototype } of [OffscreenCanvas, globalThis.HTMLCanvasElement].filter(Boolean)) {
      const { getContext } = prototype;
      prototype.getContext = function (kind, options) {
        return kind === "webgl2" ? null : getContext.call(this, kind, options);
      };
    }
"""
# NumPy's kernels are the slowest, and are the same wasm in every engine. One browser runs them.
_FAST = ("wasm", "webgl")
ENVIRONMENTS = {
    "desktop": Environment(None, ("numpy",)),
    "chromium-page": Environment("chromium"),
    "chromium-worker": Environment("chromium", _FAST, worker=True),
    "firefox-page": Environment("firefox", _FAST),
    "firefox-worker": Environment("firefox", _FAST, worker=True),
    "webkit-page": Environment("webkit", _FAST),
    # Its OffscreenCanvas has no WebGL, and a worker has no other canvas.
    "webkit-worker": Environment("webkit", ("wasm",), worker=True),
    "chromium-webgl1-page": Environment("chromium", ("webgl",), set_up=_HIDE_WEBGL_2),
    "chromium-webgl1-worker": Environment("chromium", ("webgl",), True, set_up=_HIDE_WEBGL_2),
    "chromium-nogl": Environment(
        "chromium", ("wasm",), flags=("--disable-gpu", "--disable-software-rasterizer")
    ),
    "chromium-high-heap": Environment("chromium", ("wasm", "webgl"), high_heap=True),
}
GPU_SPY = Path(__file__).with_name("gpu_spy.js").read_text()
# Only the tests that name these run there.
ON_WEBGPU = {
    "chromium-webgpu-page": Environment(
        "chromium", ("wasm",), flags=SOFTWARE_WEBGPU, set_up=GPU_SPY
    ),
    # It has another compiler of shaders. tests/apps/test_webgpu.py runs Chromium in a worker.
    "firefox-webgpu-worker": Environment(
        "firefox", ("wasm",), True, SOFTWARE_WEBGPU, set_up=GPU_SPY
    ),
}
GENERAL = tuple(ENVIRONMENTS)
ENVIRONMENTS |= ON_WEBGPU

# Of this process alone, so that two runs at once do not serve each other's tests.
_SCRATCH = tempfile.TemporaryDirectory()


@cache
def distribution():
    """pytest-pyodide's pages, Pyodide, the wheel from dist/, pytest and the tests themselves."""
    templates = Path(pytest_pyodide.__file__).with_name("_templates")
    files = {path.name: path for path in templates.iterdir()} | pyodide_files(None)
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        wheel = fetch.pyodide_wheel(name, importlib.metadata.version(name))
        files[f"libraries/{name}.zip"] = precompile(wheel, files)
    files["tests.zip"] = Path(_SCRATCH.name) / "tests.zip"
    with zipfile.ZipFile(files["tests.zip"], "w") as archive:
        for folder in ("conformance", "fixtures", "harness"):
            for path in (ROOT / "tests" / folder).rglob("*"):
                if "__pycache__" not in path.parts:
                    archive.write(path, path.relative_to(ROOT))
    files |= {f"fixtures/{path.name}": path for path in (ROOT / "tests/fixtures/images").glob("*")}
    files |= {path.relative_to(ROOT).as_posix(): path for path in ROOT.glob("worker/**/*.js")}
    for family in families.tasks():
        folder = families.folder_of(family)
        files |= {f"models/{family}/{f.relative_to(folder)}": f for f in folder.rglob("*.*")}
    files |= extra_files(["video", "heic"])
    onnx = fetch.npm_package("onnxruntime-web", fetch.ONNX_RUNTIME) / "dist"
    files |= {f"onnx/{path.name}": path for path in onnx.iterdir()}
    return files | {built_wheel().name: built_wheel()}


def pyodide_runner(environment, port):
    """pytest-pyodide's runner for the page or for a module worker, on our own driver."""
    base = {
        ("chromium", False): runner.SeleniumChromeRunner,
        ("chromium", True): runner.BrowserWorkerChromeRunner,
        ("firefox", False): runner.SeleniumFirefoxRunner,
        ("firefox", True): runner.BrowserWorkerFirefoxRunner,
        ("webkit", False): runner.SeleniumSafariRunner,
        ("webkit", True): runner.BrowserWorkerSafariRunner,
    }[environment.browser, environment.worker]

    class Runner(base):
        script_timeout = 180

        def get_driver(self, jspi=False):
            return start_browser(environment.browser, environment.flags, top_tier=True)

    return Runner(port, "localhost")


_COUNT = "[pyodide._module.hiwire.num_keys(), pyodide._module.pyproxy_alloc_map.size]"


class Session(ExitStack):
    """One Pyodide, started once, that runs any number of conformance tests."""

    def __init__(self, name):
        super().__init__()
        self.name, environment = name, ENVIRONMENTS[name]
        server = self.enter_context(serving(distribution()))
        self.runner = pyodide_runner(environment, server.server_port)
        self.callback(self.runner.quit)
        archives = [name for name in distribution() if name.startswith(("libraries/", "tests."))]
        self.runner.run_js(environment.set_up)
        self.runner.load_package(["numpy", f"{server.url}{built_wheel().name}"])
        self.runner.run_js(f"""
            for (const name of {archives!r}) {{
              pyodide.unpackArchive(await (await fetch(name)).arrayBuffer(), "zip");
            }}
            // An import here would belong to Firefox's sandbox for WebDriver, and not to the page.
            const {{ run_js }} = pyodide.pyimport("pyodide.code");
            const {{ servicesOf }} = await run_js("import('{server.url}worker/services.js')");
            pyodide.registerJsModule("pixlift_site", servicesOf({{
              worker: "{server.url}worker/", video: "{server.url}video/mediabunny.min.mjs",
              heic: "{server.url}heic/libheif-bundle.mjs" }}));
            pyodide.runPython(`
              import importlib; importlib.invalidate_caches()
              from tests.harness import inside
              inside.start({name!r}, {environment.high_heap})`);
            if ({int(name in ON_WEBGPU)}) await pyodide.runPythonAsync(`
              from tests.harness import gpu_tools
              await gpu_tools.start_backend()`);
            pyodide._module.enable_pyproxy_allocation_tracing();
        """)

    def run(self, module, function, arguments, backend, may_decline):
        """Run a test. Return its traceback or None, and whether it left more proxies alive."""
        call = base64.b64encode(pickle.dumps((module, function, arguments, backend, may_decline)))
        failure, before, after = self.runner.run_js(f"""
            const before = {_COUNT};
            const failure = await pyodide.runPythonAsync("await inside.run({call!r})");
            if (String({_COUNT}) !== String(before)) {{
              await new Promise((resolve) => setTimeout(resolve, 5));
              pyodide.runPython("inside.collect()");
            }}
            return [failure ?? null, before, {_COUNT}];
        """)
        return failure, any(now > then for then, now in zip(before, after, strict=True))
