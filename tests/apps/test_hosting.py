"""A built site on an ordinary host, in one browser profile with its cache on."""

import json
import re
import shutil
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image

import pixlift
from pixlift.cli import fetch
from tests.apps.pages import backdate, wait_across_reloads
from tests.harness.drivers import run_js
from tests.harness.folders import write
from tests.harness.samples import fixture
from tests.harness.server import serving
from tests.harness.sites import build_site, plain_host, wait_for
from tools.toolchain import ROOT

pytestmark = pytest.mark.usually_in("chromium")

NAMES, GRAPHS = fixture("onnx_graphs")
MODELS = {name: GRAPHS[str(i)].tobytes() for i, name in enumerate(NAMES)}
WHEEL = "extra-1-py3-none-any.whl"
DAY = 86_400

PAGE = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.js"></script>'
MAIN = """
import { live, PythonError, PythonWorker } from "./pixlift/client.js";
Object.assign(globalThis, { live, PythonError, PythonWorker });
addEventListener("DOMContentLoaded", () => { globalThis.ready = true; });
globalThis.early = live(document.createElement("canvas").captureStream());
"""
SCRIPT = """
import extra, js, pixlift, pixlift.onnx

async def report():
    try:
        await (await pixlift.onnx.Session.load("model.onnx")).run({})
    except ValueError as error:
        model = "pool" if "pixel_values" in str(error) else "identities"
    except RuntimeError as error:
        assert "--no-onnx" in str(error)
        model = None
    image = await pixlift.read_image("image.png")
    return dict(
        script=EDITION, data=int(open("data.txt").read()), opened=int(open("opened.txt").read()),
        package=extra.EDITION,
        image=int(image[0, 0, 0]), model=model, pixlift=pixlift.EDITION, worker=js.moduleEdition(),
        loader=js.loaderEdition, interpreter=js.interpreterEdition,
    )
"""
IN_A_WORKER = f"""
    const python = await PythonWorker.start({{ script: "app.py", files: ["data.txt"], packages: ["{WHEEL}"] }});
    try {{ return {{ ...await python.call("report"), client: moduleEdition() }}; }} finally {{ python.terminate(); }}
"""
ON_THE_PAGE = """
    const entry = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
    const pyodide = await entry.loadPyodide(args[0]);
    await pyodide.loadPackage("pixlift");
    return [pyodide.runPython("import pixlift; pixlift.EDITION"), loaderEdition, interpreterEdition, entry.version];
"""


class Project:
    """An app, with its own copies of pixlift and Pyodide, in which every part has an edition."""

    def __init__(self, folder):
        self.app, self.site, self.library = (
            folder / "app",
            folder / "www/some/where",
            folder / "lib",
        )
        self.pyodide = shutil.copytree(fetch.npm_package("pyodide", fetch.PYODIDE), folder / "dist")
        shutil.copytree(Path(pixlift.__file__).parent, self.library / "pixlift")
        self.app.mkdir()
        (self.app / "index.html").write_text(PAGE)
        (self.app / "main.js").write_text(MAIN)
        self.published = time.time() - 1000 * DAY

    def edit_app(self, n, model):
        (self.app / "app.py").write_text(f"{SCRIPT}\nEDITION = {n}")
        for name in ("data.txt", "opened.txt", "own.txt"):
            (self.app / name).write_text(str(n))
        (self.app / "model.onnx").write_bytes(MODELS[model])
        Image.new("L", (1, 1), n).save(self.app / "image.png")
        with ZipFile(self.app / WHEEL, "w") as wheel:
            wheel.writestr("extra.py", f"EDITION = {n}")
            wheel.writestr("extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")

    def edit_runtime(self, n):
        """Every module of ours notes its edition, and `moduleEdition` gives the oldest that ran."""
        noting = f"""(globalThis.moduleEditions ??= new Map()).set(import.meta.url, {n});
            globalThis.moduleEdition = () => Math.min(...moduleEditions.values());"""
        package = self.library / "pixlift"
        # The loaders that pages import never change, and a classic script has no import.meta.
        texts = json.loads((package / "cli/shipped.json").read_text())
        for name, text in texts.items():
            if re.fullmatch(r"worker/\w+\.js", name) and re.search(r"(?m)^(import|export) ", text):
                texts[name] += f"\n{noting}\n"
        (package / "cli/shipped.json").write_text(json.dumps(texts))
        for path, line in (
            (package / "__init__.py", f"EDITION = {n}"),
            (self.pyodide / "pyodide.mjs", f"globalThis.loaderEdition = {n};"),
            (self.pyodide / "pyodide.asm.mjs", f"globalThis.interpreterEdition = {n};"),
        ):
            with path.open("a") as file:
                file.write(f"\n{line}\n")

    def build(self, *flags):
        build_site(self.app, self.site, "--pyodide", self.pyodide, *flags, pixlift=self.library)
        self.published += DAY
        backdate(self.site, self.published)


