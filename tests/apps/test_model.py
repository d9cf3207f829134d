"""The classifier example with a real model, against desktop Python. It runs with --model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.drivers import run_js
from tests.harness.sites import build_site, hosting, wait_for
from tools.bootstrap import virtual_environment
from tools.toolchain import ROOT

pytestmark = pytest.mark.model

MODEL = "microsoft/resnet-50"
INPUT_DIGEST = """

async def input_digest(file):
    import hashlib
    return hashlib.sha256(prepare(await pixlift.read_image(file)).batch.tobytes()).hexdigest()
"""


def oracle_python():
    """$PIXLIFT_ORACLE_PYTHON, or else a cached environment of several gigabytes."""
    if chosen := os.environ.get("PIXLIFT_ORACLE_PYTHON"):
        return chosen
    pins = (ROOT / "tests/oracle/requirements.txt").read_text().splitlines()
    needed = [
        pin
        for pin in pins
        if pin.startswith(("onnx=", "pillow", "scikit", "torch", "transformers"))
    ]
    return virtual_environment("model", Path(sys.executable), needed) / "python"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = shutil.copytree(ROOT / "web", tmp_path_factory.mktemp("model") / "web")
    example, python = app / "classify", oracle_python()
    subprocess.run([python, ROOT / "tools/export_model.py", MODEL, "--out", example], check=True)
    subprocess.run([python, "-m", "tests.oracle.classify", MODEL, example], cwd=ROOT, check=True)
    (example / "checked.py").write_text((example / "app.py").read_text() + INPUT_DIGEST)
    return build_site(app, app.with_name("site"), "--onnx")


def test_the_same_input_and_the_same_top_five_as_on_the_desktop(driver, site):
    desktop = json.loads((site / "classify/desktop.json").read_bytes())
    assert len(desktop) == 5
    with hosting(site) as host:
        driver.get(f"{host.site_url}classify/")
        wait_for(
            driver, "document.querySelector('#labels li')?.textContent.startsWith('espresso')", 120
        )
        found = run_js(
            driver,
            """const { PythonWorker } = await import(new URL("../pixlift/client.js", location.href));
            const python = await PythonWorker.start({ script: "checked.py", files: ["preprocessor_config.json", "labels.json"] });
            await python.call("load", ["model.onnx"]);
            const found = [];
            for (const photo of args[0]) found.push([await python.call("input_digest", [photo]), await python.call("classify", [photo])]);
            return found;""",
            list(desktop),
        )
    for (photo, expected), (digest, guesses) in zip(desktop.items(), found, strict=True):
        labels, probabilities = map(list, zip(*guesses, strict=True))
        worst = max(
            abs(a - b) for a, b in zip(probabilities, expected["probabilities"], strict=True)
        )
        print(f"{photo}: {labels[0]}; probabilities differ by at most {worst:.1e}")
        assert (digest, labels) == (expected["input"], expected["labels"])
        assert worst < 1e-4
