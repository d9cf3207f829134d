"""Fixtures for the tests of PythonWorker: script/ as a built site, with a worker that has started."""

import shutil
from pathlib import Path

import pytest

from pixlift.cli import fetch
from tests.harness.clip_maker import hdr_clip
from tests.harness.drivers import run_js
from tests.harness.samples import FIXTURES
from tests.harness.sites import build_site, hosting, wait_for
from tools.toolchain import ROOT


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = shutil.copytree(Path(__file__).with_name("script"), tmp_path_factory.mktemp("w") / "app")
    (app / "lib").mkdir()
    (app / "lib/helper.py").write_text("NAME = 'helper'\n")
    (app / "labels.txt").write_text("café\n")
    (app / "extras.py").write_text(
        "import asyncio, iniconfig\nfrom lib import helper\nawait asyncio.sleep(0)\n"
        "def names(): return [iniconfig.__name__, helper.NAME, open('labels.txt').read()]\n"
    )
    # Safari has had it only since 17.4, so the page and the worker both go without.
    (app / "app.py").write_text(f"{(app / 'app.py').read_text()}\ndel js.Promise.withResolvers\n")
    shutil.copy(fetch.pyodide_wheel("iniconfig", "2.3.1"), app)
    shutil.copy(FIXTURES / "videos/steps.mp4", app)
    (app / "hlg.mp4").write_bytes(hdr_clip([(128, 128, 128)] * 2, "hlg"))
    shutil.copy(ROOT / "web/sample.jpg", app)
    site = build_site(app, app.with_name("site"))
    (site / "broken.py").write_text("x = 1\ndef oops(:\n")  # which a build would refuse
    with hosting(site) as hosted:
        yield hosted


@pytest.fixture(scope="module")
def js(driver, server):
    """Runs a snippet on the page, where `python` is a worker that has started."""
    driver.get(server.site_url)
    wait_for(driver, "!!window.PythonWorker")
    run_js(driver, "delete Promise.withResolvers")
    run_js(driver, "window.python = await PythonWorker.start({ script: 'app.py' })")
    return lambda body, *arguments: run_js(driver, body, *arguments)