def visit(driver, url):
    driver.get("about:blank")
    driver.get(url)
    wait_for(driver, "globalThis.ready")


def reload(driver):
    """As a visitor does. Firefox's driver would go round the cache."""
    driver.execute_script("window.ready = false; setTimeout(() => location.reload())")
    wait_across_reloads(driver, "window.ready")


def editions(app, runtime, model):
    return (
        dict.fromkeys(("script", "data", "opened", "package", "image"), app)
        | dict.fromkeys(("pixlift", "client", "worker", "loader", "interpreter"), runtime)
        | {"model": model}
    )


@pytest.mark.full
def test_a_returning_visitor_gets_what_changed_and_downloads_nothing_else(
    driver, browser_name, tmp_path
):
    has_cache = browser_name != "webkit"  # which keeps no cache on disk while it is driven
    project = Project(tmp_path)
    own = "return (await fetch('own.txt')).text()"
    project.edit_app(1, "pool")
    project.edit_runtime(1)
    project.build()
    with plain_host(tmp_path / "www") as host:
        url = f"{host.url}some/where/"
        visit(driver, url)
        assert run_js(driver, IN_A_WORKER) == editions(1, 1, "pool")
        assert host.sent.count("/some/where/pixlift/pyodide/pyodide-lock.json") == 1
        assert run_js(driver, ON_THE_PAGE, {"packages": ["pixlift"]}) == [1, 1, 1, fetch.PYODIDE]
        assert run_js(driver, own) == "1"

        project.edit_app(2, "identities")
        project.build()
        host.sent.clear()
        reload(driver)
        assert run_js(driver, IN_A_WORKER) == editions(2, 1, "identities")
        sent = {path.removeprefix("/some/where/") for path in host.sent}
        changed = {"app.py", "data.txt", "opened.txt", "model.onnx", "image.png", WHEEL}
        assert (sent == {*changed, "pixlift/folder.zip", "pixlift/files.json"}) == has_cache, sent
        assert run_js(driver, own) == ("1" if has_cache else "2")  # this is the host's to cache

        project.edit_runtime(2)
        project.build("--no-onnx")
        host.delays[".wasm"] = 0.5  # so that the start fails while the host is still being asked
        with pytest.raises(AssertionError, match=r"reload the page|did not load"):
            run_js(driver, IN_A_WORKER)  # in the page that stayed open
        host.delays.clear()
        host.sent.clear()
        visit(driver, url)
        assert run_js(driver, ON_THE_PAGE, {}) == [2, 2, 2, fetch.PYODIDE]
        assert run_js(driver, IN_A_WORKER) == editions(2, 2, None)
        large = [path for path in host.sent if "numpy" in path or path.endswith((".wasm", ".zip"))]
        assert (large == []) == has_cache, large

        project.build()
        reload(driver)
        assert run_js(driver, IN_A_WORKER) == editions(2, 2, "identities")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = tmp_path_factory.mktemp("hosting") / "app"
    app.mkdir()
    (app / "index.html").write_text(PAGE)
    (app / "main.js").write_text(MAIN)
    (app / "model.onnx").write_bytes(MODELS["pool"])
    (app / "app.py").write_text(
        "from pixlift.onnx import Session\nload = Session.load\ndef takes(feed): return True\n"
        "async def width(): return len((await load('model.onnx')).inputs['pixel_values'][1])\n"
    )
    return build_site(app, app.with_name("site"))


def test_a_first_visit_downloads_at_most_14_mb_and_a_model_brings_its_runtime(driver, site):
    def runtimes(host):
        return {path for path in host.sent if path.endswith(".wasm") or "/ort" in path}

    python = {"/pixlift/gzip/pyodide/pyodide.asm.wasm"}
    onnx = {
        "/pixlift/onnx/ort.wasm.bundle.min.mjs",
        "/pixlift/gzip/onnx/ort-wasm-simd-threaded.wasm",
    }
    for start, load in (
        (
            'window.python = await PythonWorker.start({ script: "app.py" })',
            'await python.call("width").finally(() => python.terminate())',
        ),
        (
            """const entry = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
            window.pyodide = await entry.loadPyodide({ packages: ["pixlift"] });
            pyodide.runPython("import pixlift")""",
            "await pyodide.runPythonAsync(args[0] + 'await width()')",
        ),
    ):
        with plain_host(site) as host:
            visit(driver, host.url)
            run_js(driver, start)
            assert 10e6 < sum(host.sizes) <= 14e6
            assert runtimes(host) == python
            assert [path for path in host.sent if re.search(r"/ui\b", path)] == []
            assert run_js(driver, f"return {load}", (site / "app.py").read_text()) == 4
            assert runtimes(host) == python | onnx


