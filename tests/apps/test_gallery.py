"""The gallery's front page, its copy of the manual, and what all its pages have in common."""

import re
from html import unescape
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from selenium.webdriver import Keys

from tests.apps.pages import out_of_view, screen, text_of, type_keys, wait_for_text
from tests.harness.drivers import run_js
from tests.harness.manual import PAGES
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

pytestmark = pytest.mark.usually_in("chromium")

ONE_FILE = ["anonymise", "detect", "search", "yolo", "background", "classify"]
# The hand-written pages, and the file that each shows.
SOURCES = {"scan/": "app.py", "crops/": "demo.py", "examples/page/": "main.js"}


@pytest.mark.parametrize("app", ONE_FILE)
def test_an_app_is_one_short_file(gallery, app):
    assert {path.name for path in (gallery.folder / app).iterdir()} == {"app.py", "index.html"}
    assert not (ROOT / "web" / app / "index.html").exists()
    assert len((ROOT / "web" / app / "app.py").read_text().splitlines()) <= 25


def test_links_lead_to_every_app_and_the_whole_manual_and_none_is_broken(gallery):
    waiting, pages = ["index.html"], {}
    while waiting:
        _, _, name, _, place = urlsplit(link := unquote(waiting.pop()))
        name += "index.html" * (name.endswith("/") or not name)
        assert (gallery.folder / name).is_file(), link
        if name.endswith(".html") and name not in pages:
            pages[name] = (gallery.folder / name).read_text()
            found = map(unescape, re.findall(r'<\w+ [^>]*?(?:href|src)="([^":]*)"', pages[name]))
            waiting += [urljoin(f"/{name}", one)[1:] for one in found]
        assert not place or f'id="{place}"' in pages[name], link
    apps = {f"{app}/index.html" for app in [*ONE_FILE, "read"]} | {
        f"{p}index.html" for p in SOURCES
    }
    manual = {f"manual/{path.relative_to(ROOT).with_suffix('.html')}" for path in PAGES.values()}
    assert apps | manual <= pages.keys()


def test_a_hand_written_page_that_is_opened_from_disk_asks_for_a_server(driver, gallery):
    for page in ["", *SOURCES]:
        driver.get((gallery.folder / page / "index.html").as_uri())
        assert "needs a web server" in driver.find_element("id", "error").text
        assert "Loading" not in driver.find_element("tag name", "body").text


def test_the_front_page_and_the_manual_fit_a_phone(driver, host):
    with screen(driver, host.url, 320, 568):
        wait_for_text(driver, "code", "async def find_objects")
        assert out_of_view(driver, "header a, h1, .pitch pre") == []
        assert run_js(driver, "return [...document.images].every((one) => one.naturalWidth)")
    with screen(driver, f"{host.url}manual/docs/performance.html", 320, 568):
        assert out_of_view(driver, "header a, h1") == []


@pytest.mark.one_browser
def test_an_app_without_its_model_says_what_to_run_and_back_leaves_it(driver, host):
    driver.get(host.url)
    driver.find_element("css selector", "a[href='detect/']").send_keys(Keys.ENTER)
    command = "pixlift export facebook/detr-resnet-50 --out detr"
    wait_for(driver, "!!document.querySelector('.error:not([hidden])')")
    wait_for(driver, f"document.body.innerText.includes({command!r})", 5)
    driver.back()
    assert driver.current_url == host.url


@pytest.mark.parametrize("page", SOURCES)
@pytest.mark.one_browser
def test_a_hand_written_page_shows_its_source_and_the_way_home(driver, host, page):
    with screen(driver, host.url + page, 320, 568):
        wait_for_text(driver, "code", "import pixlift")
        assert text_of(driver, "code") == (ROOT / "web" / page / SOURCES[page]).read_text()
        assert run_js(driver, "return document.querySelector('a').href") == host.url
        assert out_of_view(driver, "#status") == []


@pytest.mark.one_browser
def test_the_source_on_show_stays_text_and_scrolls_by_keyboard(driver, host):
    script = (
        f'"""<b>if</b>"""\nimportant = pixlift.draw("<img> # in") if 1 else 2  # <i>{"x" * 300}\n'
    )
    host.put("detect/app.py", script)
    driver.get(host.url)
    wait_for_text(driver, "code", script)
    coloured = "return [...document.querySelectorAll('#code *')].map((e) => e.className).join(' ')"
    assert run_js(driver, coloured) == "comment ours string keyword keyword comment"
    driver.find_element("link text", "Read the manual").send_keys(Keys.TAB)
    type_keys(driver, Keys.ARROW_RIGHT * 3)
    wait_for(driver, "document.getElementById('code').parentElement.scrollLeft")
