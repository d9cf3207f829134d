"""Which of an app's files are published, by `build` and by `serve` alike."""

import json
import os
import shutil
import urllib.error
import urllib.request
import zipfile

import pytest

from pixlift.cli.app import App
from pixlift.cli.serve import SiteServer
from tests.harness.folders import added, build, write
from tests.harness.server import running


@pytest.fixture
def get(app):
    """Asks the server for a path, and gives the status, the headers and the body."""

    def ask(path, method="GET", **headers):
        request = urllib.request.Request(server.url + path, headers=headers, method=method)
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    with running(SiteServer(App(app).find, 0)) as server:
        assert server.server_address[0] == "127.0.0.1"
        yield ask


@pytest.fixture
def check(app, get):
    """Checks that a new site and the server have these files, and none of the others."""

    def published(*names, but_not=()):
        assert build() == 0
        assert added(app.parent / "site") == {*names}
        statuses = {name: get(name)[0] for name in (*names, *but_not)}
        assert statuses == dict.fromkeys(names, 200) | dict.fromkeys(but_not, 404)

    return published


def test_serve_gives_the_app_and_nothing_else(app, get):
    for path in (app / ".env", app.parent / "secret.txt", app / "é a/index.html"):
        write(path)
    found = ("", "app.py?x", "%C3%A9%20a", "%C3%A9%20a/")
    absent = (".env", "%2e%2e/secret.txt", "APP.PY", "app.py/x", "%00", "./app.py")
    assert [get(path)[0] for path in found] == [200] * len(found)
    assert [get(path)[0] for path in absent] == [404] * len(absent)
    assert get("app.py", Host="other.example")[0] == 403
    assert get("")[1]["Content-Type"] == "text/html"


def test_serve_answers_ranges_and_asks_to_be_asked_again(app, get):
    content = os.urandom(1_000_000)
    (app / "clip.mp4").write_bytes(content)
    for asked, start, stop in (
        ("10-19", 10, 20),
        ("300000-", 300_000, 10**6),
        ("-5", 999_995, 10**6),
    ):
        status, headers, body = get("clip.mp4", Range=f"bytes={asked}")
        assert (status, headers["Content-Range"]) == (206, f"bytes {start}-{stop - 1}/1000000")
        assert body == content[start:stop]
    assert get("clip.mp4", Range="bytes=1000000-")[0] == 416
    _, headers, body = get("clip.mp4", "HEAD")
    assert (headers["Content-Length"], headers["Cache-Control"], body) == (
        "1000000",
        "no-cache",
        b"",
    )
    cached = {"If-None-Match": headers["ETag"], "If-Modified-Since": headers["Last-Modified"]}
    assert get("clip.mp4", **cached)[0] == 304
    (app / "clip.mp4").write_bytes(content[::-1])
    assert get("clip.mp4", **cached)[2] == content[::-1]


@pytest.mark.parametrize("source", ["index.html", "lib/more.mjs", "style.css"])
def test_node_modules_is_left_out_unless_the_app_names_it(app, check, source, capsys):
    modules = ("node_modules/a/a.js", "lib/node_modules/b/b.js")
    for name in modules:
        write(app / name, "require('../node_modules/c')")
    write(app / "package-lock.json", '{"node_modules/a": {}}')
    write(app / "lib/more.mjs")
    others = ("package-lock.json", "lib/more.mjs")
    check(*others, but_not=modules)
    assert "leaving out app/node_modules" in capsys.readouterr().err
    write(app / source, '"./node_modules/a/a.js"')
    check(*others, *modules)
    write(app / source)
    check(*others, but_not=modules)


def test_a_request_looks_only_at_the_way_to_its_file(app, get, monkeypatch):
    for name in ("node_modules/a/a.js", "node_modules/b/b.js", "data/1.txt"):
        write(app / name)
    write(app / "main.js", 'import "./node_modules/a/a.js"')
    assert get("node_modules/a/a.js")[0] == 200
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or listdir(path))
    assert get("app.py")[0] == get("node_modules/a/a.js")[0] == 200
    assert listed == [app, app, app / "node_modules", app / "node_modules/a"]