EVERY_WAY = {
    "index.html": """<!doctype html><link rel="icon" href="data:,"><link rel="stylesheet" href="a.css">
        <script src="classic.js"></script><script type="module" src="main.js"></script>""",
    "a.css": '@import "lib/b.css"; html { z-index: EDITION }',
    "lib/b.css": "html { order: EDITION }",
    "classic.js": "var classic = EDITION;",
    "lib/first.js": 'export { deep } from "./é deep.mjs"; export const first = EDITION;',
    "lib/é deep.mjs": "export const deep = EDITION;",
    "lib/computed.js": "export default EDITION;",
    "lib/aside.js": "postMessage(EDITION);",
    "lib/unused.js": "EDITION",
    "main.js": """import { deep, first } from "./lib/first.js";
        sessionStorage.ran = (sessionStorage.ran ?? "") + EDITION;
        const { default: computed } = await import("./lib/comp" + "uted.js");
        const { data } = await new Promise((resolve) => { new Worker("lib/aside.js").onmessage = resolve; });
        if (document.readyState !== "complete") await new Promise((resolve) => { onload = resolve; });
        const { zIndex, order } = getComputedStyle(document.documentElement);
        globalThis.ready = [EDITION, classic, first, deep, computed, data, +zIndex, +order];""",
}


def test_a_reload_gives_the_new_version_of_every_script_and_style(driver, browser_name, tmp_path):
    site = tmp_path / "www/some/where"

    def publish(edition):
        for name, text in EVERY_WAY.items():
            write(tmp_path / "app" / name, text.replace("EDITION", str(edition)))
        build_site(tmp_path / "app", site, "--no-onnx")
        backdate(site, time.time() - (100 - edition) * DAY)

    publish(1)
    with plain_host(tmp_path / "www") as host:
        visit(driver, f"{host.url}some/where/")
        for edition, before in ((2, ""), (3, "localStorage.clear()")):
            publish(edition)
            run_js(driver, before)
            reload(driver)
            assert run_js(driver, "return ready") == [edition] * 8
        reload(driver)
        assert run_js(driver, "return sessionStorage.ran") == "1233"  # and no old script ran
        if browser_name != "webkit":  # which, while it is driven, has no cache to look in
            assert "/some/where/lib/unused.js" not in host.sent


def test_the_entry_stands_for_the_client(driver, site):
    with plain_host(site) as host:
        visit(driver, host.url)
        found = run_js(
            driver,
            """const python = await PythonWorker.start({ script: "app.py" });
            const error = await python.call("takes").catch((error) => error);
            const taken = await python.call("takes", [early]);
            python.terminate();
            const isLive = early instanceof live(new MediaStream()).constructor;
            return [python instanceof PythonWorker, error instanceof PythonError, error.type, taken, isLive];""",
        )
    assert found == [True, True, "TypeError", True, True]


def test_a_wrong_type_for_modules_is_named(driver, site):
    with plain_host(site, {".mjs": "application/octet-stream"}) as host:
        visit(driver, host.url)
        with pytest.raises(AssertionError, match=r"\.mjs.*serves it as application/octet-stream"):
            run_js(driver, "await PythonWorker.start({ script: 'app.py' })")


def test_a_download_that_breaks_off_says_so(driver, site):
    with plain_host(site) as host:
        visit(driver, host.url)
        messages = run_js(
            driver,
            """const message = (promise) => promise.catch((error) => error.message);
            const python = await PythonWorker.start({ script: "app.py" });
            return Promise.all([
              message(python.call("load", ["model.onnx?cut"])).finally(() => python.terminate()),
              message(PythonWorker.start({ script: "app.py", files: { a: "model.onnx?cut" } }))]);""",
        )
    for message in messages:
        assert "model.onnx?cut: the download was cut short" in message
        assert "CORS" not in message


def test_a_video_seeks_on_our_server(driver, tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html>")
    clip = ROOT / "tests/fixtures/videos/vp9-bt709-limited-52-0-yuv420p.webm"
    with serving({"index.html": tmp_path / "index.html", "clip.webm": clip}) as server:
        driver.get(server.url)
        duration, reached = run_js(
            driver,
            """const video = Object.assign(document.createElement("video"), { src: "clip.webm", preload: "auto" });
            await new Promise((resolve) => { video.onloadeddata = resolve; });
            video.currentTime = video.duration / 2;
            await new Promise((resolve) => { video.onseeked = resolve; });
            return [video.duration, video.currentTime];""",
        )
    assert duration > 0
    assert reached == pytest.approx(duration / 2, rel=0.05)
