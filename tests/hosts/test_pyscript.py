import json

import pytest

from pixlift.cli import fetch, isolation
from pixlift.cli.app import visible_files
from tests.harness.server import serving
from tests.harness.sites import wait_for
from tests.hosts.distribution import pyodide_with
from tools.wheel import built_wheel

pytestmark = pytest.mark.full

SCRIPT = """
import json, js, numpy as np, pixlift
from pyscript import document
canvas = js.OffscreenCanvas.new(1, 1)
pixlift.draw(np.arange(25, dtype=np.uint8).reshape(5, 5), canvas)
crops = pixlift.crop_and_resize(canvas, [[0, 0.5, 0.25, 1]], crop_size=(2, 3))
# A video is drawn through a script that, without a site, comes from the wheel.
frame = js.VideoFrame.new(js.Uint8Array.new(6).fill(128), format="I420", codedWidth=2, codedHeight=2, timestamp=0)
grey = round(pixlift.from_pixels(frame).mean(), -1)
frame.close()
found = pixlift.diagnostics()
document.title = json.dumps([found["backend"], found["features"]["HTMLCanvasElement"], crops[0, ..., 0].tolist(), grey])
"""


@pytest.mark.parametrize("place", ["", "worker"], ids=["page", "worker"])
def test_pyscript_runs_the_wheel(driver, place, tmp_path):
    pyodide = pyodide_with(tmp_path, "micropip")
    files = visible_files(fetch.npm_package("@pyscript/core", "0.7.31") / "dist")
    files |= {f"pyodide/{name}": path for name, path in pyodide.items()}
    files |= {"index.html": tmp_path / "index.html", built_wheel().name: built_wheel()}
    # PyScript's workers reach the document through shared memory.
    with serving(files, isolation.HEADERS) as server:
        config = {
            "interpreter": f"{server.url}pyodide/pyodide.mjs",
            "packages": [server.url + built_wheel().name],
            "packages_cache": "never",
        }
        (tmp_path / "index.html").write_text(
            '<!doctype html><script type="module" src="core.js"></script>'
            f"<script type='py' {place} config='{json.dumps(config)}'>{SCRIPT}</script>"
        )
        driver.get(server.url)
        found = json.loads(wait_for(driver, "document.title"))
    assert found == ["wasm", not place, [[2, 3, 4], [7, 8, 9]], 130]
