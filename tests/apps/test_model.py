"""The gallery's pages with real models, against desktop Python. These run with --model."""

import json
import os
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.apps.pages import wait_for_text
from tests.harness.drivers import run_js
from tests.harness.sites import build_site, hosting, wait_for
from tools.bootstrap import virtual_environment
from tools.toolchain import ROOT

pytestmark = pytest.mark.model

CONFIGS = ["preprocessor_config.json", "labels.json"]
PRICES = {"Milk": "1.29", "Bread": "2.49", "Eggs": "3.10", "Tea": "4.75", "Total": "11.63"}
TURNS = (2, -2, 92, 180, -90)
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
    wanted = ("onnx", "opencv", "pillow", "rapidocr", "scikit", "timm", "torch", "transformers")
    needed = [pin for pin in pins if pin.startswith(wanted)]
    return virtual_environment("model", Path(sys.executable), needed) / "python"


def on_the_desktop(*arguments):
    subprocess.run([oracle_python(), *arguments], cwd=ROOT, check=True)


def site_with(tmp_path_factory, page, fill):
    """The gallery, after `fill(folder)` gave one page its models, and what the desktop found."""
    app = tmp_path_factory.mktemp(page) / "web"
    shutil.copytree(ROOT / "web", app, ignore=shutil.ignore_patterns("*.onnx"))
    fill(app / page)
    (app / page / "checked.py").write_text((app / page / "app.py").read_text() + INPUT_DIGEST)
    desktop = json.loads((app / page / "desktop.json").read_bytes())
    return build_site(app, app.with_name("site")), desktop


def exported(model, oracle, *options):
    def fill(folder):
        on_the_desktop("tools/export_model.py", model, "--out", folder)
        on_the_desktop("-m", oracle, model, folder, *options)

    return fill


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    fill = exported("microsoft/resnet-50", "tests.oracle.classify")
    return site_with(tmp_path_factory, "classify", fill)


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    fill = exported("facebook/detr-resnet-50", "tests.oracle.detect", "0.7")
    return site_with(tmp_path_factory, "detect", fill)


def receipt():
    image, font = Image.new("RGB", (900, 340), "white"), ImageFont.load_default(26)
    for row, (item, price) in enumerate(PRICES.items()):
        ImageDraw.Draw(image).text((40, 60 + 36 * row), item, "black", font)
        ImageDraw.Draw(image).text((860, 60 + 36 * row), price, "black", font, anchor="ra")
    return image


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    def fill(folder):
        on_the_desktop("-m", "tests.oracle.read", "web/page.jpg", folder)
        for degrees in TURNS:
            for name, image in (
                ("receipt", receipt()),
                ("page", Image.open(ROOT / "web/page.jpg")),
            ):
                turned = image.rotate(degrees, Image.BICUBIC, expand=True, fillcolor="grey")
                turned.save(folder / f"{name}{degrees}.png")

    return site_with(tmp_path_factory, "read", fill)


def start_python(driver, files):
    """Run the open page's script again, in a worker for `call`."""
    run_js(
        driver,
        """const { PythonWorker } = await import(new URL("../pixlift/client.js", location.href));
        window.python = await PythonWorker.start({ script: "checked.py", files: args[0] });""",
        files,
    )


def call(driver, name, photo, *, draws=False):
    return run_js(
        driver,
        """const transfer = args[2] ? [document.createElement("canvas")] : [];
        return python.call(args[0], [args[1], ...transfer], { transfer });""",
        *(name, photo, draws),
    )


def test_the_same_input_and_the_same_top_five_as_on_the_desktop(driver, classifier):
    site, desktop = classifier
    assert len(desktop) == 5
    with hosting(site) as host:
        driver.get(f"{host.site_url}classify/")
        wait_for(
            driver, "document.querySelector('#labels li')?.textContent.startsWith('espresso')", 120
        )
        start_python(driver, CONFIGS)
        call(driver, "load", "model.onnx")
        for photo, expected in desktop.items():
            labels, probabilities = zip(*call(driver, "classify", photo), strict=True)
            worst = abs(np.subtract(probabilities, expected["probabilities"])).max()
            print(f"{photo}: {labels[0]}; probabilities differ by at most {worst:.1e}")
            assert call(driver, "input_digest", photo) == expected["input"]
            assert list(labels) == expected["labels"]
            assert worst < 1e-4


def test_the_same_input_and_the_same_objects_as_pytorch(driver, detector):
    site, desktop = detector
    assert {"person", "cat", "cup"} <= {n for found in desktop.values() for n in found["labels"]}
    with hosting(site) as host:
        driver.get(f"{host.site_url}detect/")
        wait_for(
            driver, "document.querySelector('#objects li')?.textContent.startsWith('cup')", 240
        )
        start_python(driver, CONFIGS)
        for photo, expected in desktop.items():
            found = call(driver, "detect", photo, draws=True)
            assert call(driver, "input_digest", photo) == expected["input"]
            assert [each["label"] for each in found] == expected["labels"]
            scores, boxes = (
                abs(np.subtract([each[key] for each in found], expected[keys])).max(initial=0)
                for key, keys in (("score", "scores"), ("box", "boxes"))
            )
            print(f"{photo}: {expected['labels']}; scores within {scores:.1e}, boxes {boxes:.1e}")
            assert scores < 1e-4
            assert boxes < 0.01


def test_the_same_text_as_rapidocr_whichever_way_a_page_lies(driver, reader):
    site, desktop = reader
    assert [len(expected["lines"]) for expected in desktop.values()] == [12, 12, 12]
    with hosting(site) as host:
        driver.get(f"{host.site_url}read/")
        wait_for_text(driver, "status", "Lines in page.jpg: 12")
        start_python(driver, ["alphabet.txt"])
        for photo, expected in desktop.items():
            found = call(driver, "read", photo, draws=True)
            assert [line["text"] for line in found] == expected["lines"]
            worst = abs(np.subtract([line["quad"] for line in found], expected["quads"])).max()
            print(f"{photo}: the same {len(found)} lines; corners within {worst:.1f} pixels")
            assert worst < 8  # the two detectors see different sizes
        for degrees in TURNS:
            found = call(driver, "read", f"page{degrees}.png", draws=True)
            assert [line["text"] for line in found] == desktop["turned0.png"]["lines"]
            found = call(driver, "read", f"receipt{degrees}.png", draws=True)
            rows = groupby(found, lambda line: line["row"])
            assert [tuple(line["text"] for line in row) for _, row in rows] == [*PRICES.items()]
