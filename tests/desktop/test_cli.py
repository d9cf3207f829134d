"""What the command line does to files, and what it refuses. tests/apps runs its sites."""

import io
import json
import shutil
import sys
import tarfile
import urllib.request
import zipfile

import pytest

from pixlift.cli import CommandError, fetch, wheels
from pixlift.cli.__main__ import main
from pixlift.cli.runtime import pyodide_files
from tests.harness.folders import TEMPLATE, build, snapshot, write
from tests.harness.server import serving
from tools.toolchain import ROOT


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
    found = snapshot(site)
    assert {name for name in found if not name.startswith("pixlift/")} == {*TEMPLATE, "lib/é a.py"}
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


def test_a_site_holds_bytecode_in_place_of_the_runtimes_sources(app, tmp_path):
    assert build() == 0
    for pattern in ("python_stdlib.zip", "numpy-*.whl", "pixlift-*.whl"):
        (archive,) = (tmp_path / "site/pixlift/pyodide").glob(pattern)
        with zipfile.ZipFile(archive) as opened:
            assert {name.rpartition(".")[2] for name in opened.namelist()} & {"py", "pyc"} == {
                "pyc"
            }


def test_a_source_that_does_not_compile_is_named(tmp_path, capfd):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("lib/broken.py", "def oops(:")
    with pytest.raises(CommandError, match=r"precompiling a\.zip failed"):
        wheels.precompile(tmp_path / "a.zip", pyodide_files(None))
    said = capfd.readouterr().err
    assert 'File "lib/broken.py", line 1' in said
    assert len(said) < 5000


@pytest.mark.parametrize("flags", [[], ["--onnx"]])
def test_a_site_carries_the_licences_of_what_it_ships(app, tmp_path, flags):
    assert build(*flags) == 0
    texts = {path.stem: path.read_text() for path in (tmp_path / "site/pixlift/licenses").iterdir()}
    expected = {
        "README": "https://github.com/pyodide/pyodide",
        "pixlift": (ROOT / "LICENSE").read_text(),
        "pyodide": "Mozilla Public License Version 2.0",
        "cpython": "PYTHON SOFTWARE FOUNDATION LICENSE VERSION 2",
        "numpy": "NumPy Developers",
    } | ({"onnxruntime-web": "Microsoft Corporation"} if flags else {})
    assert texts.keys() == expected.keys()
    assert [name for name, words in expected.items() if words not in texts[name]] == []


def test_a_sites_pyodide_folder_serves_as_a_distribution(app, tmp_path):
    assert build() == build("--pyodide", "site/pixlift/pyodide", out="again") == 0
    stock = fetch.npm_package("pyodide", fetch.PYODIDE) / "pyodide.mjs"
    assert snapshot(tmp_path / "again")["pixlift/pyodide/pyodide.stock.mjs"] == wheels.digest(stock)


@pytest.fixture
def npm_gives(tmp_path, monkeypatch):
    """Fetches a package with one file of this name, through a tarfile that takes no `filter=`."""

    def fetched(name):
        def pack(*_, cwd, env):
            with tarfile.open(cwd / "a.tgz", "w:gz") as tar:
                member = tarfile.TarInfo(name)
                member.size = 4
                tar.addfile(member, io.BytesIO(b"text"))

        monkeypatch.setattr(fetch, "run", pack)
        return fetch.npm_package("a", "1")

    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path / "cache"))
    for method in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, method)
    return fetched


def test_a_package_is_unpacked_without_tarfiles_filter(npm_gives, tmp_path):
    with pytest.raises(CommandError, match="outside"):
        npm_gives("../../escaped.txt")
    assert not (tmp_path / "escaped.txt").exists()
    assert (npm_gives("package/dist/a.js") / "dist/a.js").read_text() == "text"


def test_on_windows_npm_is_the_cmd_file(tmp_path, monkeypatch):
    found = {name: str(tmp_path / name) for name in ("npm", "npm.cmd")}
    monkeypatch.setattr(shutil, "which", found.get)
    monkeypatch.setattr(sys, "platform", "win32")
    assert fetch.node_tool("npm") == (tmp_path / "npm.cmd", None)


def test_serve_does_not_go_by_dates(tmp_path):
    (tmp_path / "app.py").write_text("put back")
    with serving({"app.py": tmp_path / "app.py"}) as server:
        headers = {"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"}
        with urllib.request.urlopen(
            urllib.request.Request(f"{server.url}app.py", headers=headers)
        ) as response:
            assert response.read() == b"put back"
