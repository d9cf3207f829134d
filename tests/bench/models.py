"""A model in Chromium: on threads, in a worker of its own, and beside a camera's preview."""

import tempfile
from pathlib import Path

from pixlift.cli.app import visible_files
from pixlift.cli.isolation import HEADERS
from pixlift.cli.runtime import runtime_files
from tests.bench.camera import FLAGS
from tests.harness.drivers import run_js, start_browser
from tests.harness.samples import fixture
from tests.harness.server import serving
from tests.harness.sites import wait_for


def site(folder):
    files = visible_files(Path(__file__).with_name("page")) | runtime_files(None, ["onnx"])
    for name, wanted in (("sessions", "slow.onnx"), ("onnx_graphs", "pool")):
        names, contents = fixture(name)
        files[wanted] = folder / wanted
        files[wanted].write_bytes(contents[str(names.index(wanted))].tobytes())
    return files


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(site(Path(folder)), HEADERS) as server,
        start_browser("chromium", FLAGS) as driver,
    ):
        driver.get(f"{server.url}models.html")
        wait_for(driver, "!!window.measure")
        return run_js(driver, "return measure()")
