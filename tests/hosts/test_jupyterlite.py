import base64
import io
import json
import subprocess
import sys
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.common import TimeoutException
from urllib3.exceptions import ReadTimeoutError

from pixlift.cli.app import visible_files
from tests.harness.drivers import run_js, start_browser
from tests.harness.server import serving
from tests.harness.sites import wait_for
from tests.hosts.distribution import pyodide_with
from tools.bootstrap import virtual_environment
from tools.wheel import built_wheel

pytestmark = pytest.mark.full

JUPYTERLITE = [
    *("jupyterlite-core==0.8.8", "jupyterlite-pyodide-kernel==0.8.8", "doit==0.37.0"),
    *("jupyter_core==5.9.1", "pkginfo==2.0", "platformdirs==4.16.0", "traitlets==5.16.1"),
]
CELL = f"""
%pip install /{built_wheel().name}
import js, numpy as np, pixlift
canvas = js.OffscreenCanvas.new(1, 1)
pixlift.draw(np.arange(48, dtype=np.uint8).reshape(4, 4, 3), canvas)
crops = pixlift.crop_and_resize(canvas, [[0, 0, 1, 1], [1, 0, 0, 1]], crop_size=(4, 4))
pixlift.show(crops, max_value=255)
pixlift.get_backend()
"""
# With no GPU, painting the kernel's spinner would take WebKit as much work as starting the kernel.
OPEN_NOTEBOOK = """
    document.head.appendChild(document.createElement("style")).textContent =
      "*, ::before, ::after { animation: none !important }";
    await jupyterapp.serviceManager.kernelspecs.ready;
    window.notebook = await jupyterapp.commands.execute("notebook:create-new", { kernelName: "python" });
    await notebook.context.ready;
    await notebook.sessionContext.ready;
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyterlite")
    kernel = {"pyodideUrl": "./static/pyodide/pyodide.mjs", "disablePyPIFallback": True}
    settings = {
        "exposeAppInBrowser": True,
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel},
    }
    (folder / "jupyter-lite.json").write_text(json.dumps({"jupyter-config-data": settings}))
    tools = virtual_environment("jupyterlite", Path(sys.executable), JUPYTERLITE)
    subprocess.run(
        [tools / "jupyter-lite", "build", "--no-sourcemaps"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    files = visible_files(folder / "_output") | {built_wheel().name: built_wheel()}
    with serving(
        files
        | {
            f"static/pyodide/{name}": path
            for name, path in pyodide_with(folder, "ipython", "jedi", "micropip", "comm").items()
        }
    ) as hosted:
        yield hosted


@contextmanager
def browser_that_may_freeze(name):
    """A frozen one does not even report that a script timed out, or answer when told to quit."""
    with start_browser(name) as driver:
        connection = driver.command_executor.client_config
        connection.timeout = 130
        try:
            yield driver
        finally:
            connection.timeout = 10


def run_cell(browser_name, server):
    """The text and the image's URL that CELL puts out, in a browser of its own."""
    with browser_that_may_freeze(browser_name) as driver:
        driver.get(f"{server.url}lab/index.html")
        wait_for(driver, "window.jupyterapp?.restored.then(() => true)")
        run_js(driver, OPEN_NOTEBOOK)
        run_js(driver, "await notebook.sessionContext.session.kernel.info")
        run_js(
            driver,
            """notebook.model.cells.get(0).sharedModel.setSource(args[0]);
            await jupyterapp.commands.execute("notebook:run-all-cells");""",
            CELL.replace("install /", f"install {server.url}"),
        )
        return (
            wait_for(driver, "document.querySelector('.jp-OutputArea')?.innerText"),
            wait_for(driver, "document.querySelector('.jp-RenderedImage img')?.src"),
        )


@pytest.mark.one_browser
def test_a_notebook_installs_the_wheel_and_shows_crops(browser_name, server):
    """JupyterLite stalls in WebKitGTK now and then, so only there a timeout gets a second try."""
    try:
        text, source = run_cell(browser_name, server)
    except (TimeoutException, ReadTimeoutError):
        if browser_name != "webkit":
            raise
        warnings.warn(f"JupyterLite stalled, at:\n{traceback.format_exc(2)}", stacklevel=1)
        text, source = run_cell(browser_name, server)
    assert text.split()[-1] == "'wasm'"
    sheet = np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))
    ramp = np.arange(48).reshape(4, 4, 3)
    assert sheet[:, :4, :3].tolist() == ramp.tolist()
    assert sheet[:, 8:, :3].tolist() == ramp[::-1].tolist()
    assert sheet[0, :, 3].tolist() == [255] * 4 + [0] * 4 + [255] * 4
