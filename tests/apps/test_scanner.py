"""The document scanner in web/scan/, against Pillow's perspective transform."""

import base64
import io
import math
import time

import numpy as np
import pytest
from PIL import ExifTags, Image
from selenium.webdriver import Keys

from tests.apps.pages import (
    KEEP_STREAMS,
    PHOTO,
    drag,
    drop,
    out_of_view,
    picture_on,
    press,
    screen,
    start_camera,
    text_of,
    type_keys,
    wait_for_new_pictures,
    wait_for_text,
)
from tests.harness.drivers import run_js
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

pytestmark = pytest.mark.full

SAMPLE = Image.open(ROOT / "web/page.jpg")
FIRST_CORNERS = np.array([[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]])
KEEP_DOWNLOADS = """HTMLAnchorElement.prototype.click = function () {
  window.saved = { name: this.download, url: this.href };
};"""


@pytest.fixture
def scanner(driver, gallery):
    """The page with its sample. Tests that follow one another share its Python."""
    if driver.current_url == f"{gallery.site_url}scan/":
        for _ in range(2):  # choosing the sample while it is shown resets its corners
            run_js(driver, "document.querySelector('#stage img')?.classList.add('old')")
            press(driver, "use-sample")
            wait_for(driver, "!!document.querySelector('#stage img:not(.old)')")
    else:
        driver.get(f"{gallery.site_url}scan/")
        run_js(driver, KEEP_STREAMS + KEEP_DOWNLOADS)
    wait_for(driver, "!!document.querySelector('#stage img:not(.old) ~ #corners')")
    wait_for(driver, "!document.getElementById('save-png').disabled")
    return driver


def straightened(photo, corners, size):
    """The quad at those fractions of the photo. test_gallery_python.py checks a page's size."""
    quad, (width, height) = corners * photo.size, size
    equations = []
    for (u, v), (x, y) in zip(
        [(0, 0), (width, 0), (width, height), (0, height)], quad, strict=True
    ):
        equations += [[u, v, 1, 0, 0, 0, -u * x, -v * x], [0, 0, 0, u, v, 1, -u * y, -v * y]]
    terms = np.linalg.solve(equations, quad.ravel()).tolist()
    page = photo.transform((width, height), Image.PERSPECTIVE, terms, Image.BICUBIC)
    return np.asarray(page, float)


def wait_for_preview(driver, photo, corners):
    small = photo.copy()
    small.thumbnail((1000, 1000), Image.BILINEAR, reducing_gap=None)
    deadline = time.monotonic() + 60
    while True:
        shown = picture_on(driver, "#page")
        error = abs(shown - straightened(small, corners, shown.shape[1::-1])).mean()
        if error <= 1:
            return
        assert time.monotonic() < deadline, f"the preview is {error} from the page"
        time.sleep(0.1)


def assert_is_page(saved, photo, corners, mean_error=1):
    assert saved.width + 1 > math.dist(*corners[:2] * photo.size)
    assert abs(np.asarray(saved) - straightened(photo, corners, saved.size)).mean() < mean_error


def corners_of(driver):
    script = "return [...document.querySelectorAll('.corner')].map((c) => [c.style.left, c.style.top].map(parseFloat))"
    return np.array(run_js(driver, script)) / 100


def corner(driver, name):
    return driver.find_element("css selector", f'[aria-label="{name} corner"]')


def save(driver, kind):
    """The name of the file that is offered, and its image."""
    run_js(driver, "window.saved = null")
    driver.find_element("id", f"save-{kind}").send_keys(Keys.ENTER)
    saved = wait_for(driver, "window.saved")
    content = run_js(
        driver,
        """const [reader, blob] = [new FileReader(), await (await fetch(args[0])).blob()];
        await new Promise((onload) => Object.assign(reader, { onload }).readAsDataURL(blob));
        return reader.result.split(",")[1];""",
        saved["url"],
    )
    return saved["name"], Image.open(io.BytesIO(base64.b64decode(content)))


