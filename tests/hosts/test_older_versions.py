import os
import subprocess
from pathlib import Path

import pytest

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.cache import conda_environment
from tests.harness.drivers import run_js
from tests.harness.server import serving
from tools.bootstrap import virtual_environment
from tools.toolchain import ROOT
from tools.wheel import INSTALLED, built_wheel

pytestmark = pytest.mark.full


@pytest.mark.parametrize("version", ["0.27.7", "0.29.5", fetch.PYODIDE])
def test_the_module_and_the_js_boundary_in_pyodide(driver, version, tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html>")
    files = visible_files(fetch.npm_package("pyodide", version)) | visible_files(tmp_path)
    with serving(files | {"wheel": built_wheel()}) as server:
        driver.get(server.url)
        found = run_js(
            driver,
            """const pyodide = await (await import(`${location.href}pyodide.mjs`)).loadPyodide();
            pyodide.unpackArchive(await (await fetch("wheel")).arrayBuffer(), "zip", { extractDir: "wheel" });
            pyodide.runPython(args[0]);
            await pyodide.runPythonAsync("await promises()");
            return pyodide.version;""",
            Path(__file__).with_name("without_numpy.py").read_text(),
        )
    assert found == version


def test_the_oldest_python_and_numpy_give_the_oracles_results():
    python = conda_environment("oldest", "python=3.11") / "bin/python"
    tools = virtual_environment(
        "oldest",
        python,
        [
            "werkzeug==3.0.0",
            "filelock==3.12.0",
            "pathspec==0.12.0",
            "numpy==2.0.2",
            "pytest==9.2.0",
        ],
    )
    code = """
import pixlift.cli.__main__, pixlift.onnx, pixlift.testing, pixlift.webgl, pixlift.worker.calls
from pixlift import *
from tests.conformance import test_crop_and_resize as crops, test_non_max_suppression as boxes
from tests.conformance import test_from_config as processors, test_resize as resizes, test_warp as warps
crops.check_tensorflow_cases(lambda *image: True)
boxes.test_chooses_the_boxes_that_tensorflow_does()
for recipe in resizes.RECIPES:
    resizes.test_equals_the_library(*recipe)
for family in processors.FAMILIES:
    processors.check_family(family)
warps.test_equals_opencv('bicubic')
"""
    environment = os.environ | {"PYTHONPATH": f"{INSTALLED}:{ROOT}"}
    subprocess.run([tools / "python", "-Werror", "-c", code], env=environment, check=True)
