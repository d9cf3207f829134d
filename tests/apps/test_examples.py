"""The small examples and the classifier in web/: what they show when all goes well, and when not."""

import numpy as np
import pytest
from PIL import Image

from tests.apps.pages import (
    FIRST_BOX,
    INSECURE,
    KEEP_STREAMS,
    REFUSE_CAMERA,
    drop,
    out_of_view,
    screen,
    text_of,
    unplug_camera,
    wait_for_crop,
    wait_for_new_pictures,
    wait_for_text,
)
from tests.harness.drivers import run_js
from tests.harness.model_folders import folder_files
from tests.harness.sites import wait_for

pytestmark = pytest.mark.usually_in("chromium")


def assert_stopped(driver, words):
    wait_for_text(driver, "error", words)
    assert driver.find_element("id", "error").is_displayed()
    assert text_of(driver, "status") == "Stopped"


@pytest.mark.parametrize("example", ["page", "worker"])
def test_the_smallest_examples(driver, host, example):
    driver.get(f"{host.url}examples/{example}/")
    wait_for_text(driver, "status", "Python cropped the photo")
    wait_for_crop(driver, FIRST_BOX, selector="canvas")


@pytest.mark.full
def test_the_camera_example_runs_until_the_camera_ends(driver, host):
    host.run_first("examples/camera/main.js", KEEP_STREAMS)
    driver.get(f"{host.url}examples/camera/")
    wait_for_text(driver, "status", "Running invert()")
    wait_for_new_pictures(driver, "canvas")
    unplug_camera(driver)
    wait_for_text(driver, "status", "The camera stopped")


@pytest.mark.parametrize(
    ("script", "words"),
    [(REFUSE_CAMERA, "The camera did not start (NotAllowedError"), (INSECURE, "https")],
    ids=["refused", "insecure"],
)
@pytest.mark.one_browser
def test_the_camera_example_without_a_camera(driver, host, script, words):
    host.run_first("examples/camera/main.js", script)
    driver.get(f"{host.url}examples/camera/")
    assert_stopped(driver, words)


@pytest.mark.full
@pytest.mark.one_browser
def test_the_camera_example_lets_the_camera_go_if_python_fails(driver, host):
    host.run_first("examples/camera/main.js", KEEP_STREAMS)
    host.lose("camera/app.py")
    driver.get(f"{host.url}examples/camera/")
    assert_stopped(driver, "app.py: HTTP status 404")
    assert run_js(driver, "return streams.map((stream) => stream.active)") == [False]


@pytest.mark.parametrize(
    ("page", "ending", "words"),
    [
        ("examples/page/", "pyodide.asm.wasm", "pyodide.asm.wasm: HTTP status 404"),
        ("examples/worker/", "sample.jpg", "sample.jpg did not load"),
        ("examples/worker/", "client.js", "module"),
        ("classify/", "client.js", "module"),
        pytest.param("examples/page/", "sample.jpg", "img", marks=pytest.mark.full),
    ],
)
@pytest.mark.one_browser
def test_a_missing_file_is_shown(driver, host, page, ending, words):
    host.lose(ending)
    driver.get(host.url + page)
    assert_stopped(driver, words)


def add_model(host):
    host.put_folder("classify/model", folder_files("mean colour", ["red", "green", "<b>blue</b>"]))


def test_the_classifier_asks_for_a_model_and_then_uses_it(driver, host, tmp_path):
    driver.get(f"{host.url}classify/")
    wait_for_text(driver, "status", "Needs a model")
    setup = driver.find_element("id", "setup").text
    assert "model/config.json" in setup
    assert "pixlift export microsoft/resnet-50" in setup

    add_model(host)
    driver.refresh()
    wait_for(driver, "document.querySelector('#labels li')?.textContent.startsWith('red')")
    assert not driver.find_element("id", "setup").is_displayed()
    drop(driver, "notes.txt", b"no image")
    assert_stopped(driver, "notes.txt is not an image")
    assert not driver.find_elements("css selector", "#labels li, #stage img")
    Image.new("RGB", (9, 9), (0, 0, 255)).save(tmp_path / "blue.png")
    drop(driver, "blue.png", (tmp_path / "blue.png").read_bytes())
    wait_for_text(driver, "labels", f"<b>blue</b>: {100 * np.e / (np.e + 2 / np.e):.1f}%")


@pytest.mark.full
@pytest.mark.one_browser
def test_the_classifier_without_its_sample_asks_for_a_photo(driver, host):
    add_model(host)
    host.lose("sample.jpg")
    driver.get(f"{host.url}classify/")
    wait_for_text(driver, "status", "Choose a photo")
    assert "sample.jpg: HTTP status 404" in text_of(driver, "error")


@pytest.mark.full
@pytest.mark.parametrize(
    ("page", "done", "result"),
    [
        ("examples/page/", "cropped", "img, canvas"),
        ("examples/worker/", "cropped", "img, canvas"),
        ("classify/", "sample.jpg", "#stage, #labels"),
    ],
)
@pytest.mark.one_browser
def test_a_phone_shows_the_result(driver, host, page, done, result):
    add_model(host)
    with screen(driver, host.url + page, 360, 640):
        wait_for_text(driver, "status", done)
        assert out_of_view(driver, f"#status, {result}") == []
