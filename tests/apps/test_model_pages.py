"""The detector and the reader in web/, on the models of tests/oracle/stand_ins.py."""

import io

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import Keys

from tests.apps.pages import (
    PHOTO,
    drop,
    out_of_view,
    picture_on,
    press,
    screen,
    text_of,
    wait_for_canvas,
    wait_for_text,
)
from tests.apps.printed import THICKNESS, half_length, printed, rectangle
from tests.harness.drivers import run_js
from tests.harness.model_folders import folder_files, graph
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

pytestmark = pytest.mark.full

CANVAS = "#stage canvas"
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
LABELS = ["<b>red</b>", "green", "blue"]
LINES = [("<b é", (330, 130), -14), ("éb<", (800, 280), 97), ("bbé<<", (350, 420), 20)]
SAME_ROW = [("<b", (150, 100), 2), ("é", (800, 123), 2), ("bb", (150, 136), 2)]


def png(image):
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def add_models(host):
    host.put_folder("detect/model", folder_files("DETR", LABELS))
    host.put("read/det.onnx", graph("text detector"))
    host.put("read/rec.onnx", graph("text recogniser"))
    host.put("read/alphabet.txt", "<\r\nb\r\né\r\n")
    host.put("page.jpg", png(printed([*LINES, ("", (620, 560), 0)])))  # the last bar has no text


def items_of(driver, selector):
    script = "return [...document.querySelectorAll(args[0])].map((item) => item.textContent)"
    return run_js(driver, script, selector)


def assert_outlined(driver, photo, quads):
    """The canvas has the photo, a line along each side of each quad, and nothing far from them."""
    wait_for_canvas(driver, CANVAS, photo, 15)
    changed = abs(picture_on(driver, CANVAS) - photo).max(axis=2) > 30
    far = np.ones_like(changed)
    for quad in quads:
        for share in (0.5, 0.8):
            for x, y in np.rint(quad + share * (np.roll(quad, -1, axis=0) - quad)).astype(int):
                is_outside = x >= photo.shape[1]
                assert is_outside or changed[y - 2 : y + 2, x - 2 : x + 2].any(), (
                    f"none at {x}, {y}"
                )
        (left, top), (right, bottom) = np.int32([quad.min(0) - 40, quad.max(0) + 40]).clip(0)
        far[top:bottom, left:right] = False
    assert not (changed & far).any()


@pytest.mark.parametrize(
    ("page", "missing", "words"),
    [
        ("detect", "model/config.json", "pixlift export facebook/detr-resnet-50"),
        ("read", "det.onnx, rec.onnx", "three files in web/read/"),
    ],
)
@pytest.mark.one_browser
def test_a_page_shows_its_python_and_says_how_to_get_its_model(driver, host, page, missing, words):
    with screen(driver, f"{host.url}{page}/", 360, 640):
        wait_for_text(driver, "status", "Needs a model")
        wait_for_text(driver, "code", "pixlift.annotate")
        assert text_of(driver, "code") == (ROOT / f"web/{page}/app.py").read_text()
        assert missing in text_of(driver, "missing")
        assert words in text_of(driver, "setup")
        assert out_of_view(driver, "#missing") == []


def objects_in(photo):
    """What the page lists. The stand-in adds each channel's mean to these logits."""
    logits = np.array([[9, 0, 0, 0], [0, 0, 6, 0], [0, 1, 0, 0]])
    odds = np.exp(logits + np.r_[(photo.mean((0, 1)) / 255 - MEAN) / STD, 0])
    found = zip(odds.max(axis=1) / odds.sum(axis=1), odds.argmax(axis=1), strict=True)
    return [f"{LABELS[i]}: {chance:.1%}" for chance, i in sorted(found)[::-1] if chance > 0.7]


