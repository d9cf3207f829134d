"""A compiled package and its shared library, from a mirror to a page and a worker."""

import json
import shutil

import pytest

from pixlift.cli import fetch, mirror, wheels
from pixlift.cli.__main__ import main
from tests.harness.drivers import run_js
from tests.harness.folders import write
from tests.harness.server import running
from tests.harness.sites import hosting
from tests.harness.wheels import PYODIDE_TAG, Mirror, lock_row, make_wheel
from tools.toolchain import emscripten

pytestmark = pytest.mark.usually_in("chromium")

LIBRARY = 'extern "C" __attribute__((used)) long triple(long n) { return 3 * n; }'
# The headers of Pyodide's Python are not at hand, so this declares what it uses of the stable ABI.
EXTENSION = """
extern "C" {
long triple(long), PyLong_AsLong(void*);
void *PyLong_FromLong(long), *PyModuleDef_Init(void*);
static void* call(void*, void* n) { return PyLong_FromLong(triple(PyLong_AsLong(n))); }
const int METH_O = 8, IMMORTAL = 7 << 28;
static struct { const char* name; void* (*call)(void*, void*); int flags; const char* doc; }
    methods[2] = {{"triple", call, METH_O}};
static struct { long head[5]; const char *name, *doc; long size; void *methods, *rest[4]; }
    definition = {{IMMORTAL}, "_science", nullptr, 0, methods};
__attribute__((used)) void* PyInit__science() { return PyModuleDef_Init(&definition); }
}
"""
# SciPy imports all of NumPy like this, and a site's NumPy has been thinned.
SCIENCE = "from numpy import *\nfrom _science import triple"
APP = "import top\ndef answer(): return top.triple(int(top.arange(5).sum()))"


def compiled(folder, name, source, *libraries):
    write(folder / "source.cpp", source)
    emscripten("-fPIC", "-sSIDE_MODULE=2", "source.cpp", *libraries, "-o", name, cwd=folder)
    return {name: (folder / name).read_bytes()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """It is built with the pinned Pyodide, whose lock file gains two rows."""
    folder = tmp_path_factory.mktemp("packages")
    library = folder / "libtriple-1.zip"
    library.write_bytes(wheels.zipped(compiled(folder, "libtriple.so", LIBRARY)))
    extension = compiled(folder, "_science.so", EXTENSION, "libtriple.so")
    science = make_wheel(folder, "science", tag=PYODIDE_TAG, source=SCIENCE, files=extension)
    pinned = shutil.copytree(fetch.npm_package("pyodide", fetch.PYODIDE), folder / "pyodide")
    lock = json.loads((pinned / fetch.LOCK).read_bytes())
    lock["packages"]["science"] = lock_row(science, "numpy", "libtriple")
    lock["packages"]["libtriple"] = lock_row(library)
    write(pinned / fetch.LOCK, json.dumps(lock))

    app = folder / "app"
    make_wheel(app / "wheels", "top", needs=["science"], source="from science import *")
    write(app / "requirements-browser.txt", "--no-index\n--find-links wheels\ntop\n")
    write(app / "index.html", "<!doctype html>")
    write(app / "app.py", APP)
    with running(Mirror(folder)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv(mirror.MIRROR, server.url.replace("//", "//me:SECRET-WORD@"))
        patch.setattr(fetch, "npm_package", lambda *_: pinned)
        command = ["build", str(app), "--out", str(folder / "site"), "--no-onnx", "--no-video"]
        assert main(command) == 0
    return folder / "site"


def test_it_loads_at_the_start_in_a_worker_and_on_a_page(driver, site):
    assert not any(b"SECRET-WORD" in p.read_bytes() for p in site.rglob("*") if p.is_file())
    (numpy,) = site.glob("pixlift/pyodide/numpy-*.whl")
    with hosting(site) as host:
        driver.get(host.site_url)
        # A worker has NumPy from the bundle, and must not fetch it a second time.
        (name,) = (name for name, path in host.site_files.items() if path == numpy)
        del host.site_files[name]
        in_worker = run_js(
            driver,
            """const { PythonWorker } = await import(new URL("pixlift/client.js", location.href));
            const python = await PythonWorker.start({ script: "app.py" });
            try { return await python.call("answer"); } finally { python.terminate(); }""",
        )
        host.site_files[name] = numpy
        on_page = run_js(
            driver,
            """const { loadPyodide } = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
            return (await loadPyodide({ packages: ["pixlift"] })).runPython(args[0]);""",
            APP + "\nanswer()",
        )
    assert (in_worker, on_page) == (30, 30)
    assert not [path for path in host.missing if "pixlift" in path]
