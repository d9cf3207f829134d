"""Which of an app's files are published, by `build` and by `serve` alike."""

import codecs
import io
import json
import os
import shutil
import urllib.error
import urllib.request
import zipfile
from urllib.parse import quote

import pytest

from pixlift.cli.contents import Contents
from pixlift.cli.serve import SiteServer
from tests.harness.folders import TEMPLATE, added, build, write
from tests.harness.server import running
from tests.harness.wheels import make_wheel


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

    with running(SiteServer(Contents(app, None, []).find, 0)) as server:
        assert server.server_address[0] == "127.0.0.1"
        yield ask


def archived(content):
    """The names in one of the app's archives, with those that a worker may open later."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names, index = {*archive.namelist()}, "pixlift/files.json"
        return names - {index} | {*json.loads(archive.read(index))} if index in names else names


@pytest.fixture
def check(app, get):
    """Checks that a new site and the server have these files, and none of the others."""

    def published(*names, but_not=()):
        site = app.parent / "site"
        assert build() == 0
        assert added(site) == {*names}
        statuses = {name: get(quote(name))[0] for name in (*names, *but_not)}
        assert statuses == dict.fromkeys(names, 200) | dict.fromkeys(but_not, 404)
        for read in (lambda name: (site / name).read_bytes(), lambda name: get(name)[2]):
            assert archived(read("pixlift/folder.zip")) - TEMPLATE == {*names}
            assert archived(read("pixlift/app.zip")) - TEMPLATE <= {*names}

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


names_in = str.split
PRIVATE = names_in("""
    id_rsa id_ed25519.pub deploy_key key.pem certs/Server.KEY store.p12 credentials.json
    client_secret_1.json my-service-account.json kaggle.json hf_token.txt token api_keys.py
    secrets.toml secrets/a.txt prod.env PROD.ENV .env.local pip.conf pip.ini requirements.txt
    db.sqlite3 db.sqlite3-wal users.db dump.sql.gz best.pt model.pth.tar last.ckpt
    model.safetensors pytorch_model.bin wandb/a.json app.py~ app.py.bak #app.py# train.ipynb
    tests/helpers.py tests/photo.jpg Test/a.py test_a.py pkg/b_test.py pkg/.env pkg/id_rsa
    conftest.py node_modules/a/a.js __pycache__/a.pyc .git/config .well-known/.key
    any/pyvenv.cfg any/lib/a.py other/conda-meta/history other/lib/a.py
""")
PUBLIC = names_in("""
    model.onnx.data weights.bin mean.npy tokenizer.json tokens.txt ppocr_keys_v1.txt
    keypoints.json keys.js secret-garden.jpg password.js latest.py env/sky.hdr pkg/__init__.py
    pkg/labels.txt .nojekyll .well-known/security.txt
