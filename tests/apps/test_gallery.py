"""What every page of the gallery has: a card that leads to it, the header, and its Python."""

import pytest
from selenium.webdriver import Keys

from tests.apps.pages import out_of_view, screen, text_of, type_keys, wait_for_text
from tests.harness.drivers import run_js
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

pytestmark = pytest.mark.usually_in("chromium")

SCRIPTS = {
    "scan/": "app.py",
    "detect/": "app.py",
    "read/": "app.py",
    "classify/": "app.py",
    "crops/": "demo.py",
}
EXAMPLES = ["examples/page/", "examples/worker/", "examples/camera/"]


def links_in(driver, selector):
    return run_js(
        driver, "return [...document.querySelectorAll(args[0])].map((a) => a.href)", selector
    )


def test_the_keyboard_reaches_every_page_from_the_front_page(driver, host, gallery):
    driver.get(host.url)
    assert run_js(driver, "return [...document.images].map((i) => i.naturalWidth)") == [600] * 5
    assert not gallery.missing
    driver.find_element("css selector", "nav a:last-child").send_keys(Keys.TAB)
    reached = []
    for page in [*SCRIPTS, *EXAMPLES]:
        assert host.read(f"{page}index.html")
        if reached:
            type_keys(driver, Keys.TAB)
        reached += links_in(driver, ":focus")
    assert reached == [host.url + page for page in [*SCRIPTS, *EXAMPLES]]


def test_a_page_that_is_opened_from_disk_asks_for_a_server(driver, gallery):
    for page in ["", *SCRIPTS, *EXAMPLES]:
        driver.get((gallery.folder / page / "index.html").as_uri())
        assert "needs a web server" in driver.find_element("id", "error").text
        assert "Loading" not in driver.find_element("tag name", "body").text


def test_the_front_page_fits_a_phone(driver, host):
    with screen(driver, host.url, 320, 568):
        assert out_of_view(driver, "header a, h1, .app:first-of-type") == []


@pytest.mark.parametrize("page", SCRIPTS)
@pytest.mark.one_browser
def test_a_page_shows_its_python_and_the_way_to_the_others_on_a_phone(driver, host, page):
    with screen(driver, host.url + page, 320, 568):
        wait_for_text(driver, "code", "import pixlift")
        assert text_of(driver, "code") == (ROOT / "web" / page / SCRIPTS[page]).read_text()
        assert links_in(driver, "header a") == [host.url + other for other in ["", *SCRIPTS]]
        assert links_in(driver, "header [aria-current]") == [host.url + page]
        wait_for(driver, "!!document.querySelector('#stage img')")
        assert out_of_view(driver, "header a, h1") == []


@pytest.mark.one_browser
def test_the_python_on_show_stays_text_and_scrolls_by_keyboard(driver, host):
    script = (
        f'"""<b>if</b>"""\nimportant = pixlift.draw("<img> # in") if 1 else 2  # <i>{"x" * 300}\n'
    )
    host.put("classify/app.py", script)
    driver.get(f"{host.url}classify/")
    wait_for_text(driver, "code", script)
    coloured = "return [...document.querySelectorAll('#code *')].map((e) => e.className)"
    assert run_js(driver, coloured) == [
        "comment",
        "ours",
        "string",
        "keyword",
        "keyword",
        "comment",
    ]
    wait_for_text(driver, "status", "Needs a model")
    driver.find_element("id", "retry").send_keys(Keys.TAB)
    type_keys(driver, Keys.ARROW_RIGHT * 3)
    wait_for(driver, "document.getElementById('code').parentElement.scrollLeft")
