"""What the command line does to files, and what it refuses. tests/apps runs its sites."""

import io
import json
import re
import shutil
import sys
import tarfile
import urllib.request
import zipfile

import pytest

from pixlift.cli import CommandError, checks, fetch, fresh, wheels
from pixlift.cli.__main__ import main
from pixlift.cli.compiler import precompile
from pixlift.cli.distribution import pyodide_files
from tests.harness.folders import TEMPLATE, build, snapshot, write
from tests.harness.server import serving
from tools.toolchain import ROOT


def test_init_overwrites_nothing(app, capsys):
    write(app / "app.py")
    before = snapshot(app)
    assert main(["init", "app"]) == 1
    assert "already has app.py, index.html, test_app.py;" in capsys.readouterr().err
    assert snapshot(app) == before


def test_earlier_builds_and_loops_stay_out_of_the_site(app):
    write(app / "lib/é a.py")
    (app / "lib/loop").symlink_to(app)
    assert build(out="app/first") == build(out="app/second") == build(out="app/second") == 0
    site = app / "second"
    found = snapshot(site)
    assert {name for name in found if not name.startswith("pixlift/")} == {*TEMPLATE, "lib/é a.py"}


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
    assert build(onnx=True) == 0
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
    older = shutil.copytree(fetch.npm_package("pyodide", fetch.PYODIDE), tmp_path / "older")
    (older / "pyodide.asm.mjs").rename(older / "pyodide.asm.js")  # its name before version 314
    for arguments, words in (
        (["build", "absent", "--out", "site"], "absent is not a folder"),
        (["serve", "empty"], "no .html page"),
        (["build", "app", "--out", "app"], "the app itself"),
        (["build", "app", "--out", "site", "--pyodide", "empty"], "has no pyodide.mjs"),
        (["serve", "app", "--pyodide", "older"], "not a distribution of Pyodide 314 or later"),
        (["serve", "app", "--port", "70000"], "cannot listen"),
    ):
        assert main(arguments) == 1
        assert words in capsys.readouterr().err
    write(app / "helper.py", "return 1")
    assert build() == 1
    assert 'File "helper.py", line 1' in capsys.readouterr().err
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


def test_a_source_that_does_not_compile_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("lib/broken.py", "def oops(:")
    with pytest.raises(CommandError, match=r'a\.zip failed:\s+File "lib/broken.py", line 1'):
        precompile(tmp_path / "a.zip", pyodide_files(None))


@pytest.mark.parametrize(
    ("flags", "runtimes"),
    [
        ([], {"onnx", "webgpu", "video"}),
        (["--no-webgpu", "--no-video", "--heic"], {"onnx", "heic"}),
        (["--no-onnx"], {"video"}),
    ],
)
def test_a_site_has_its_runtimes_with_their_licences_and_no_large_file(
    app, tmp_path, flags, runtimes, capsys
):
    assert main(["build", "app/app.py", "--out", "site", *flags]) == 0
    assert "Any static host will do" in capsys.readouterr().out
    ours = tmp_path / "site/pixlift"
    roles = json.loads((ours / "site.json").read_bytes())
    assert roles.keys() & {"onnx", "webgpu", "video", "heic"} == runtimes
    assert any(ours.rglob("*asyncify*")) == ("webgpu" in runtimes)
    assert max(path.stat().st_size for path in ours.rglob("*")) <= 25 * 2**20

    texts = {path.stem: path.read_text() for path in (ours / "licenses").iterdir()}
    expected = {
        "README": "https://github.com/pyodide/pyodide",
        "pixlift": (ROOT / "LICENSE").read_text(),
        "pyodide": "Mozilla Public License Version 2.0",
        "cpython": "PYTHON SOFTWARE FOUNDATION LICENSE VERSION 2",
        "numpy": "NumPy Developers",
    }
    for role, name, words in (
        ("onnx", "onnxruntime-web", "Microsoft Corporation"),
        ("video", "mediabunny", "Mozilla Public License"),
        ("heic", "libheif", "GNU LESSER GENERAL PUBLIC LICENSE"),
    ):
        expected |= {name: words} if role in runtimes else {}
    assert texts.keys() == expected.keys()
    assert [name for name, words in expected.items() if words not in texts[name]] == []