def drop_image(driver, image, name, **options):
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[name[-4:]], **options)
    drop(driver, name, file.getvalue())
    wait_for(driver, f"document.querySelector('#stage img').alt === {name!r}")
    wait_for(driver, "!document.getElementById('save-png').disabled")
    return Image.open(file)


def test_the_sample_is_straightened_turned_and_saved(scanner, gallery):
    corners = corners_of(scanner)
    wait_for_preview(scanner, SAMPLE, corners)
    name, png = save(scanner, "png")
    assert (name, png.format) == ("page.png", "PNG")
    assert_is_page(png, SAMPLE, corners)
    paper = np.asarray(png)[..., 2] > 160  # the desk has little blue
    assert paper[[3, -4], 3:-3].all()
    assert paper[3:-3, [3, -4]].all()

    press(scanner, "turn")
    name, jpeg = save(scanner, "jpeg")
    assert (name, jpeg.format) == ("page.jpg", "JPEG")
    assert abs(np.asarray(jpeg, float) - np.rot90(png, -1)).mean() < 3
    assert text_of(scanner, "error") == ""
    assert not gallery.missing


@pytest.mark.one_browser
def test_corners_follow_the_keyboard_and_stay_on_the_photo(scanner):
    expected = corners_of(scanner)
    scanner.find_element("id", "use-camera").send_keys(Keys.TAB)
    type_keys(scanner, Keys.ARROW_RIGHT * 5, Keys.SHIFT, Keys.ARROW_DOWN * 2)
    expected[0] += 0.05, 0.002
    type_keys(scanner, Keys.TAB)
    type_keys(scanner, Keys.ARROW_UP * 9, Keys.ARROW_DOWN)
    expected[1, 1] = 0.01
    np.testing.assert_allclose(corners_of(scanner), expected, atol=1e-5)
    wait_for_preview(scanner, SAMPLE, expected)

    corner(scanner, "Top left").send_keys(Keys.ARROW_RIGHT * 55)
    wait_for_text(scanner, "status", "These corners enclose no page")
    assert not scanner.find_element("id", "save-png").is_enabled()
    assert not scanner.find_element("id", "page").is_displayed()
    type_keys(scanner, Keys.ARROW_LEFT * 55)
    wait_for_preview(scanner, SAMPLE, expected)
    assert_is_page(save(scanner, "png")[1], SAMPLE, expected)


def test_corners_follow_the_mouse_and_a_finger(scanner):
    expected = corners_of(scanner)
    for number, kind in ((2, "mouse"), (0, "touch")):
        down, across = drag(scanner, expected[number, ::-1], -60, 25, kind)[:2]
        expected[number] += across, down
        np.testing.assert_allclose(corners_of(scanner), expected, atol=0.003)
        wait_for_preview(scanner, SAMPLE, corners_of(scanner))


@pytest.mark.one_browser
def test_a_large_photo_is_turned_upright_previewed_small_and_saved_whole(scanner):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = Image.fromarray(PHOTO).resize((4032, 3024))
    stored = drop_image(scanner, stored, "phone.jpg", exif=exif, quality=30)
    upright = stored.transpose(Image.ROTATE_270)
    corner(scanner, "Top left").send_keys(Keys.SHIFT, Keys.ARROW_LEFT * 3)
    corners = corners_of(scanner)
    wait_for_preview(scanner, upright, corners)
    assert_is_page(save(scanner, "jpeg")[1], upright, corners, 2)


