"""What the command line does to files, and what it refuses. tests/apps runs its sites."""

import json
import shutil
import sys
import urllib.error
import urllib.request

import pytest

from pixlift.cli import wheels
from pixlift.cli.__main__ import main
from pixlift.cli.app import app_files
from tests.harness.server import serving


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "app"]) == 0
    return tmp_path / "app"


def build(*flags, out="site"):
    return main(["build", "app", "--out", out, *flags])


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def snapshot(folder):
    return {path: wheels.digest(path) for path in folder.rglob("*") if path.is_file()}


def test_init_overwrites_nothing(app, capsys):
    (app / "index.html").unlink()
    write(app / "app.py")
    before = snapshot(app)
    assert main(["init", "app"]) == 1
    assert "already has app.py" in capsys.readouterr().err
    assert snapshot(app) == before


def test_dotfiles_caches_and_earlier_builds_stay_out_of_the_site(app):
    for name in (
        ".env",
        ".git/config",
        "lib/.key",
        "__pycache__/a.pyc",
        "venv/pyvenv.cfg",
        "lib/é a.py",
    ):
        write(app / name)
    (app / "lib/loop").symlink_to(app)
    assert build(out="app/first") == build(out="app/second") == build(out="app/second") == 0
    site = app / "second"
    found = {path.relative_to(site).as_posix() for path in snapshot(site)}
    assert {name for name in found if not name.startswith("pixlift/")} == {
        *("index.html", "main.js", "style.css", "app.py", "lib/é a.py")
    }
    assert not [name for name in found if "/." in name or "onnx" in name]


def test_a_rebuild_updates_and_removes_only_its_own_files(app, tmp_path):
    site = tmp_path / "site"
    for path in (
        app / "old/gone.txt",
        app / "edited.txt",
        site / "CNAME",
        site / "pixlift/notes.txt",
    ):
        write(path)
    shutil.copy(app / "style.css", site)  # the same bytes, but the user's own
    assert build("--onnx") == 0
    shutil.rmtree(app / "old")
    for name in ("edited.txt", "style.css"):
        (app / name).unlink()
    write(site / "edited.txt", "changed by hand")
    write(app / "app.py", "# new")
    assert build() == 0
    assert (site / "app.py").read_text() == "# new"
    assert [(site / name).exists() for name in ("old", "pixlift/onnx")] == [False, False]
    assert all(
        (site / name).exists() for name in ("CNAME", "pixlift/notes.txt", "edited.txt", "style.css")
    )


@pytest.mark.parametrize("obstacle", ["foreign", "edited", "link", "manifest", "file for a folder"])
def test_a_build_that_would_overwrite_changes_nothing(app, tmp_path, obstacle, capsys):
    site = tmp_path / "site"
    if obstacle == "edited":
        assert build() == 0
    if obstacle == "link":
        write(tmp_path / "elsewhere/keep.txt")
        site.mkdir()
        (site / "pixlift").symlink_to(tmp_path / "elsewhere")
    else:
        write(
            site
            / {"manifest": "pixlift/built.json", "file for a folder": "pixlift"}.get(
                obstacle, "index.html"
            )
        )
    before = snapshot(tmp_path)
    assert build() == 1
    assert "another --out" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_a_manifest_cannot_reach_outside_the_site(app, tmp_path):
    write(tmp_path / "precious.txt")
    checksum = [wheels.digest(tmp_path / "precious.txt")]
    files = {"../precious.txt": checksum, str(tmp_path / "precious.txt"): checksum}
    write(tmp_path / "site/pixlift/built.json", json.dumps({"format": 1, "files": files}))
    assert build() == 0
    assert (tmp_path / "precious.txt").exists()


def test_mistakes_are_named(app, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    for arguments, words in (
        (["build", "absent", "--out", "site"], "absent is not a folder"),
        (["serve", "empty"], "no .html page"),
        (["build", "app", "--out", "app"], "the app itself"),
        (["build", "app", "--out", "site", "--pyodide", "empty"], "not a Pyodide distribution"),
        (["serve", "app", "--port", "70000"], "cannot listen"),
    ):
        assert main(arguments) == 1
        assert words in capsys.readouterr().err
    write(app / "pixlift/x.py")
    assert build() == 1
    assert "in the way" in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


def test_another_python_says_that_it_does_not_precompile(app, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "version_info", (3, 11, 7))
    assert build() == 0
    assert "takes Python 3.14, as in Pyodide, and this is 3.11" in capsys.readouterr().err
    assert any((tmp_path / "site/pixlift/pyodide").glob("pixlift-*-py3-none-any.whl"))


def test_serve_gives_the_app_and_nothing_else(app):
    write(app / ".env")
    write(app.parent / "secret.txt")

    def status(path, **headers):
        try:
            with urllib.request.urlopen(
                urllib.request.Request(server.url + path, headers=headers)
            ) as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    with serving(app_files(app)) as server:
        assert server.server_address[0] == "127.0.0.1"
        assert [status(path) for path in ("", "app.py?x", ".env", "%2e%2e/secret.txt")] == [
            200,
            200,
            404,
            404,
        ]
        assert status("app.py", Host="other.example") == 403
