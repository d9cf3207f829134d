"""web/examples/page, which runs Python with no worker: what it shows when all goes well, and when not."""

import pytest

from tests.apps.pages import FIRST_BOX, out_of_view, screen, text_of, wait_for_crop, wait_for_text

pytestmark = pytest.mark.usually_in("chromium")


@pytest.mark.one_browser
def test_it_crops_its_photo_on_a_phone(driver, host):
    with screen(driver, f"{host.url}examples/page/", 360, 640):
        wait_for_text(driver, "status", "Python cropped the photo")
        wait_for_crop(driver, FIRST_BOX, selector="canvas")
        assert out_of_view(driver, "#status, img, canvas") == []


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("pyodide.asm.wasm", "pyodide.asm.wasm: HTTP status 404"),
        ("python.js", "module"),
        pytest.param("sample.jpg", "img", marks=pytest.mark.full),
    ],
)
@pytest.mark.one_browser
def test_a_missing_file_is_shown(driver, host, ending, words):
    host.lose(ending)
    driver.get(f"{host.url}examples/page/")
    wait_for_text(driver, "error", words)
    assert driver.find_element("id", "error").is_displayed()
    assert text_of(driver, "status") == "Stopped"
