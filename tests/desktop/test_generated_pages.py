"""Which folders are given a page, and what `serve` does for it. test_reloading.py has a browser."""

import html
import os
import re
import shutil
import urllib.error
import urllib.request
from urllib.parse import quote

import pytest

from pixlift.cli import pages
from pixlift.cli.__main__ import main
from pixlift.cli.app import App
from pixlift.cli.contents import Contents
from pixlift.cli.live import AppServer
from pixlift.cli.watching import Watcher
from tests.harness.folders import build, snapshot, write
from tests.harness.server import running

UI = "from pixlift import ui\n"
ODD = "<é> & {{root}}"


@pytest.mark.parametrize(
    ("source", "has_page"),
    [
        (b"from pixlift import ui", True),
        (b"import pixlift.ui as page", True),
        (b"from pixlift.ui import page", True),
        (b"import pixlift\n@pixlift.ui.page\ndef f(): ...", True),
        (b"from pixlift import Frame, \\\r\n  ui", True),
        (b"from pixlift import (\r\n  Frame,  # (a picture)\r\n  ui,\r\n)", True),
        (b"from pixlift import ui\ndef oops(:", True),
        (UI.encode("utf-8-sig"), True),
        (UI.encode("utf-16"), True),  # so that the error is about its encoding
        (b"# from pixlift import ui", False),
        (b"from pixlift import Frame\nimport ui", False),
        (b"from pixlift import (Frame); import ui", False),
        (b"from pixlift import build_ui", False),
    ],
)
def test_a_page_is_for_a_script_that_imports_ui(tmp_path, source, has_page):
    (tmp_path / "app.py").write_bytes(source)
    assert pages.generated(App(tmp_path).files()) == ["index.html"] * has_page


def test_a_script_that_would_not_be_the_page_is_refused(app, tmp_path, capsys):
    write(app / "demo.py", UI)
    for script, words in (("app/demo.py", "to app/demo/app.py"), ("app.py", "there is no app.py")):
        with pytest.raises(SystemExit):
            main(["build", script, "--out", "site"])
        assert words in capsys.readouterr().err
    assert main(["init", "new.py"]) == 1
    assert "new.py names a file" in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["app"]


@pytest.fixture
def mixed(app):
    """An app with a page of its own at its top, and with other kinds of folder."""
    for name in ("app.py", "plain/app.py", f"in/{ODD}/app.py", "other/my_app.py", "tests/app.py"):
        write(app / name, UI)
    write(app / f"in/{ODD}/style.css")
    write(app / "script/app.py", "import pixlift")
    return app


@pytest.fixture
def visit(mixed):
    """Asks the server for a path as a browser does, and gives the status, headers and text."""

    def ask(path):
        request = urllib.request.Request(server.url + quote(path), headers={"Accept": "text/html"})
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode()

    with running(AppServer(Contents(mixed, None, []), 0)) as server:
        yield ask


def links(page):
    return re.findall(r'(?:src|href)="(?!data:)([^"?]+)', page)


def test_build_and_serve_give_the_same_pages(mixed, visit, tmp_path):
    assert build() == 0
    site = tmp_path / "site"
    built = {name: (site / name).read_text() for name in snapshot(site) if name.endswith(".html")}
    assert built.keys() == {"index.html", "plain/index.html", f"in/{ODD}/index.html"}
    assert "start.js" in links(built.pop("index.html"))
    for name, page in built.items():
        first, *others = links(page)
        assert first.endswith("../pixlift/fresh.js")
        assert all(((site / name).parent / link).is_file() for link in links(page))
        assert (others.count("style.css"), ODD in page) == (ODD in name, False)
        assert f"<title>{html.escape(name.split('/')[-2])}</title>" in page
        assert links(visit(name.removesuffix("/index.html"))[2]) == [*others, "/pixlift/reload.js"]
    assert not list(site.rglob("reload.js"))
    assert visit("")[2] == (mixed / "index.html").read_text()
    assert [visit(f"{name}/")[0] for name in ("script", "other", "tests")] == [404] * 3
    assert "app.py does not import pixlift.ui" in visit("script/")[2]

    write(mixed / "plain/index.html")
    write(mixed / f"in/{ODD}/app.py", "")
    assert build() == 0
    assert (site / "plain/index.html").read_text() == "mine"
    assert not (site / f"in/{ODD}/index.html").exists()


def test_serve_isolates_generated_pages_and_their_workers_alone(mixed, visit):
    def isolated():
        paths = ("", "main.js", "plain/", "pixlift/client.js")
        return [path for path in paths if "Cross-Origin-Embedder-Policy" in visit(path)[1]]

    assert isolated() == ["plain/", "pixlift/client.js"]
    shutil.rmtree(mixed / "in")
    write(mixed / "plain/index.html")
    assert isolated() == []


def test_a_failure_is_shown_as_text_and_waits_for_the_next_save(mixed, visit):
    before = visit("pixlift/version")[2]
    write(mixed / ".pixliftignore", "<b>  # why")
    status, _, page = visit("plain/")
    assert (status, "&lt;b&gt;" in page, "<b>" in page) == (500, True, False)
    assert f'data-version="{visit("pixlift/version")[2]}"' in page
    assert before not in page


def test_every_way_of_saving_is_noticed_and_nothing_else(app, monkeypatch):
    write(app / "base.txt", "")
    write(app / "requirements-browser.txt", "--no-index\n-r base.txt\nnumpy")
    contents = Contents(app, None, [])
    contents.refresh()
    watcher = Watcher(contents)
    versions = [watcher.version()]

    def is_new():
        versions.append(watcher.version())
        return versions[-1] != versions[-2]

    for name in ("app.py", "lib/new.py", "style.css", "requirements-browser.txt", "base.txt"):
        path = app / name
        path.parent.mkdir(exist_ok=True)
        assert not is_new()
        write(path, "# 1")
        assert is_new(), name
        write(app / ".draft", "# 2")  # of the same size, and given the same date
        os.utime(app / ".draft", ns=(0, path.stat().st_mtime_ns))
        (app / ".draft").replace(path)
        assert is_new(), name
    for name in (".app.py.swp", "test_app.py", "__pycache__/app.pyc", "notes.txt"):
        write(app / name)
        assert not is_new(), name
    write(app / ".pixliftignore", "!test_app.py")
    assert is_new()
    monkeypatch.delattr(App, "files")  # as an app that is left alone is not walked again
    assert not is_new()