def test_the_detector_lists_and_draws_what_the_model_finds(driver, host):
    add_models(host)
    # As fractions. The second overhangs.
    boxes = np.array([[0.15, 0.2, 0.45, 0.6], [0.5, 0.5, 1.1, 0.9]])
    quads = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] * PHOTO.shape[1::-1]
    with screen(driver, f"{host.url}detect/", 360, 640):
        wait_for_text(driver, "status", "Objects in sample.jpg: 2")
        assert items_of(driver, "#objects li") == objects_in(PHOTO)
        assert_outlined(driver, PHOTO, quads)
        assert out_of_view(driver, "#status, #stage canvas, #objects") == []

        drop(driver, "notes.txt", b"no image")
        wait_for_text(driver, "error", "notes.txt is not an image")
        assert items_of(driver, f"#objects li, {CANVAS}") == []

        # What alpha has erased is white, for the model and on the screen.
        erased = Image.new("RGBA", (60, 40), (255, 0, 0, 0))
        drop(driver, "erased.png", png(erased))
        wait_for_text(driver, "status", "Objects in erased.png")
        assert items_of(driver, "#objects li") == objects_in(np.full((1, 1, 3), 255))
        assert picture_on(driver, CANVAS)[-1, 0].tolist() == [255, 255, 255]

        driver.find_element("id", "use-sample").send_keys(Keys.ENTER)
        wait_for_text(driver, "status", "Objects in sample.jpg: 2")
        assert_outlined(driver, PHOTO, quads)


def test_the_reader_reads_and_outlines_tilted_and_upright_lines(driver, host):
    add_models(host)
    quads = []
    for text, centre, degrees in LINES:
        length, thickness = 2 * half_length(text) + 1, THICKNESS + 1  # Pillow inks the edges too
        margin = 1.6 * length * thickness / (2 * (length + thickness))
        reach = length / 2 + margin
        quads.append(rectangle(centre, degrees, -reach, reach, thickness / 2 + margin) + 0.5)
    with screen(driver, f"{host.url}read/", 360, 640):
        wait_for_text(driver, "status", "Lines in page.jpg")
        assert items_of(driver, "#lines li") == [text for text, _, _ in LINES]
        assert_outlined(driver, np.array(Image.open(io.BytesIO(host.read("page.jpg")))), quads)
        assert out_of_view(driver, "#status, #stage canvas, #lines") == []

        drop(driver, "rows.png", png(printed(SAME_ROW)))
        wait_for_text(driver, "status", "Lines in rows.png: 3")
        assert items_of(driver, "#lines li") == ["<b\té", "bb"]

        erased = printed(LINES)
        erased.putalpha(0)
        drop(driver, "clear.png", png(erased))
        wait_for_text(driver, "status", "Lines in clear.png: 0")
        wait_for_canvas(driver, CANVAS, np.full((640, 960, 3), 255), 0)
        assert items_of(driver, "#lines li") == []


@pytest.mark.one_browser
def test_a_model_that_did_not_load_is_named_and_tried_again(driver, host):
    add_models(host)
    host.put("read/alphabet.txt", "a\nb\nc\nd")
    with host.failing("read/det.onnx", 503):
        driver.get(f"{host.url}read/")
        wait_for_text(driver, "error", "503")
        assert "det.onnx" in text_of(driver, "error")
        assert not driver.find_element("id", "setup").is_displayed()
    press(driver, "retry")
    # The models now load and run, as it takes that to tell that the alphabet is another's.
    wait_for_text(driver, "error", "alphabet.txt has 4 lines; rec.onnx needs 3")
    assert not driver.find_element("id", "retry").is_displayed()


@pytest.mark.one_browser
def test_the_network_coming_back_tries_again_with_the_photo_that_was_chosen(driver, host):
    driver.get(f"{host.url}detect/")
    wait_for_text(driver, "status", "Needs a model")
    drop(driver, "mine.png", png(Image.new("RGB", (60, 40))))
    wait_for(driver, "document.querySelector('#stage img')?.alt === 'mine.png'")
    wait_for_text(driver, "status", "Needs a model")
    add_models(host)
    run_js(driver, "dispatchEvent(new Event('online'))")
    wait_for_text(driver, "status", "Objects in mine.png")
    assert not driver.find_element("id", "setup").is_displayed()
