import os
import subprocess
from pathlib import Path

import pytest

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from tests.harness.drivers import run_js
from tests.harness.lowest import lowest_python
from tests.harness.server import serving
from tools.toolchain import ROOT
from tools.wheel import INSTALLED, built_wheel

pytestmark = pytest.mark.full

NOT_ON_THE_LOWEST = (
    # These test the project's own tools.
    "test_build_script",
    "test_c_interface",
    # These are slow, and measure the tiles of our own kernels.
    "test_memory_bounds",
    # These are slow, and make the same calls of NumPy as smaller tests do.
    "size_of_photos",
    "test_a_family_on_the_desktop",
    "idf1",
    "test_thousands_of_boxes",
    # Pillow is its oracle, and before 12.1 it reads the transparency of some PNGs differently.
    "test_any_png_decodes_as_in_pillow",
    # Its oracle is pillow-heif 1.9, and earlier ones differ at two edges of a turned, odd-sized photo.
    "test_heic_is_upright_and_as_pillow_heif_reads_it",
)


def test_the_oldest_pyodide(driver, tmp_path):
    check_the_module_and_the_js_boundary(driver, "0.27.7", tmp_path)


@pytest.mark.one_browser
def test_a_pyodide_between_that_and_the_pinned_one(driver, tmp_path):
    check_the_module_and_the_js_boundary(driver, "0.29.5", tmp_path)


def check_the_module_and_the_js_boundary(driver, version, tmp_path):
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


def test_the_desktops_tests_pass_on_the_lowest_versions_that_we_allow():
    command = [lowest_python(), "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    chosen = " and not ".join(["(desktop-numpy or not conformance)", *NOT_ON_THE_LOWEST])
    command += ["tests/conformance", "tests/desktop", "-k", chosen, "--fuzz-cases=500"]
    environment = os.environ | {"PYTHONPATH": f"{INSTALLED}:{ROOT}"}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
