import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pixlift.cli.app import visible_files
from tests.harness.drivers import run_js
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


def test_a_notebook_installs_the_wheel_and_shows_crops(driver, server):
    driver.get(f"{server.url}lab/index.html")
    wait_for(driver, "window.jupyterapp?.restored.then(() => true)")
    run_js(driver, OPEN_NOTEBOOK)
    # IPython starts in 15 s on an idle machine, and several times that beside other browsers.
    wait_for(driver, "notebook.sessionContext.session?.kernel?.status === 'idle'", seconds=400)
    run_js(
        driver,
        """notebook.model.cells.get(0).sharedModel.setSource(args[0]);
        await jupyterapp.commands.execute("notebook:run-all-cells");""",
        CELL.replace("install /", f"install {server.url}"),
    )
    assert (
        wait_for(driver, "document.querySelector('.jp-OutputArea')?.innerText").split()[-1]
        == "'wasm'"
    )
    source = wait_for(driver, "document.querySelector('.jp-RenderedImage img')?.src")
    sheet = np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))
    ramp = np.arange(48).reshape(4, 4, 3)
    assert sheet[:, :4, :3].tolist() == ramp.tolist()
    assert sheet[:, 8:, :3].tolist() == ramp[::-1].tolist()
    assert sheet[0, :, 3].tolist() == [255] * 4 + [0] * 4 + [255] * 4
