"""web/: the demo and the examples, driven as a visitor would drive them."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys

import pixlift
from tests.harness.drivers import run_js
from tests.harness.samples import fixture
from tests.harness.sites import SUBPATH, build_site, hosting, pixels_of, wait_for, wait_for_motion
from tools.toolchain import ROOT

pytestmark = pytest.mark.usually_in("chromium")

PHOTO = np.asarray(Image.open(ROOT / "web/sample.jpg"))
FIRST_BOX = np.array([0.03, 0.27, 0.7, 0.72])
CROP = "#crops canvas"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("demo") / "web"
    shutil.copytree(ROOT / "web", app, ignore=shutil.ignore_patterns("*.onnx", "*.json"))
    with hosting(build_site(app, app.with_name("site"), "--onnx")) as hosted:
        yield hosted


@pytest.fixture
def demo(driver, server):
    driver.set_window_size(1280, 900)
    driver.get(server.site_url)
    wait_for_text(driver, "status", "bilinear on wasm, in a worker")
    return driver


def wait_for_text(driver, element, text):
    wait_for(driver, f"document.getElementById({element!r}).textContent.includes({text!r})")


def choose(driver, value):
    driver.find_element("css selector", f"label:has([value={value}])").click()


def wait_for_crop(driver, box, method="bilinear", selector=CROP, photo=PHOTO, within=0.6):
    """Wait until the canvas shows that box of the photo, as desktop NumPy crops it."""
    expected = pixlift.crop_and_resize(photo, [box], crop_size=(224, 224), method=method)[0]
    red = json.dumps(expected[::7, ::7, 0].ravel().tolist())
    wait_for(
        driver,
        f"""((shown) => shown.length === 224 * 224 * 4 && {red}.reduce((sum, value, i) =>
            sum + Math.abs(value - shown[((i >> 5) * 224 + (i & 31)) * 28]), 0) / 1024 < {within})({pixels_of(selector)})""",
        seconds=30,
    )


def drop(driver, name, content):
    run_js(
        driver,
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(args[1])], args[0]));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));""",
        name,
        list(content),
    )


def test_every_place_backend_and_method_crops_the_photo(demo, server):
    assert "pixlift.crop_and_resize(pixels" in demo.find_element("id", "code").text
    for place, words in (("worker", "in a worker"), ("page", "on the page")):
        choose(demo, place)
        for backend, method in (("webgl", "nearest"), ("numpy", "bilinear"), ("wasm", "nearest")):
            choose(demo, backend)
            choose(demo, method)
            wait_for_text(demo, "status", f"{method} on {backend}, {words}")
            wait_for_crop(demo, FIRST_BOX, method)
    assert [cell.text[-3:] for cell in demo.find_elements("css selector", "#times dd")] == [
        " ms"
    ] * 3
    assert not demo.find_element("id", "error").is_displayed()
    assert not server.missing


def test_a_box_follows_the_keyboard_and_the_pointer(demo):
    box, stage = demo.find_element("css selector", ".box"), demo.find_element("id", "stage").size
    box.send_keys(Keys.ARROW_RIGHT * 3, Keys.SHIFT, Keys.ARROW_DOWN)
    moved = np.add(FIRST_BOX, (0, 0.06, 0.02, 0.06))
    wait_for_crop(demo, moved)
    grip = ActionChains(demo).move_to_element_with_offset(box, 0, -box.size["height"] // 2 + 12)
    grip.click_and_hold().move_by_offset(-90, 40).release().perform()
    wait_for_crop(demo, moved + [40 / stage["height"], -90 / stage["width"]] * 2, within=1.5)


def test_a_dropped_file_and_one_that_is_no_image(demo, tmp_path):
    drop(demo, "<b>notes</b>.png", b"no image")
    wait_for_text(demo, "error", "<b>notes</b>.png is not an image")
    photo = PHOTO[100:160, 200:240]
    Image.fromarray(photo).save(tmp_path / "part.png")
    drop(demo, "part.png", (tmp_path / "part.png").read_bytes())
    wait_for_crop(demo, FIRST_BOX, photo=photo)
    assert not demo.find_element("id", "error").is_displayed()


def test_the_camera_updates_the_crops_and_is_let_go(demo):
    demo.find_element("id", "use-camera").click()
    wait_for(demo, "(window.stream = document.querySelector('#stage video')?.srcObject)?.active")
    wait_for_motion(demo, CROP)
    demo.find_element("id", "use-sample").click()
    wait_for_crop(demo, FIRST_BOX)
    assert run_js(demo, "return stream.active") is False
    run_js(demo, "navigator.mediaDevices.getUserMedia = () => Promise.reject(new Error('denied'))")
    demo.find_element("id", "use-camera").click()
    wait_for_text(demo, "error", "camera did not start")


@pytest.mark.full
def test_it_fits_a_phone(demo):
    overflow = run_js(
        demo,
        """const frame = Object.assign(document.createElement("iframe"), { src: location.href, width: 360, height: 700 });
        await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
        while (!frame.contentDocument.getElementById("status").textContent.includes("worker")) {
          await new Promise((resolve) => setTimeout(resolve, 50));
        }
        const { scrollWidth, clientWidth } = frame.contentDocument.documentElement;
        return scrollWidth - clientWidth;""",
    )
    assert overflow == 0


def test_a_failed_start_is_shown(driver, server, monkeypatch):
    monkeypatch.delitem(server.site_files, f"{SUBPATH}demo.py")
    monkeypatch.setattr(server, "missing", [])
    driver.get(server.site_url)
    wait_for_text(driver, "error", "demo.py: HTTP status 404")


@pytest.mark.parametrize("example", ["page", "worker"])
def test_the_smallest_examples(driver, server, example):
    driver.get(f"{server.site_url}examples/{example}/")
    wait_for_crop(driver, FIRST_BOX, selector="canvas")


@pytest.mark.full
def test_the_camera_example(driver, server):
    driver.get(f"{server.site_url}examples/camera/")
    wait_for_motion(driver, "canvas")


def test_the_classifier_asks_for_a_model_and_then_uses_it(driver, server, monkeypatch, tmp_path):
    monkeypatch.setattr(server, "missing", [])
    driver.get(f"{server.site_url}classify/")
    wait_for_text(driver, "error", "tools/export_model.py")

    names, graphs = fixture("onnx_graphs")
    for name, content in {
        "model.onnx": graphs[str(names.index("mean colour"))].tobytes(),
        "labels.json": b'["red", "green", "<b>blue</b>"]',
        "preprocessor_config.json": b'{"image_processor_type": "ViTImageProcessor"}',
    }.items():
        (tmp_path / name).write_bytes(content)
        monkeypatch.setitem(server.site_files, f"{SUBPATH}classify/{name}", tmp_path / name)
    driver.refresh()
    wait_for(driver, "document.querySelector('#labels li')?.textContent.startsWith('red')")
    Image.new("RGB", (9, 9), (0, 0, 255)).save(tmp_path / "blue.png")
    drop(driver, "blue.png", (tmp_path / "blue.png").read_bytes())
    wait_for_text(driver, "labels", f"<b>blue</b>: {100 * np.e / (np.e + 2 / np.e):.1f}%")
