"""Real models, from their names to a browser, against desktop Python. These run with --model."""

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

from tests.apps.pages import copy_web
from tests.apps.visitor import Visitor
from tests.harness.drivers import run_js
from tests.harness.lowest import export_python
from tests.harness.sites import build_site, hosting, wait_for
from tools.bootstrap import virtual_environment
from tools.toolchain import ROOT

pytestmark = pytest.mark.model

CLASSIFY, DETECT, EMBED = "image-classification", "object-detection", "image-feature-extraction"
# Each one's task, and the precision that a browser with no GPU should choose.
MODELS = {
    "microsoft/resnet-50": (CLASSIFY, "fp32"),
    "google/vit-base-patch16-224": (CLASSIFY, "int8"),
    "timm/resnet18.a1_in1k": (CLASSIFY, "fp32"),
    "facebook/detr-resnet-50": (DETECT, "fp32"),
    "facebook/dinov2-small": (EMBED, "int8"),
}
# The gallery's app for a task, and its model's folder.
APPS = {CLASSIFY: ("classify", "model"), DETECT: ("detect", "detr"), EMBED: ("search", "dinov2")}
PRICES = {"Milk": "1.29", "Bread": "2.49", "Eggs": "3.10", "Tea": "4.75", "Total": "11.63"}
TURNS = (2, -2, 92, 180, -90)
LINES_OF = """
async def lines_of(file):
    return await lines_in(await pixlift.read_image(file))
"""
ANSWERS = """
import hashlib
import numpy as np
import pixlift

async def answers(precision, photos):
    model, results = await pixlift.pipeline(FOLDER, precision=precision), []
    for photo in photos:
        found = await model(photo)
        if isinstance(found, np.ndarray):
            result = {"embedding": found.tolist()}
        else:
            keys = [key for key in ("labels", "scores", "boxes") if hasattr(found, key)]
            result = {key: np.asarray(getattr(found, key)).tolist() for key in keys}
        batch = model.prepare(await pixlift.read_image(photo)).batch
        results.append(result | {"input": hashlib.sha256(batch.tobytes()).hexdigest()})
    await model.close()
    return results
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
    app = copy_web(tmp_path_factory.mktemp(page))
    fill(app / page)
    desktop = json.loads((app / page / "desktop.json").read_bytes())
    return build_site(app, app.with_name("site")), desktop


@pytest.fixture(scope="module", params=MODELS)
def exported(request, tmp_path_factory):
    task, fastest = MODELS[name := request.param]
    page, model = APPS[task]

    def fill(folder):
        command = [export_python(), "-m", "pixlift.cli", "export", name, "--out", folder / model]
        subprocess.run(command, check=True)
        on_the_desktop("-m", "tests.oracle.real_models", name, task, folder)
        (folder / "answers.py").write_text(f"FOLDER = {model!r}{ANSWERS}")

    site, desktop = site_with(tmp_path_factory, page, fill)
    yield site, desktop, page, task, fastest
    shutil.rmtree(site.parent)  # up to a gigabyte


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
        (folder / "lines.py").write_text((folder / "app.py").read_text() + LINES_OF)
        for degrees in TURNS:
            for name, image in (
                ("receipt", receipt()),
                ("page", Image.open(ROOT / "web/page.jpg")),
            ):
                turned = image.rotate(degrees, Image.BICUBIC, expand=True, fillcolor="grey")
                turned.save(folder / f"{name}{degrees}.png")

    return site_with(tmp_path_factory, "read", fill)


def start_python(driver, script):
    """Run a script that lies beside the open page, in a worker named `python`."""
    run_js(
        driver,
        """const { PythonWorker } = await import(new URL("../pixlift/client.js", location.href));
        window.python = await PythonWorker.start({ script: args[0] });""",
        script,
    )


def read(driver, photo):
    return run_js(driver, "return python.call('lines_of', args)", photo)


def answers(driver, precision, photos):
    """This takes longer than a driver waits for a script."""
    run_js(
        driver,
        """window.answered = null;
        python.call("answers", args).catch(String).then((all) => (window.answered = all));""",
        *(precision, list(photos)),
    )
    found = wait_for(driver, "window.answered", 900)
    assert isinstance(found, list), found
    return found


def cosine(found, expected):
    ours, theirs = found["embedding"], expected["embedding"]
    return np.dot(ours, theirs) / np.linalg.norm(ours) / np.linalg.norm(theirs)


def test_an_export_gives_pytorchs_input_and_answers(driver, exported):
    site, desktop, page, task, fastest = exported
    assert len(desktop) == 5
    if task == DETECT:
        assert {"person", "cat", "cup"} <= {n for one in desktop.values() for n in one["labels"]}
    with hosting(site) as host:
        driver.get(f"{host.site_url}{page}/")
        if task == CLASSIFY:
            first = "document.querySelector('.bars li')?.textContent"
            assert wait_for(driver, first, 300).startswith("espresso")
        elif task == DETECT:
            wait_for(driver, "document.querySelector('.picture')?.width === 600", 300)
        start_python(driver, "answers.py")
        full = answers(driver, "fp32", desktop)
        chosen = answers(driver, "auto", desktop if fastest == "int8" else [*desktop][:1])
    assert (chosen[0] == full[0]) == (fastest == "fp32")
    for found, expected in zip(full, desktop.values(), strict=True):
        assert found["input"] == expected["input"]
        assert found.get("labels") == expected.get("labels")
        for key, tolerance in (("scores", 1e-4), ("boxes", 0.05)):
            np.testing.assert_allclose(found.get(key, 0), expected.get(key, 0), 0, tolerance)
        assert task != EMBED or cosine(found, expected) > 0.99999
    for found, expected in zip(chosen, desktop.values(), strict=False):
        if task == EMBED:
            assert cosine(found, expected) > 0.98
        else:
            # Near ties may swap, and the export's bar holds only for the photos that it checked.
            theirs = dict(zip(expected["labels"], expected["scores"], strict=True))
            assert found["labels"][0] in theirs
            for label, score in zip(found["labels"], found["scores"], strict=True):
                assert abs(score - theirs.get(label, min(theirs.values()))) < 0.1


def test_the_same_text_as_rapidocr_whichever_way_a_page_lies(driver, reader):
    site, desktop = reader
    assert [len(expected["lines"]) for expected in desktop.values()] == [12, 12, 12]
    with hosting(site) as host:
        text = Visitor(driver, f"{host.site_url}read/").sees(".text", ".")
        assert text.splitlines() == desktop["turned0.png"]["lines"]
        start_python(driver, "lines.py")
        for photo, expected in desktop.items():
            found = read(driver, photo)
            assert [line["text"] for line in found] == expected["lines"]
            worst = abs(np.subtract([line["quad"] for line in found], expected["quads"])).max()
            print(f"{photo}: the same {len(found)} lines; corners within {worst:.1f} pixels")
            assert worst < 8  # the two detectors see different sizes
        for degrees in TURNS:
            found = read(driver, f"page{degrees}.png")
            assert [line["text"] for line in found] == desktop["turned0.png"]["lines"]
            found = read(driver, f"receipt{degrees}.png")
            rows = groupby(found, lambda line: line["row"])
            assert [tuple(line["text"] for line in row) for _, row in rows] == [*PRICES.items()]
