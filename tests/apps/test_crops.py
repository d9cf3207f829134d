"""The crops page in web/, driven as a visitor would drive it."""

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.pointer_input import PointerInput

from tests.apps.pages import (
    CROP,
    FIRST_BOX,
    INSECURE,
    KEEP_STREAMS,
    PHOTO,
    REFUSE_CAMERA,
    Host,
    drag,
    drop,
    out_of_view,
    press,
    screen,
    start_camera,
    text_of,
    type_keys,
    unplug_camera,
    wait_for_crop,
    wait_for_new_pictures,
    wait_for_text,
)
from tests.harness.drivers import run_js
from tests.harness.sites import pixels_of, wait_for

pytestmark = pytest.mark.full

PAGE = "crops/"


@pytest.fixture
def demo(driver, host):
    host.run_first("crops/main.js", KEEP_STREAMS)
    driver.get(host.url + PAGE)
    wait_for_text(driver, "status", "bilinear on wasm, in a worker")
    return driver


def choose(driver, value):
    driver.find_element("css selector", f"label:has([value={value}])").click()


def labels_of(driver, selector):
    script = "return [...document.querySelectorAll(args[0])].map((e) => e.getAttribute('aria-label') ?? e.id)"
    return run_js(driver, script, selector)


def crop_of(number):
    return f'#crops [aria-label="Crop {number}"]'


def edges_of(driver, number):
    """Where a box is drawn, as fractions of the picture."""
    return np.array(
        run_js(
            driver,
            """const [box, { x, y, width, height }] = [args[0], "#stage > img"].map(
              (selector) => document.querySelector(selector).getBoundingClientRect());
            return [(box.top - y) / height, (box.left - x) / width, (box.bottom - y) / height, (box.right - x) / width];""",
            f'[aria-label="Box {number}"]',
        )
    )


def wait_for_blanks(driver):
    wait_for(driver, f"((shown) => shown.length && !shown.some(Boolean))({pixels_of(CROP)})")


def test_every_place_backend_and_method_crops_the_photo(demo, gallery):
    assert "pixlift.crop_and_resize(pixels" in demo.find_element("id", "code").text
    # WebKit's OffscreenCanvas has no WebGL, and a worker has no other canvas.
    worker_has_webgl = run_js(demo, "return !!new OffscreenCanvas(1, 1).getContext('webgl')")
    for place, words in (("worker", "in a worker"), ("page", "on the page")):
        choose(demo, place)
        for backend, method in (("webgl", "nearest"), ("numpy", "bilinear"), ("wasm", "nearest")):
            choose(demo, backend)
            choose(demo, method)
            if (place, backend) == ("worker", "webgl") and not worker_has_webgl:
                wait_for_text(demo, "error", "no WebGL context")
                wait_for_blanks(demo)
            else:
                wait_for_text(demo, "status", f"{method} on {backend}, {words}")
                wait_for_crop(demo, FIRST_BOX, method)
    assert [cell.text[-3:] for cell in demo.find_elements("css selector", "#times dd")] == [
        " ms"
    ] * 3
    assert not demo.find_element("id", "error").is_displayed()
    assert not gallery.missing


@pytest.mark.one_browser
def test_a_box_follows_the_keyboard_and_the_mouse(demo):
    demo.find_element("css selector", ".box").send_keys(
        Keys.ARROW_RIGHT * 3, Keys.SHIFT, Keys.ARROW_DOWN
    )
    moved = np.add(FIRST_BOX, (0, 0.06, 0.02, 0.06))
    wait_for_crop(demo, moved)
    moved += drag(demo, (0.08, 0.55), -90, 40)
    wait_for_crop(demo, moved, within=1.5)
    moved += drag(demo, moved[2:], -30, -20) * [0, 0, 1, 1]
    wait_for_crop(demo, moved, within=1.5)


@pytest.mark.one_browser
def test_a_box_under_another_can_be_dragged(demo):
    # The last box grows until it covers all the others.
    last = demo.find_element("css selector", '[aria-label="Box 4"]')
    last.send_keys(Keys.ARROW_UP * 28, Keys.SHIFT, Keys.ARROW_DOWN * 31, Keys.ARROW_RIGHT * 33)
    np.testing.assert_allclose(edges_of(demo, 4), [0, 0.1, 1, 1], atol=0.005)
    for number, point in ((3, (0.3, 0.45)), (2, (0.6, 0.6)), (1, (0.1, 0.3)), (4, (0.9, 0.9))):
        expected = edges_of(demo, number) + drag(demo, point, -20, 0)
        wait_for_crop(demo, expected, selector=crop_of(number), within=1.5)
        np.testing.assert_allclose(edges_of(demo, number), expected, atol=0.005)


