"""A generated page while its app changes: under `serve`, and on a host from build to build."""

import time

import pytest

from pixlift.cli.contents import Contents
from pixlift.cli.live import AppServer
from tests.apps.pages import backdate, wait_across_reloads
from tests.harness.drivers import run_js
from tests.harness.folders import write
from tests.harness.model_hosts import model_folder, running_hub
from tests.harness.server import running
from tests.harness.sites import build_site, plain_host, wait_for

pytestmark = pytest.mark.usually_in("chromium")

APP = """
import helper
from pixlift import ui

@ui.page
def greet(name: str = "you"):
    return f"{helper.WORD}, {name}"
"""
WITH_MODELS = """
import os
import numpy as np
import pixlift
from pixlift import ui

os.environ["HF_ENDPOINT"] = HUB
models = [await pixlift.pipeline("hf://owner/name", threads=2, worker=w) for w in (False, True)]

@ui.page
async def answer(level: int = 0):
    picture = np.full((4, 4, 3), level, "u1")
    return str([(int((await model(picture))[0]), model.session.threads) for model in models])
"""
ORDER = "getComputedStyle(document.documentElement).order"


def says(words):
    return f"document.body?.innerText.includes({words!r})"


def served(app, port=0, extras=()):
    return running(AppServer(Contents(app, None, extras), port))


@pytest.mark.one_browser
def test_serve_gives_a_hubs_model_threads_and_reloads_for_a_style(driver, tmp_path):
    with running_hub() as hub:
        hub.commit(model_folder(1, 2))
        write(tmp_path / "app.py", WITH_MODELS.replace("HUB", repr(hub.url)))
        write(tmp_path / "style.css", "html { order: 1 }")
        with served(tmp_path, extras=["onnx"]) as server:
            driver.get(server.url)
            wait_for(driver, says("[(12, 2), (12, 2)]"))
            write(tmp_path / "style.css", "html { order: 2 }")
            wait_across_reloads(driver, f"{ORDER} === '2'")
            driver.get("about:blank")


@pytest.mark.one_browser
def test_a_save_reloads_whatever_went_before(driver, tmp_path):
    write(tmp_path / "app.py", f"{APP}\ndef oops(:")
    with served(tmp_path) as server:
        driver.get(server.url)
        wait_for(driver, says("SyntaxError"))
        run_js(driver, "window.isOld = true")
    time.sleep(0.6)  # so that the page asks while there is no server

    with served(tmp_path, server.server_port):
        time.sleep(0.6)
        assert run_js(driver, "return window.isOld")
        (tmp_path / "app.py").rename(tmp_path / "app.py~")
        wait_across_reloads(driver, says("the site has no such file"))
        write(tmp_path / "helper.py", "WORD = 'Hello'")
        write(tmp_path / "app.py", APP)
        wait_across_reloads(driver, "!!document.querySelector('main')")
        write(tmp_path / "helper.py", "WORD = 'Howdy'")
        wait_across_reloads(driver, says("Howdy, you"))
        driver.get("about:blank")


@pytest.mark.one_browser
def test_a_built_page_works_under_any_path_and_is_kept_fresh(driver, tmp_path):
    app, site = tmp_path / "app", tmp_path / "www/some where"
    write(app / "é/app.py", APP)

    def publish(word, order):
        write(app / "é/helper.py", f"WORD = {word!r}")
        write(app / "é/style.css", f"html {{ order: {order} }}")
        backdate(build_site(app, site, "--no-onnx"), time.time() - 1e7 / order)

    publish("Hello", 1)
    with plain_host(tmp_path / "www") as host:
        driver.get(f"{host.url}some where/é")
        wait_for(driver, f"{says('Hello, you')} && {ORDER} === '1'")
        publish("Howdy", 2)
        driver.execute_script("setTimeout(() => location.reload())")
        wait_across_reloads(driver, f"{says('Howdy, you')} && {ORDER} === '2'")
