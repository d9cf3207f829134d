"""One app.py gives the same input tensor on the desktop and in each browser."""

import asyncio
import hashlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from pixlift.testing import load
from tests.desktop.users_tests import apps_forgotten
from tests.harness.drivers import run_js
from tests.harness.samples import FIXTURES, fixture, noise
from tests.harness.sites import build_site, hosting
from tools.toolchain import ROOT

SCRIPT = """
import hashlib
import pixlift

PREPARE = {
    "classifier": pixlift.Preprocessor(
        256, fit="shortest_edge", center_crop=224, method="bicubic", mean=[0.485, 0.456, 0.406], std=0.225
    ),
    "detector": pixlift.Preprocessor((320, 320), fit="letterbox", like="opencv", pad_value=114),
    "plain": pixlift.Preprocessor((96, 128), layout="NHWC"),
    "small": pixlift.Preprocessor((12, 16)),
}

async def tensors(url):
    photo = await pixlift.read_image(url, background=255)
    return {name: prepare(photo).batch for name, prepare in PREPARE.items()}

async def checksums(url):
    return {name: hashlib.sha256(batch).hexdigest() for name, batch in (await tensors(url)).items()}

async def logits():
    model = await pixlift.onnx.Session.load("model.onnx")
    batch = (await tensors("photo.jpg"))["classifier"]
    return (await model.run({"pixel_values": batch}))["logits"].tolist()

async def clip():
    frames = [frame async for frame in pixlift.read_video("clip.mp4")]
    return PREPARE["small"].many(frames).batch

async def clip_values():
    return (await clip()).tolist()
"""
PHOTOS = ("photo.jpg", "turned.jpg", "photo.png", "translucent.png")
CLIP = FIXTURES / "videos/h264-bt601-limited-52-0-yuv420p.mp4"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    app = tmp_path_factory.mktemp("same") / "app"
    app.mkdir()
    (app / "app.py").write_text(SCRIPT)
    (app / "index.html").write_text("<!doctype html><title>Tensors</title>")
    (app / "photo.jpg").write_bytes((ROOT / "web/sample.jpg").read_bytes())
    (app / "clip.mp4").write_bytes(CLIP.read_bytes())
    names, graphs = fixture("onnx_graphs")
    (app / "model.onnx").write_bytes(graphs[str(names.index("mean colour"))].tobytes())
    photo, exif = Image.open(ROOT / "web/sample.jpg").convert("RGB"), Image.Exif()
    exif[0x0112] = 6
    photo.save(app / "turned.jpg", exif=exif, progressive=True)
    photo.save(app / "photo.png")
    photo.putalpha(Image.fromarray(noise(photo.size[::-1])))
    photo.save(app / "translucent.png")
    return app


@pytest.fixture(scope="module")
def on_the_desktop(folder):
    with apps_forgotten():
        app = asyncio.run(load(folder / "app.py"))
        found = {name: asyncio.run(app.tensors(name)) for name in PHOTOS}
        return found | {"clip": asyncio.run(app.clip()), "logits": asyncio.run(app.logits())}


@pytest.fixture(scope="module")
def server(folder):
    with hosting(build_site(folder, folder.with_name("site"))) as hosted:
        yield hosted


def test_the_desktop_gives_what_pillow_does(folder, on_the_desktop):
    for name in PHOTOS:
        photo = ImageOps.exif_transpose(Image.open(folder / name)).convert("RGBA")
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB")
        expected = np.float32(photo.resize((128, 96), Image.BILINEAR))[None] / 255
        np.testing.assert_allclose(on_the_desktop[name]["plain"], expected, atol=1e-6, strict=True)


@pytest.mark.usually_in("chromium", "firefox")
def test_a_browser_gives_the_bits_of_the_desktop(driver, browser_name, server, on_the_desktop):
    driver.get(server.site_url)
    found = run_js(
        driver,
        """const { PythonWorker } = await import(new URL("pixlift/client.js", location.href));
        window.python = await PythonWorker.start({ script: "app.py" });
        return Promise.all(args[0].map((url) => python.call("checksums", [url])));""",
        PHOTOS,
    )
    assert found == [
        {name: hashlib.sha256(batch).hexdigest() for name, batch in on_the_desktop[photo].items()}
        for photo in PHOTOS
    ]
    means = on_the_desktop["photo.jpg"]["classifier"].mean(axis=(2, 3), dtype=float)
    for logits in (on_the_desktop["logits"], run_js(driver, 'return python.call("logits")')):
        np.testing.assert_allclose(logits, means, atol=1e-3)
    frames = np.float32(run_js(driver, 'return python.call("clip_values")'))
    levels = 2.01 if browser_name == "firefox" else 0  # which converts a video's colours itself
    assert frames.size
    np.testing.assert_allclose(frames, on_the_desktop["clip"], 0, levels / 255, strict=True)