@pytest.mark.one_browser
def test_boxes_are_added_and_removed_by_keyboard(demo):
    choose(demo, "page")
    demo.find_element("id", "add-box").send_keys(Keys.ENTER)
    moved = edges_of(demo, 5) + np.array([0, 0.02, 0, 0.02])
    type_keys(demo, Keys.ARROW_RIGHT)
    wait_for_crop(demo, moved, selector=crop_of(5), within=1.5)

    demo.find_element("css selector", '[aria-label="Box 2"]').send_keys(Keys.DELETE)
    wait_for(demo, f"!document.querySelector({crop_of(2)!r})")
    assert labels_of(demo, CROP) == ["Crop 1", "Crop 3", "Crop 4", "Crop 5"]
    wait_for_crop(demo, [0.2, 0.38, 0.44, 0.54], selector=crop_of(3))

    for _ in range(4):
        type_keys(demo, Keys.BACKSPACE)
    wait_for_text(demo, "status", "Add a box")
    assert labels_of(demo, f".box, {CROP}") == []
    assert not demo.find_element("id", "remove-box").is_enabled()
    type_keys(demo, Keys.ENTER)
    wait_for_crop(demo, edges_of(demo, 6), within=1.5)
    assert text_of(demo, "error") == ""


def test_boxes_are_added_and_removed_by_touch(demo):
    def tap(button):
        actions = ActionChains(demo, duration=0, devices=[PointerInput("touch", "touch")])
        actions.click(demo.find_element("id", button)).perform()

    tap("add-box")
    wait_for(demo, "document.querySelectorAll('.box').length === 5")
    moved = FIRST_BOX + drag(demo, (0.08, 0.55), -40, 30, "touch")
    wait_for_crop(demo, moved, within=1.5)
    tap("remove-box")
    wait_for(demo, f"!document.querySelector({crop_of(1)!r})")
    assert labels_of(demo, ".box") == ["Box 2", "Box 3", "Box 4", "Box 5"]
    wait_for_crop(demo, [0.52, 0.5, 0.85, 0.72])


@pytest.mark.one_browser
def test_a_dropped_file_and_one_that_is_no_image(demo, tmp_path):
    drop(demo, "<b>notes</b>.png", b"no image")
    wait_for_text(demo, "error", "<b>notes</b>.png is not an image")
    photo = PHOTO[100:160, 200:240]
    Image.fromarray(photo).save(tmp_path / "part.png")
    drop(demo, "part.png", (tmp_path / "part.png").read_bytes())
    wait_for_crop(demo, FIRST_BOX, photo=photo)
    assert not demo.find_element("id", "error").is_displayed()


def assert_back_on_the_sample(demo, streams):
    wait_for_crop(demo, FIRST_BOX)
    assert labels_of(demo, "[aria-pressed=true]") == ["use-sample"]
    assert run_js(demo, "return streams.map((stream) => stream.active)") == [False] * streams


@pytest.mark.one_browser
def test_the_camera_updates_the_crops_and_is_let_go(demo):
    for streams, button in enumerate(("use-camera", "use-sample"), 1):
        start_camera(demo)
        wait_for_new_pictures(demo, CROP)
        press(demo, button)
        assert_back_on_the_sample(demo, streams)
        assert text_of(demo, "error") == ""


@pytest.mark.one_browser
def test_a_camera_that_pauses_or_ends_says_so(demo):
    start_camera(demo)
    for event, words in (("mute", "Waiting for the camera"), ("unmute", "in a worker")):
        run_js(
            demo,
            """const [track] = streams[0].getTracks();
            Object.defineProperty(track, "muted", { value: args[0] === "mute", configurable: true });
            track.dispatchEvent(new Event(args[0]));""",
            event,
        )
        wait_for_text(demo, "status", words)
    unplug_camera(demo)
    assert_back_on_the_sample(demo, 1)
    assert text_of(demo, "error").startswith("The camera stopped")
    start_camera(demo)
    assert text_of(demo, "error") == ""


@pytest.mark.one_browser
def test_a_camera_that_is_no_longer_wanted_when_it_is_allowed_is_let_go(demo):
    for streams, button in enumerate(("use-camera", "use-sample"), 1):
        run_js(demo, "window.permission = new Promise((allow) => Object.assign(window, { allow }))")
        press(demo, "use-camera")
        wait_for_text(demo, "status", "Waiting for the camera")
        press(demo, button)
        wait_for_text(demo, "status", "in a worker")
        run_js(demo, "allow()")
        wait_for(demo, f"streams.length === {streams}")
        assert_back_on_the_sample(demo, streams)


@pytest.mark.one_browser
def test_a_camera_that_does_not_start_says_why(demo):
    for script, words in (
        ("MediaDevices.prototype.getUserMedia = async () => new MediaStream()", "camera stopped"),
        (REFUSE_CAMERA, "The camera did not start (NotAllowedError"),
        (INSECURE, "https or localhost"),
    ):
        run_js(demo, script)
        press(demo, "use-camera")
        wait_for_text(demo, "error", words)
        assert_back_on_the_sample(demo, 0)