""")


def test_private_files_are_left_out_and_named(app, check, get, capsys):
    for name in (*PRIVATE, *PUBLIC):
        write(app / name)
    check(*PUBLIC, but_not=PRIVATE)
    said = capsys.readouterr().err
    assert "add a line with ! and its name to app/.pixliftignore" in said
    named = tuple(line.split()[0] for line in said.splitlines() if line.startswith("  "))
    assert [name for name in PRIVATE if not name.startswith(named)] == []
    assert b"leaves out best.pt" in get("best.pt")[2]


def test_the_apps_own_lines_continue_the_list(app, check):
    lines = """
        drafts/
        /top.txt
        *.PSD
        ./Notes.md
        raw/**
        !raw/**/
        !raw/**/*.jpg
        !best.pt
        !*.pem
        !tests/data/photo.jpg
        !node_modules/three/
        !vendor
        !drafts/final.txt
        again.pem
    """
    published = names_in("""
        lib/top.txt best.pt lib/BEST.pt a.pem tests/data/photo.jpg drafts/final.txt
        node_modules/three/build/three.js vendor/a.py raw/a/b/c.jpg
    """)
    left_out = names_in("""
        drafts/a.txt top.txt a.psd notes.md raw/a/b/c.txt again.pem .venv/a.pem tests/a.pem
        tests/data/other.jpg tests/best.pt node_modules/other/a.js node_modules/three/.npmrc
        node_modules/three/test/a.js vendor/pyvenv.cfg
    """)
    for name in (*published, *left_out):
        write(app / name)
    write(app / ".pixliftignore", lines)
    check(*published, but_not=left_out)


def test_the_list_may_be_saved_as_any_editor_saves_it(app, get):
    for name in ("é 1.txt", "best.pt", "last.txt"):
        write(app / name)
    text = "e\u0301 1.txt \r\n# a comment\r\n\r\n\t!best.pt\r\nlast.txt"
    for content in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        codecs.BOM_UTF16_BE + text.replace("\n", "").encode("utf-16-be"),
    ):
        (app / ".pixliftignore").write_bytes(content)
        assert [get(name)[0] for name in ("%C3%A9%201.txt", "best.pt", "last.txt")] == [
            404,
            200,
            404,
        ]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (".pixliftignore", b"a\ndata\\people.csv", "line 2: 'data\\\\people.csv' has a backslash"),
        (".pixliftignore", b"people.csv  # private", "ends in a comment"),
        (".pixliftignore", b'"people.csv"', "is in quotes"),
        (".pixliftignore", b"../app/people.csv", "is outside the app"),
        (".pixliftignore", b"a\n" + "people.csv".encode("utf-16-le"), "save the file as UTF-8"),
        (".pixliftignore", "é.csv".encode("cp1252"), "is not UTF-8"),
        ("data/.pixliftignore", b"people.csv", "would have no effect"),
    ],
)
def test_a_list_that_would_not_do_what_was_meant_publishes_nothing(
    app, get, name, content, words, capsys
):
    write(app / "data/people.csv")
    (app / name).write_bytes(content)
    assert build() == 1
    assert words in capsys.readouterr().err
    assert not (app.parent / "site").exists()
    status, _, body = get("data/people.csv")
    assert (status, words in body.decode()) == (500, True)


def test_all_that_the_requirements_include_is_withheld(app, get, check, monkeypatch):
    wheel = make_wheel(app / "wheels", "top")
    assert get("app.py")[0] == 200
    monkeypatch.setenv("MORE", "lib")
    text = "--no-index\n--requirement \\\n private.txt\n-r ${MORE}/more.cfg\n"
    (app / "requirements-browser.txt").write_text(text, "utf-16")
    write(app / "private.txt", f"--extra-index-url file:///SECRET\nwheels/{wheel.name}")
    write(app / "lib/more.cfg", "-climits.txt")
    write(app / "lib/limits.txt", "")
    (app / "alias.txt").symlink_to("private.txt")
    write(app / ".pixliftignore", "!*.txt")
    assert get("private.txt")[0] == 404  # even before Python starts
    withheld = ("requirements-browser.txt", "private.txt", "lib/more.cfg", "lib/limits.txt")
    check(f"wheels/{wheel.name}", but_not=(*withheld, "alias.txt"))


def test_a_request_looks_only_at_the_way_to_its_file(app, get, monkeypatch):
    for name in ("lib/a/a.js", "lib/b/b.js", "data/1.txt"):
        write(app / name)
    assert get("lib/a/a.js")[0] == 200
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or listdir(path))
    assert get("app.py")[0] == get("lib/a/a.js")[0] == 200
    assert listed == [app, app, app / "lib", app / "lib/a"]


def test_a_link_to_a_folder_outside_needs_a_line_and_the_list_applies_inside(
    app, tmp_path, check, capsys
):
    cache, snapshot = tmp_path / ".cache/huggingface", "hub/models--a--b/snapshots/1"
    for name in (
        "token",
        "stored_tokens",
        "hub/models--a--b/blobs/0a",
        "hub/models--a--b/blobs/0b",
    ):
        write(cache / name)
    (cache / snapshot).mkdir(parents=True)
    (cache / snapshot / "config.json").symlink_to("../../blobs/0a")
    (cache / snapshot / "model.safetensors").symlink_to("../../blobs/0b")
    write(tmp_path / "elsewhere/a.txt")
    (cache / "further").symlink_to(tmp_path / "elsewhere")
    for name, target in (("hf", "."), ("model", snapshot), ("a.json", f"{snapshot}/config.json")):
        (app / name).symlink_to(cache / target)
    private = ["hf/token", "hf/stored_tokens", "hf/hub/models--a--b/blobs/0b", "hf/further/a.txt"]
    private += ["model/model.safetensors"]
    check("a.json", but_not=[*private, "model/config.json", f"hf/{snapshot}/config.json"])
    said = capsys.readouterr().err
    assert f"hf/ (a link to {cache}, a folder outside the app)" in said
    assert f"app/a.json is a link, which publishes {cache}/hub/models--a--b/blobs/0a" in said
    write(app / ".pixliftignore", "!hf\n!model/")
    check("a.json", "model/config.json", f"hf/{snapshot}/config.json", but_not=private)


def test_a_link_does_not_publish_what_the_list_leaves_out(app, tmp_path, check):
    private = ("../.env", ".env", "../.ssh/config", "../.cache/huggingface/token", "tests/a.txt")
    private += ("../key.pem", "drafts/a.txt")
    for name in (*private, "../plain"):
        write(app / name)
    write(app / ".pixliftignore", "/drafts\n/data/people.csv")
    for name in ("data/people.csv", "data/a.csv"):
        write(app / name)
    (app / "alias").symlink_to("data")
    (tmp_path / "to-dotfile").symlink_to(".env")
    (tmp_path / ".to-file").symlink_to("plain")
    targets = (*private, "../to-dotfile", "../.to-file")
    for number, target in enumerate(targets):
        (app / f"link{number}").symlink_to(target)
    for name, target in (("folder", "tests"), ("b.py", "app.py"), ("outer", "../plain")):
        (app / name).symlink_to(target)
    check(
        "b.py",
        "outer",
        "data/a.csv",
        "alias/a.csv",
        but_not=["folder/a.txt", "alias/people.csv", *(f"link{n}" for n in range(len(targets)))],
    )


@pytest.mark.parametrize("target", ["../model.onnx", "link"])
def test_a_link_to_nothing_stops_the_build(app, tmp_path, get, target, capsys):
    (app / "link").symlink_to(target)
    assert build() == 1
    assert f"app/link is a link to {target}, which does not exist" in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
    status, _, body = get("link")
    assert (status, b"does not exist" in body) == (404, True)
    assert get("app.py")[0] == get("pixlift/folder.zip")[0] == 200


def test_links_work_under_a_hidden_folder_and_from_pnpm(app, tmp_path, monkeypatch):
    app = shutil.copytree(app, tmp_path / ".projects/app")
    write(app.parent / "labels.txt")
    (app / "labels.txt").symlink_to("../labels.txt")
    write(app / "node_modules/.pnpm/a@1/node_modules/a/a.js")
    (app / "node_modules/a").symlink_to(".pnpm/a@1/node_modules/a")
    write(app / ".pixliftignore", "!node_modules")
    monkeypatch.chdir(app.parent)
    assert build() == 0
    assert added(app.parent / "site") == {"labels.txt", "node_modules/a/a.js"}


def test_the_users_files_in_a_folder_that_was_built_into_stay_in_the_site(app, check):
    write(app / "public/images/logo.png")
    for _ in range(2):
        assert build(out="app/public") == 0
        assert added(app / "public") == {"images/logo.png", "public/images/logo.png"}
    check("public/images/logo.png", but_not=["public/app.py", "public/pixlift/built.json"])


def test_a_pages_archive_has_python_files_and_the_small_data_of_packages(app, get):
    wanted = {"app.py", "lib/a.py", "pkg/__init__.py", "pkg/data/labels.txt"}
    for name in (*wanted, "lib/photo.jpg"):
        write(app / name)
    write(app / "pkg/weights.bin", "x" * 4_000_000)
    assert archived(get("pixlift/app.zip")[2]) == wanted