@pytest.mark.one_browser
def test_a_file_that_is_no_image_and_one_that_is_transparent(scanner):
    drop(scanner, "<b>notes</b>.png", b"no image")
    wait_for_text(scanner, "error", "<b>notes</b>.png is not an image")
    assert scanner.find_element("id", "save-png").is_enabled()
    drop_image(scanner, Image.new("RGBA", (52, 32), (200, 0, 0, 0)), "clear.png")
    assert_is_page(save(scanner, "png")[1], Image.new("RGB", (52, 32), "white"), FIRST_CORNERS)
    shown = scanner.find_element("css selector", "#stage img").screenshot_as_png
    shown = Image.open(io.BytesIO(shown)).convert("RGB")
    assert shown.getpixel((shown.width // 2, shown.height // 2)) == (255, 255, 255)
    assert text_of(scanner, "error") == ""


@pytest.mark.one_browser
def test_the_camera_is_followed_frozen_and_saved_and_each_picture_keeps_its_corners(scanner):
    corner(scanner, "Top left").send_keys(Keys.ARROW_RIGHT * 3)
    on_sample = corners_of(scanner)
    start_camera(scanner)
    wait_for_new_pictures(scanner, "#page")
    press(scanner, "freeze")
    frame = run_js(
        scanner,
        """await new Promise((resolve) => setTimeout(resolve, 1000));
        const video = document.querySelector("video"), still = document.createElement("canvas");
        Object.assign(still, { id: "still", hidden: true, width: video.videoWidth, height: video.videoHeight });
        const context = document.body.appendChild(still).getContext("2d", { willReadFrequently: true });
        // On a busy machine, WebKitGTK may draw nothing.
        for (let tried = 0; tried < 20 && !context.getImageData(0, 0, 1, 1).data[3]; tried++)
          context.drawImage(video, 0, 0);
        return "#still";""",
    )
    still = Image.fromarray(picture_on(scanner, frame).astype(np.uint8))
    corner(scanner, "Top left").send_keys(Keys.SHIFT, Keys.ARROW_LEFT * 3)
    assert_is_page(save(scanner, "png")[1], still, corners_of(scanner), 3)
    press(scanner, "freeze")
    wait_for_new_pictures(scanner, "#page")
    on_camera = corners_of(scanner)
    for button in ("use-camera", "use-sample"):
        assert (corners_of(scanner) == on_camera).all()
        press(scanner, button)
        wait_for(scanner, "!streams.at(-1).active")
        assert (corners_of(scanner) == on_sample).all()
        wait_for_preview(scanner, SAMPLE, on_sample)
        assert not scanner.find_element("id", "freeze").is_displayed()
        if button == "use-camera":
            start_camera(scanner)


@pytest.mark.one_browser
def test_a_failure_or_an_endless_loop_is_named(driver, host):
    fussy = """
plain = preview
def preview(corners, canvas, turns):
    while corners[0][0] < 0.215:
        pass
    if corners[0][0] > 0.225:
        raise ValueError("<b>too far</b>")
    return plain(corners, canvas, turns)
def save(corners, kind, turns):
    raise MemoryError("no room")
"""
    host.put("scan/app.py", host.read("scan/app.py").decode() + fussy)
    driver.get(f"{host.url}scan/")
    wait_for_text(driver, "status", "Ready to save")
    corner(driver, "Top left").send_keys(Keys.ARROW_RIGHT)
    wait_for_text(driver, "error", "<b>too far</b>")
    assert not driver.find_element("id", "save-png").is_enabled()
    type_keys(driver, Keys.ARROW_LEFT)
    wait_for_text(driver, "status", "Ready to save")
    assert text_of(driver, "error") == ""
    press(driver, "save-png")
    wait_for_text(driver, "error", "page.png was not saved")
    assert "MemoryError: no room" in text_of(driver, "error")
    corner(driver, "Top left").send_keys(Keys.ARROW_LEFT)
    wait_for_text(driver, "status", "Running preview() in app.py, for ")

    host.lose("scan/app.py")
    driver.refresh()
    wait_for_text(driver, "status", "Stopped")
    assert "app.py: HTTP status 404" in text_of(driver, "error")


@pytest.mark.one_browser
def test_a_phone_shows_the_corners_and_the_page_together(driver, host):
    with screen(driver, f"{host.url}scan/", 360, 720):
        wait_for_text(driver, "status", "Ready to save")
        assert out_of_view(driver, ".corner, .bar button:not([hidden]), #page") == []