def test_the_dotfiles_that_hosts_look_for_are_kept(app, check):
    kept, hidden = (".nojekyll", ".well-known/security.txt"), (".well-known/.key", ".env")
    for name in (*kept, *hidden):
        write(app / name)
    check(*kept, but_not=hidden)


def test_each_link_that_leaves_the_app_is_named(app, tmp_path, check, capsys):
    for name in ("model.onnx", "shared/a.txt", "shared/.env"):
        write(tmp_path / name)
    for name, target in (("m.onnx", "../model.onnx"), ("lib", "../shared"), ("b.py", "app.py")):
        (app / name).symlink_to(target)
    check("m.onnx", "lib/a.txt", "b.py", but_not=["lib/.env"])
    notes = [line for line in capsys.readouterr().err.splitlines() if "is a link" in line]
    assert [note.split()[2] for note in notes] == [f"{tmp_path}/shared,", f"{tmp_path}/model.onnx,"]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        *((name, "dotfiles") for name in ("../.env", ".env", "../.ssh/key", "../.ssh")),
        *((name, "dotfiles") for name in ("../to-dotfile", "../.to-file")),
        *((name, "does not exist") for name in ("../model.onnx", "link")),
    ],
)
def test_a_link_to_a_dotfile_or_to_nothing_stops_the_build(
    app, tmp_path, get, target, words, capsys
):
    for name in (".env", "app/.env", ".ssh/key", "plain"):
        write(tmp_path / name, "SECRET")
    (tmp_path / "to-dotfile").symlink_to(".env")
    (tmp_path / ".to-file").symlink_to("plain")
    (app / "link").symlink_to(target)
    assert build() == 1
    error = capsys.readouterr().err
    assert "app/link is a link to" in error
    assert words in error
    assert not (tmp_path / "site").exists()
    status, _, body = get("link")
    assert (status, words.encode() in body) == (404, True)
    assert App(app).find("app.py") == app / "app.py"


def test_links_work_under_a_hidden_folder_and_from_pnpm(app, tmp_path, monkeypatch):
    app = shutil.copytree(app, tmp_path / ".projects/app")
    write(app.parent / "model.onnx")
    (app / "model.onnx").symlink_to("../model.onnx")
    write(app / "node_modules/.pnpm/a@1/node_modules/a/a.js")
    (app / "node_modules/a").symlink_to(".pnpm/a@1/node_modules/a")
    write(app / "main.js", 'import "./node_modules/a/a.js"')
    monkeypatch.chdir(app.parent)
    assert build() == 0
    assert added(app.parent / "site") == {"model.onnx", "node_modules/a/a.js"}


def test_the_users_files_in_a_folder_that_was_built_into_stay_in_the_site(app, check):
    write(app / "public/images/logo.png")
    for _ in range(2):
        assert build(out="app/public") == 0
        assert added(app / "public") == {"images/logo.png", "public/images/logo.png"}
    check("public/images/logo.png", but_not=["public/app.py", "public/pixlift/built.json"])


def test_tests_stay_out_unless_the_app_uses_them(app, check):
    tests = ("test_a.py", "lib/b_test.py", "conftest.py")
    used = ("test_script.py", "lib/ab_test.py", "one_speed_test.py", "test_imported.py")
    for name in (*tests, *used):
        write(app / name, "import test_a")
    write(app / "helper.py", "from test_imported import x\n# test_a.py tests this")
    write(
        app / "a.js",
        "go({script: 'test_script.py?1', files: ['lib/ab_test.py', `${n}_speed_test.py`]})",
    )
    check("a.js", "helper.py", *used, but_not=tests)


def test_the_archive_has_python_files_and_the_small_data_of_packages(app, tmp_path, capsys):
    assert build() == 0
    assert "app" not in json.loads((tmp_path / "site/pixlift/site.json").read_bytes())
    wanted = {"app.py", "lib/a.py", "pkg/__init__.py", "pkg/data/labels.txt"}
    for name in (*wanted, "lib/photo.jpg", "test_a.py", "tests/helpers.py", "pkg/.env"):
        write(app / name)
    write(app / "pkg/model.onnx", "x" * 4_000_000)
    assert build() == 0
    assert "pkg/model.onnx only if named in `files`" in capsys.readouterr().err
    with zipfile.ZipFile(tmp_path / "site/pixlift/app.zip") as archive:
        assert {*archive.namelist()} == wanted
