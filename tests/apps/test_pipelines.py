"""`pipeline` in a built site, on a host with no special headers."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from tests.harness.drivers import run_js
from tests.harness.model_folders import COLOURS, folder_files, write_folder
from tests.harness.sites import build_site, plain_host, wait_for

pytestmark = pytest.mark.usually_in("chromium")

# `painted(n)` is a canvas of the nth colour.
PRELUDE = """const python = await starting;
const painted = (n, size = 8) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const context = canvas.getContext("2d");
  context.fillStyle = ["#f00", "#0f0", "#00f"][n % 3];
  context.fillRect(0, 0, size, size);
  return canvas;
};
const fileOf = (canvas) => new Promise((resolve) => canvas.toBlob(resolve));
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = tmp_path_factory.mktemp("pipelines") / "app"
    shutil.copytree(Path(__file__).with_name("pipelines"), app)
    for name, graph in (("colours", "mean colour"), ("detr", "DETR"), ("matting", "matting")):
        write_folder(app / name, folder_files(graph))
    return build_site(app, app.with_name("site"))


@pytest.fixture(scope="module")
def run(driver, site):
    with plain_host(site) as server:
        driver.get(server.url)
        wait_for(driver, "!!window.starting")
        yield lambda script: run_js(driver, PRELUDE + script)


def test_it_takes_the_browsers_pictures_and_its_results_reach_the_page(run):
    images = "[painted(0), await fileOf(painted(1)), painted(2).getContext('2d').getImageData(0, 0, 2, 2)]"
    assert run(f"return python.call('labels', {images})") == COLOURS

    classes, objects, matte = run("""
        const [classes, objects, matte] = await python.call("results", [painted(0, 100)]);
        return [[classes.labels[0], classes.scores.data.length], objects, [matte.shape, matte.data[77]]];""")
    assert (classes, matte) == (["red", 3], [[100, 100], 1])
    # The stand-in adds each channel's normalised mean to the logits 9, 0, 0 and 0.
    odds = np.exp([9 + 0.515 / 0.229, -0.456 / 0.224, -0.406 / 0.225, 0])
    assert objects[0] == {
        "box": pytest.approx([15, 20, 45, 60]),
        "score": pytest.approx(odds[0] / odds.sum()),
        "class": 0,
        "label": "red",
    }


def test_each_answers_in_order_from_a_worker_for_each_core_with_flat_memory(driver, run):
    def workers():
        targets = driver.execute_cdp_cmd("Target.getTargets", {})["targetInfos"]
        return sum(target["type"] == "worker" for target in targets) - 1  # one is Python's

    # The first files take the longest to decode.
    files = "await Promise.all([1500, 900, 8, 8, 8, 8].map((size, n) => fileOf(painted(n, size))))"
    assert run(f"return python.call('each', [{files}])") == COLOURS * 2
    heaps = run("return python.call('many', [90])")
    assert (len(heaps), heaps[-1]) == (90, heaps[30])

    can_count = driver.name == "chrome"
    cores = run("return navigator.hardwareConcurrency")
    assert not can_count or min(cores, 8) <= workers() <= cores
    run("await python.call('close')")
    deadline = time.monotonic() + 20
    while can_count and workers():
        assert time.monotonic() < deadline
        time.sleep(0.1)