@pytest.mark.parametrize("place", ["worker", "page"])
@pytest.mark.one_browser
def test_a_failed_crop_clears_the_crops_until_one_succeeds(driver, host, place):
    fussy = """
plain = crop
def crop(source, boxes, *others):
    if boxes[0][1] > 0.28:
        raise ValueError("<b>too far</b>")
    return plain(source, boxes, *others)
"""
    host.put("crops/demo.py", host.read("crops/demo.py").decode() + fussy)
    driver.get(host.url + PAGE)
    choose(driver, place)
    wait_for_crop(driver, FIRST_BOX)
    driver.find_element("css selector", ".box").send_keys(Keys.ARROW_RIGHT)
    wait_for_text(driver, "error", "<b>too far</b>")
    wait_for_blanks(driver)
    assert text_of(driver, "status") == "Stopped"
    assert " ms" not in text_of(driver, "times")
    type_keys(driver, Keys.ARROW_LEFT * 2)
    wait_for_crop(driver, FIRST_BOX - [0, 0.02, 0, 0.02])
    assert not driver.find_element("id", "error").is_displayed()


def assert_the_worker_crops(demo):
    wait_for_text(demo, "status", "in a worker")
    demo.find_element("css selector", ".box").send_keys(Keys.ARROW_RIGHT)
    wait_for_crop(demo, np.add(FIRST_BOX, [0, 0.02, 0, 0.02]))


@pytest.mark.parametrize(
    ("harm", "ending", "words"),
    [
        (Host.lose, "pyodide.mjs", "cannot start Python"),
        (Host.cut_short, "pyodide.asm.wasm", "cannot load pyodide.asm.wasm"),
        (Host.cut_short, "python_stdlib.zip", "cannot start Python"),
        (Host.cut_short, ".whl", ".whl"),
    ],
)
@pytest.mark.one_browser
def test_a_failed_download_for_the_page_leaves_the_worker_cropping(demo, host, harm, ending, words):
    harm(host, ending)
    choose(demo, "page")
    wait_for_text(demo, "error", "did not start on the page")
    assert_the_worker_crops(demo)
    assert words in text_of(demo, "error")
    assert "[object" not in text_of(demo, "error")


@pytest.mark.one_browser
def test_a_missing_file_is_named_and_choosing_the_page_again_tries_again(demo, host):
    for name in ("pyodide-lock.json", "pyodide.asm.wasm", "python_stdlib.zip", ".whl", "demo.py"):
        host.lose(name)
        choose(demo, "page")
        wait_for_text(demo, "error", name if name == ".whl" else f"{name}: HTTP status 404")
        wait_for_text(demo, "status", "in a worker")
        host.mend()
    choose(demo, "page")
    wait_for_text(demo, "status", "bilinear on wasm, on the page")
    wait_for_crop(demo, FIRST_BOX)


@pytest.mark.one_browser
def test_a_stalled_download_for_the_page_leaves_the_worker_cropping(demo):
    run_js(demo, "window.fetch = () => new Promise(() => {})")
    choose(demo, "page")
    wait_for_text(demo, "status", "Loading Python on the page")
    wait_for_blanks(demo)
    choose(demo, "worker")
    assert_the_worker_crops(demo)


@pytest.mark.parametrize(
    ("ending", "words", "status"),
    [
        ("demo.py", "demo.py: HTTP status 404", "Stopped"),
        ("client.js", "module", "Stopped"),
        ("sample.jpg", "sample.jpg: HTTP status 404", "No picture"),
    ],
)
@pytest.mark.one_browser
def test_a_failed_start_is_shown(driver, host, ending, words, status):
    host.lose(ending)
    driver.get(host.url + PAGE)
    wait_for_text(driver, "status", status)
    assert words in text_of(driver, "error")


@pytest.mark.parametrize("size", [(320, 568), (667, 375)])
@pytest.mark.one_browser
def test_a_phone_shows_the_picture_and_its_crops_together(driver, host, size, tmp_path):
    essentials = f"#stage, .bar button, {CROP}"
    with screen(driver, host.url + PAGE, *size):
        wait_for_crop(driver, FIRST_BOX)
        assert out_of_view(driver, essentials) == []
        tall = PHOTO[:, 200:300]
        Image.fromarray(tall).save(tmp_path / "tall.png")
        drop(driver, "tall.png", (tmp_path / "tall.png").read_bytes())
        wait_for_crop(driver, FIRST_BOX, photo=tall)
        assert out_of_view(driver, essentials) == []
        run_js(driver, "scrollTo(0, 400)")
        drop(driver, "notes.txt", b"no image")
        wait_for_text(driver, "error", "notes.txt")
        assert out_of_view(driver, "#error") == []
