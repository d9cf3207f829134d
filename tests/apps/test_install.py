"""pixlift, installed outside the checkout as a user installs it, through to a page that works."""

import functools
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ImageFilter import GaussianBlur

from pixlift.cli import fetch, wheels
from pixlift.cli.cache import conda_environment
from tests.apps.pages import drop, wait_across_reloads, wait_for_canvas
from tests.harness.drivers import run_js
from tests.harness.environments import distribution
from tests.harness.samples import noise
from tests.harness.server import serving
from tests.harness.sites import build_site, hosting, wait_for
from tests.harness.wheels import make_wheel
from tools.toolchain import ROOT
from tools.wheel import built_wheel

pytestmark = pytest.mark.usually_in("chromium")

OUTSIDE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def repository(folder):
    """A git repository of the working tree, so that uncommitted changes are tested too."""
    listed = subprocess.check_output(
        ["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture
def command(tmp_path_factory):
    return install("wheel", tmp_path_factory.getbasetemp())


@functools.cache
def install(way, base):
    """The `pixlift` of a new environment. From the wheel, it is Python 3.11 with the `cli` extra."""
    folder = base / f"from-{way}"
    wanted = (
        f"{built_wheel()}[cli]" if way == "wheel" else f"git+file://{repository(folder / 'copy')}"
    )
    oldest = conda_environment("oldest", "python=3.11") / "bin/python"
    subprocess.run(
        [oldest if way == "wheel" else sys.executable, "-m", "venv", folder / "venv"], check=True
    )
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", wanted], check=True, env=OUTSIDE)
    return folder / "venv/bin/pixlift"


def wait_for_blur(driver, sigma):
    """Give the page a photo, once its slider starts there, and wait for Pillow's result."""
    wait_across_reloads(driver, f"document.querySelector('[type=range]')?.value === '{sigma}'")
    photo = Image.fromarray(noise((6, 8, 3))).resize((160, 120), Image.NEAREST)
    photo.save(saved := io.BytesIO(), "png")
    drop(driver, "photo.png", saved.getvalue())
    wait_for_canvas(driver, "canvas.picture", np.array(photo.filter(GaussianBlur(sigma))), 0)


def check_build(command, driver, folder, sigma):
    subprocess.run(
        [command, "build", "my app", "--out", "site"], check=True, cwd=folder, env=OUTSIDE
    )
    (wheel,) = (folder / "site/pixlift/pyodide").glob("pixlift-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "pixlift/__init__.pyc" in archive.namelist()
    with hosting(folder / "site") as host:
        driver.get(host.site_url)
        wait_for_blur(driver, sigma)
        assert not host.missing


@pytest.mark.full
@pytest.mark.one_browser
def test_init_serve_and_build(command, driver, tmp_path):
    options = {"cwd": tmp_path, "env": OUTSIDE, "text": True}
    subprocess.run([command, "init", "my app"], check=True, **options)
    with subprocess.Popen(
        [command, "serve", "my app/app.py", "--port", "0"], stdout=subprocess.PIPE, **options
    ) as server:
        try:
            driver.get(re.search(r"http://localhost:\d+/", server.stdout.readline())[0])
            wait_for_blur(driver, 8)
            script = tmp_path / "my app/app.py"
            script.write_text(script.read_text().replace("= 8)", "= 3)"))
            wait_for_blur(driver, 3)
        finally:
            server.terminate()

    check_build(command, driver, tmp_path, 3)


@pytest.mark.full
@pytest.mark.one_browser
def test_an_install_from_git_builds_a_site(driver, tmp_path):
    command = install("git", tmp_path)
    subprocess.run([command, "init", "my app"], check=True, cwd=tmp_path, env=OUTSIDE)
    check_build(command, driver, tmp_path, 8)


@pytest.mark.full
def test_build_needs_nothing_but_python(command, tmp_path):
    """No npm on PATH, and nothing in the cache."""
    (tmp_path / "bin").mkdir()
    bare = OUTSIDE | {"PATH": str(tmp_path / "bin"), "PIXLIFT_CACHE": str(tmp_path / "cache")}
    options = {"cwd": tmp_path, "env": bare, "text": True, "check": True, "capture_output": True}
    subprocess.run([command, "init", "app"], **options)
    first, second = (
        subprocess.run([command, "build", "app", "--out", "site", "--no-onnx"], **options)
        for _ in range(2)
    )
    assert re.search("(?s)fetching nodejs.*fetching pyodide.*fetching numpy", first.stderr)
    assert "fetching" not in second.stderr
    assert (tmp_path / "site/pixlift/pyodide/pyodide.asm.wasm").stat().st_size > 1e6


def test_a_failed_compile_leaves_no_wheel(tmp_path):
    compiler = tmp_path / "em++"  # stands for an activated emsdk, which the build prefers
    compiler.write_text("#!/bin/sh\necho 'this compiler is broken' >&2\nexit 1\n")
    compiler.chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT],
        env=OUTSIDE | {"PATH": f"{tmp_path}:{OUTSIDE['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert "this compiler is broken" in done.stdout + done.stderr
    assert done.returncode
    assert not list(tmp_path.glob("*.whl"))


def test_micropip_installs_the_wheel(driver):
    micropip = fetch.pyodide_wheel("micropip", "0.11.1")
    with serving(distribution() | {micropip.name: micropip}) as server:
        driver.get(f"{server.url}module_test.html")
        backend = run_js(
            driver,
            """const pyodide = await (await import(`${args[0]}pyodide.mjs`)).loadPyodide();
            await pyodide.loadPackage(["numpy", args[0] + args[1]]);
            await pyodide.pyimport("micropip").install(args[0] + args[2]);
            return pyodide.runPython("import pixlift; pixlift.get_backend()");""",
            *(server.url, micropip.name, built_wheel().name),
        )
    assert backend == "wasm"


@pytest.mark.full
@pytest.mark.one_browser
def test_a_named_distribution_brings_its_packages_and_meets_requirements(driver, tmp_path):
    distribution = shutil.copytree(
        fetch.npm_package("pyodide", fetch.PYODIDE), tmp_path / "pyodide"
    )
    lock = json.loads((distribution / "pyodide-lock.json").read_bytes())
    for name, version in (("iniconfig", "2.3.1"), ("pluggy", "1.7.0"), ("numpy", fetch.NUMPY)):
        wheel = Path(shutil.copy(fetch.pyodide_wheel(name, version), distribution))
        lock["packages"][name] |= {
            "file_name": wheel.name,
            "sha256": wheels.digest(wheel),
            "depends": [],
        }
    (distribution / "pyodide-lock.json").write_text(json.dumps(lock))
    app = shutil.copytree(Path(__file__).with_name("script"), tmp_path / "app")
    make_wheel(app / "wheels", "top", needs=["pluggy", "numpy"], source="import pluggy")
    (app / "requirements-browser.txt").write_text("--no-index\n--find-links wheels\ntop\n")
    (app / "app.py").write_text("import iniconfig, pixlift, top\nbackend = pixlift.get_backend\n")
    with hosting(build_site(app, tmp_path / "site", "--pyodide", distribution)) as host:
        driver.get(host.site_url)
        wait_for(driver, "!!window.PythonWorker")
        start = "await PythonWorker.start({ script: 'app.py', packages: ['iniconfig'] })"
        assert run_js(driver, f"return ({start}).call('backend')") == "wasm"
