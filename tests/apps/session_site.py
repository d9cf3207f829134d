"""sessions/ as a built site, with its models. The benchmark uses it too."""

import shutil
from pathlib import Path

import numpy as np

from tests.harness.drivers import run_js
from tests.harness.samples import fixture
from tests.harness.sites import wait_for


def write_models(folder):
    names, contents = fixture("sessions")
    (folder / "weights").mkdir(parents=True)
    for number, name in enumerate(names):
        (folder / name).write_bytes(contents[str(number)].tobytes())
    np.arange(64, dtype="f4").tofile(folder / "weights/a #1.bin")
    # Only its start is used. The rest makes it a download of many pieces.
    np.full(6_000_000, 0.5, "f4").tofile(folder / "b.bin")
    return folder


def session_app(folder):
    app = shutil.copytree(Path(__file__).with_name("sessions"), folder / "app")
    write_models(app / "models")
    return app


def opened(driver, url):
    """A function that calls one of the app's, by its name."""
    driver.get(url)
    wait_for(driver, "!!window.starting")
    return lambda name, *arguments: run_js(
        driver, "return (await starting).call(...args)", name, arguments
    )
