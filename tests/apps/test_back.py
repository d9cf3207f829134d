"""Leaving a page that runs Python and models, and going back to it. WebKit has its own settings."""

import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.harness.drivers import run_js, start_browser
from tests.harness.samples import fixture
from tests.harness.sites import build_site, hosting, wait_for

pytestmark = pytest.mark.full

FILES = {
    "index.html": '<!doctype html><body><script type="module" src="main.js"></script>',
    "away.html": "<!doctype html><body>",
    "main.js": """import { PythonWorker } from "./pixlift/client.js";
addEventListener("pagehide", ({ persisted }) => sessionStorage.setItem("wasKept", persisted));
window.python = await PythonWorker.start({ script: "app.py" });""",
    "page.html": '<!doctype html><body><script type="module" src="page.js"></script>',
    "page.js": """import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";
const pyodide = await loadPyodide({ packages: ["pixlift"] });
await pyodide.runPythonAsync(await (await fetch("app.py")).text());
window.hasModel = true;""",
    "app.py": """import numpy as np, pixlift
model = await pixlift.onnx.Session.load("model.onnx", worker=True)
async def mean(level):
    outputs = await model.run({"pixel_values": np.full((1, 3, 224, 224), level, "f4")})
    return outputs["logits"].mean()""",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("back") / "app"
    app.mkdir()
    for name, text in FILES.items():
        (app / name).write_text(text)
    names, graphs = fixture("onnx_graphs")
    (app / "model.onnx").write_bytes(graphs[str(names.index("mean colour"))].tobytes())
    with hosting(build_site(app, app.with_name("site"))) as hosted:
        yield hosted


def threads_of(process):
    """The names of the threads of a process, and of all that it has started."""
    names = []
    for thread in Path(f"/proc/{process}/task").glob("*"):
        with suppress(OSError):  # it has just ended
            names.append((thread / "comm").read_text().strip())
            for child in (thread / "children").read_text().split():
                names += threads_of(child)
    return names


def wait_for_webkit_workers(driver, count):
    deadline = time.monotonic() + 30
    while (found := threads_of(driver.service.process.pid).count("WebCore: Worker")) != count:
        assert time.monotonic() < deadline, f"{found} workers run; expected {count}"
        time.sleep(0.1)


def test_no_worker_outlasts_a_page_that_is_left_and_back_starts_it_again(browser_name, server):
    is_webkit = browser_name == "webkit"  # the others may drop the page, or keep an ended thread
    with start_browser(browser_name, own_settings=True) as driver:
        driver.get(server.site_url)
        wait_for(driver, "!!window.python", 120)
        run_js(driver, "window.isOld = true")
        if is_webkit:
            wait_for_webkit_workers(driver, 2)
        driver.get(f"{server.site_url}away.html")
        if is_webkit:
            wait_for(driver, "sessionStorage.wasKept === 'true'")
            wait_for_webkit_workers(driver, 0)

        driver.back()
        deadline = time.monotonic() + 120
        # An asynchronous script would fail if the page reloaded under it.
        while not driver.execute_script("return !!window.python && !window.isOld"):
            assert time.monotonic() < deadline, "the page did not start again"
            time.sleep(0.1)
        assert run_js(driver, "return python.call('mean', [0.5])") == pytest.approx(0.5)
        if is_webkit:  # and Python on the page, whose model has the only worker
            driver.get(f"{server.site_url}page.html")
            wait_for(driver, "window.hasModel", 120)
            wait_for_webkit_workers(driver, 1)
            driver.get(f"{server.site_url}away.html")
            wait_for_webkit_workers(driver, 0)
