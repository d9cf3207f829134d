import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pixlift.cli import fetch, wheels
from pixlift.cli.app import visible_files
from pixlift.cli.runtime import LOCK, pyodide_files
from tests.harness.drivers import run_js
from tests.harness.server import serving
from tests.harness.sites import wait_for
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


def kernel_pyodide(folder):
    """Pyodide with NumPy, and with what the kernel imports at the versions in Pyodide's lock."""
    files = {name: path for name, path in pyodide_files(None).items() if "pixlift" not in name}
    stock = json.loads((fetch.npm_package("pyodide", fetch.PYODIDE) / LOCK).read_bytes())[
        "packages"
    ]
    stock["comm"] = stock["micropip"] | {"name": "comm", "version": "0.2.3", "imports": ["comm"]}
    lock, wanted = json.loads(files[LOCK].read_bytes()), ["ipython", "jedi", "micropip", "comm"]
    del lock["packages"]["pixlift"]
    for name in wanted:
        row = stock[name.replace("_", "-")]
        wheel = fetch.pyodide_wheel(row["name"], row["version"])
        files[wheel.name] = wheel
        lock["packages"][name.replace("_", "-")] = row | {
            "file_name": wheel.name,
            "sha256": wheels.digest(wheel),
        }
        wanted += [dependency for dependency in row["depends"] if dependency not in wanted]
    (folder / LOCK).write_text(json.dumps(lock))
    return files | {LOCK: folder / LOCK}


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
        files | {f"static/pyodide/{name}": path for name, path in kernel_pyodide(folder).items()}
    ) as hosted:
        yield hosted


def test_a_notebook_installs_the_wheel_and_shows_crops(driver, server):
    driver.get(f"{server.url}lab/index.html")
    wait_for(driver, "window.jupyterapp?.restored.then(() => true)")
    run_js(
        driver,
        """await jupyterapp.serviceManager.kernelspecs.ready;
        const notebook = await jupyterapp.commands.execute("notebook:create-new", { kernelName: "python" });
        await notebook.context.ready;
        await notebook.sessionContext.ready;
        notebook.model.cells.get(0).sharedModel.setSource(args[0]);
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
