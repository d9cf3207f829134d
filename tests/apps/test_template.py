"""The app that `pixlift init --html` makes says what is running, or what failed."""

import io

import numpy as np
import pytest
from PIL import Image

from pixlift.cli.app import init
from tests.apps.pages import Host, text_of, wait_for_canvas, wait_for_text
from tests.harness.drivers import run_js
from tests.harness.sites import build_site, hosting, wait_for

pytestmark = pytest.mark.usually_in("chromium")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("template") / "app"
    init(app, html=True)
    with hosting(build_site(app, app.with_name("site"))) as hosted:
        hosted.folder = app.with_name("site")
        yield hosted


@pytest.fixture
def host(driver, server, monkeypatch, tmp_path):
    yield Host(server, monkeypatch, tmp_path)
    driver.get("about:blank")  # or an endless call would slow the tests that follow


def choose_file(driver, name, content):
    run_js(
        driver,
        """const [input, chosen] = [document.getElementById("photo"), new DataTransfer()];
        chosen.items.add(new File([new Uint8Array(args[1])], args[0]));
        input.files = chosen.files;
        input.dispatchEvent(new Event("change"));""",
        name,
        list(content),
    )


def plain_png(colour):
    Image.new("RGBA", (30, 400), colour).save(saved := io.BytesIO(), "png")
    return saved.getvalue()


def wait_for_plain_crops(driver, colour):
    wait_for_canvas(driver, "#crops", np.full((160, 3 * 160, 3), colour), 0)


def seconds_shown(driver):
    return int(text_of(driver, "status").split()[-2])


@pytest.mark.one_browser
def test_a_failure_hides_the_old_crops(driver, host):
    driver.get(host.url)
    wait_for_text(driver, "status", "cropped (3, 160, 160, 3) on wasm")
    choose_file(driver, "<b>notes</b>.png", b"no image")
    wait_for_text(driver, "status", "cannot decode <b>notes</b>.png")
    assert not driver.find_element("id", "crops").is_displayed()
    choose_file(driver, "green.png", plain_png((0, 200, 0)))
    wait_for_plain_crops(driver, (0, 200, 0))
    assert driver.find_element("id", "crops").is_displayed()
    choose_file(driver, "erased.png", plain_png((0, 200, 0, 0)))
    wait_for_plain_crops(driver, (255, 255, 255))


@pytest.mark.one_browser
def test_a_call_that_never_returns_is_named_and_gives_way_to_the_next(driver, host):
    slow = """
import asyncio
plain = crop
async def crop(picture, canvas):
    if picture.shape[1] == 640:
        await asyncio.Event().wait()
    return plain(picture, canvas)
"""
    host.put("app.py", host.read("app.py").decode() + slow)
    driver.get(host.url)
    wait_for_text(driver, "status", "Running crop() in app.py, for ")
    first = seconds_shown(driver)
    wait_for(driver, f"!document.getElementById('status').textContent.includes(' {first} s')")
    assert 3 <= first < seconds_shown(driver)
    choose_file(driver, "green.png", plain_png((0, 200, 0)))
    wait_for_text(driver, "status", "cropped (3, 160, 160, 3)")
    wait_for_plain_crops(driver, (0, 200, 0))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("const const", "SyntaxError"),
        ('import "./nowhere.js";', "module"),
        ('await 0; throw new Error("<b>late</b>");', "<b>late</b>"),
        ('Promise.reject(new Error("not awaited"));', "not awaited"),
    ],
)
@pytest.mark.one_browser
def test_a_mistake_in_main_js_is_shown(driver, host, code, words):
    host.put("main.js", code)
    driver.get(host.url)
    wait_for_text(driver, "status", words)


@pytest.mark.one_browser
def test_an_error_while_python_loads_is_still_shown_once_it_has(driver, host):
    script = host.read("main.js").decode()
    host.put("main.js", script.replace("let latest", "misspelt();\nlet latest"))
    driver.get(host.url)
    wait_for_text(driver, "status", "Python is ready")
    assert "misspelt" in driver.find_element("id", "status").text


def test_a_page_that_is_opened_from_disk_asks_for_a_server(driver, server):
    driver.get((server.folder / "index.html").as_uri())
    assert "needs a web server" in driver.find_element("id", "status").text
    assert "Loading" not in driver.find_element("id", "status").text
