import os
import subprocess
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.cache import conda_environment, text_file
from tests.harness.drivers import run_js
from tests.harness.server import serving
from tools.bootstrap import pinned, virtual_environment
from tools.toolchain import ROOT
from tools.wheel import INSTALLED, built_wheel

pytestmark = pytest.mark.full

NOT_ON_THE_LOWEST = (
    # These test the project's own tools.
    "test_build_script",
    "test_c_interface",
    # Pillow is its oracle, and before 12.1 it reads the transparency of some PNGs differently.
    "test_any_png_decodes_as_in_pillow",
    # Its oracle is pillow-heif 1.9, and earlier ones differ at two edges of a turned, odd-sized photo.
    "test_heic_is_upright_and_as_pillow_heif_reads_it",
)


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


def name_of(requirement):
    return canonicalize_name(Requirement(requirement).name)


def lowest_environment():
    """The `bin` folder of the oldest Python and libraries that pyproject.toml allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = chain(project["dependencies"], *project["optional-dependencies"].values())
    lowest = {name_of(line): line.replace(">=", "==") for line in allowed}
    assert all("==" in line for line in lowest.values()), "a dependency has no lowest version"
    others = [line for line in pinned("build") + pinned("test") if name_of(line) not in lowest]
    constraints = text_file("\n".join(others))
    python = conda_environment("oldest", "python" + project["requires-python"].replace(">=", "=="))
    return virtual_environment(
        "oldest",
        python / "bin/python",
        [*lowest.values(), "pytest", "pytest-pyodide", "hypothesis", f"--constraint={constraints}"],
    )


def test_the_desktops_tests_pass_on_the_lowest_versions_that_we_allow():
    command = [lowest_environment() / "python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    chosen = " and not ".join(["(desktop-numpy or not conformance)", *NOT_ON_THE_LOWEST])
    command += ["tests/conformance", "tests/desktop", "-k", chosen, "--fuzz-cases=500"]
    environment = os.environ | {"PYTHONPATH": f"{INSTALLED}:{ROOT}"}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