def test_a_file_that_some_hosts_refuse_is_named(app, capsys):
    for name, size in (("fits.bin", 25 * 2**20), ("large.bin", 25 * 2**20 + 1)):
        (app / name).write_bytes(bytes(size))
    assert build() == 0
    out, err = capsys.readouterr()
    assert ["large.bin has" in err, "fits.bin" in err, "Any static" in out] == [True, False, False]


def test_a_model_that_is_too_new_stops_a_site_that_has_the_runtime(app, capsys):
    (app / "new.onnx").write_bytes(b"\x08\x63\x3a\x00")  # IR version 99, and an empty graph
    assert build(onnx=True) == 1
    assert "browsers cannot load new.onnx" in capsys.readouterr().err
    assert build() == 0


def test_a_script_that_the_site_would_lack_stops_the_build(app, capsys):
    (app / "app.py").rename(app / "ab_test.py")
    assert build() == 1
    assert "starts the script app.py, which the site would not have" in capsys.readouterr().err
    write(app / "main.js", "// script: 'app.py'\nPythonWorker.start({script: './ab_test.py?1'})")
    assert build() == 1
    assert "add the line !ab_test.py" in capsys.readouterr().err
    write(app / ".pixliftignore", "!ab_test.py")
    assert build() == 0


def test_the_sites_python_says_which_files_have_syntax_errors(app, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(checks, "_compiles", lambda source: False)  # as on an older Python
    write(app / "newer.py", "type Pair = tuple[int, int]\nawait t'{Pair}'")
    write(app / "app.py", "x = 1\ndef oops(:")
    (app / "wide.py").write_text("x = 1", "utf-16")
    assert build() == 1
    error = capsys.readouterr().err.partition("error:")[2]
    assert re.findall(r'File "(.*)"(, line \d| is not text in UTF-8)', error) == [
        ("app.py", ", line 2"),
        ("wide.py", " is not text in UTF-8"),
    ]
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            "<!doctype html><!-- <link> --><title>é <style></title>\r\n",
            "<LINK href=a.css>",
            "cp1252",
        ),
        ('\ufeff<meta content="<script>"><noscript><link></noscript>', '<base href="/">', "utf-8"),
        ("\ufeff<p>é", "<script src=a.js></script><style></style>", "utf-16-le"),
    ],
)
def test_a_page_gains_one_tag_before_its_first_script_or_style(tmp_path, before, after, encoding):
    files = {name: tmp_path / name for name in ("a.js", "sub/page.html")}
    write(files["a.js"])
    write(files["sub/page.html"])
    files["sub/page.html"].write_bytes((before + after).encode(encoding))
    tag = r'<script src="\.\./pixlift/fresh\.js\?v=\w+"></script>'
    page = fresh.additions(files)["sub/page.html"].decode(encoding)
    assert re.split(tag, page) == [before, after]


def test_a_sites_pyodide_folder_serves_as_a_distribution(app, tmp_path):
    assert build() == build("--pyodide", "site/pixlift/pyodide", out="again") == 0
    stock = fetch.npm_package("pyodide", fetch.PYODIDE) / "pyodide.mjs"
    assert snapshot(tmp_path / "again")["pixlift/pyodide/pyodide.stock.mjs"] == wheels.digest(stock)


def test_a_package_is_unpacked_only_inside_its_folder(tmp_path, monkeypatch):
    def pack(*_, cwd, env):
        with tarfile.open(cwd / "a.tgz", "w:gz") as tar:
            for name in ("../../escaped.txt", str(tmp_path / "escaped.txt"), "package/dist/a.js"):
                member = tarfile.TarInfo(name)
                member.size = 4
                tar.addfile(member, io.BytesIO(b"text"))

    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(fetch, "run", pack)
    assert (fetch.npm_package("a", "1") / "dist/a.js").read_text() == "text"
    assert not list(tmp_path.rglob("escaped.txt"))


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
