"""A site follows its app, whatever happened to its folder before."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from pixlift.cli import CommandError, site
from tests.harness.folders import build, snapshot, write

BUILD = [sys.executable, "-m", "pixlift.cli", "build"]


def assert_as_if_new(folder, *flags):
    assert build(*flags, out="new") == 0
    new = Path("new")
    assert snapshot(folder) == snapshot(new)
    assert {p.relative_to(folder) for p in folder.rglob("*")} == {
        p.relative_to(new) for p in new.rglob("*")
    }
    shutil.rmtree(new)


def test_a_file_becomes_a_folder_and_a_file_again(app, tmp_path):
    for name in ("data", "data/deep/a.txt", "data/deep", "data"):
        (app / "data").unlink() if (app / "data").is_file() else shutil.rmtree(app / "data", True)
        write(app / name)
        assert build() == 0
        assert_as_if_new(tmp_path / "site")


def test_a_folder_with_a_file_of_the_users_does_not_give_way(app, tmp_path):
    write(app / "data/a.txt")
    assert build() == 0
    write(tmp_path / "site/data/notes.txt")
    shutil.rmtree(app / "data")
    write(app / "data")
    before = snapshot(tmp_path / "site")
    assert build() == 1
    assert snapshot(tmp_path / "site") == before


class Caseless(type(Path())):
    """A path as macOS has them: any case finds a file, which keeps the case it was made with."""

    def __fspath__(self):
        real = self.anchor
        for part in self.parts[1:]:
            names = os.listdir(real) if os.path.isdir(real) else []
            real = os.path.join(real, next((n for n in names if n.lower() == part.lower()), part))
        return real

    def resolve(self):
        return self


@pytest.mark.parametrize("content", ["mine", "edited too"])
@pytest.mark.parametrize(("old", "new"), [("Logo.png", "logo.png"), ("Img/a.png", "img/a.png")])
def test_a_name_changes_only_in_case(tmp_path, old, new, content):
    out, source = Caseless(tmp_path / "site"), tmp_path / "source"
    write(source)
    site.write_site({old: source}, out)
    assert (out / new).is_file()
    write(source, content)
    site.write_site({new: source}, out)
    assert snapshot(tmp_path / "site").keys() == {new, "pixlift/built.json"}
    assert (tmp_path / "site" / new).read_text() == content


def limited_to(size):
    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit, "capture_output": True, "text": True}


def test_a_build_that_fails_or_is_killed_in_a_file_is_mended_by_the_next(app, tmp_path):
    assert build() == 0
    (app / "model.onnx").write_bytes(bytes(3_000_000))
    write(app / "app.py", "# new")
    failed = subprocess.run([*BUILD, "app", "--out", "site", "--no-onnx"], **limited_to(1_000_000))
    assert f"cannot write {tmp_path}/site/model.onnx: File too large" in failed.stderr
    assert failed.returncode == 1
    # With the signal's default action, the same limit kills the process where it stands.
    code = """import signal; from pixlift.cli.__main__ import main
signal.signal(signal.SIGXFSZ, signal.SIG_DFL); main(["build", "app", "--out", "site", "--no-onnx"])"""
    killed = subprocess.run([sys.executable, "-c", code], **limited_to(1_000_000))
    assert killed.returncode == -signal.SIGXFSZ
    assert 1_000_000 in [path.stat().st_size for path in (tmp_path / "site").rglob("*")]
    (app / "model.onnx").unlink()
    assert build() == 0
    assert_as_if_new(tmp_path / "site")


def test_a_failed_write_in_the_cache_or_a_new_app_names_its_path(tmp_path):
    fill = "from pixlift.cli.cache import text_file; text_file('x' * 100)"
    environment = os.environ | {"PIXLIFT_CACHE": str(tmp_path / "cache")}
    for command, words in (
        (["-c", fill], f"File too large: '{tmp_path}/cache/text-"),
        (["-m", "pixlift.cli", "init", tmp_path / "app"], f"cannot write {tmp_path}/app/app.py"),
    ):
        done = subprocess.run([sys.executable, "-B", *command], env=environment, **limited_to(10))
        assert words in done.stderr


def test_builds_into_one_folder_take_turns(app, tmp_path):
    for n in range(3):
        for i in range(100):
            write(tmp_path / f"app{n}/{n}-{i}.html")
    builds = [subprocess.Popen([*BUILD, f"app{n}", "--out", "site", "--no-onnx"]) for n in range(3)]
    assert [process.wait() for process in builds] == [0, 0, 0]
    found = snapshot(tmp_path / "site")
    assert len([name for name in found if name.endswith(".html")]) == 100
    listed = json.loads((tmp_path / "site/pixlift/built.json").read_bytes())["files"]
    assert listed == {name: [found[name]] for name in found.keys() - {"pixlift/built.json"}}


def test_a_large_file_is_streamed(tmp_path):
    (tmp_path / "model").write_bytes(bytes(40_000_000))
    tracemalloc.start()
    try:
        site.write_site({"model": tmp_path / "model"}, tmp_path / "site")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert (tmp_path / "site/model").stat().st_size == 40_000_000


def test_a_file_that_is_edited_during_the_build_does_not_block_the_next(tmp_path, monkeypatch):
    files, digest = {"a": tmp_path / "a"}, site.digest
    write(files["a"])
    with monkeypatch.context() as patch:
        patch.setattr(site, "digest", lambda path: (digest(path), write(path, "saved"))[0])
        with pytest.raises(CommandError, match="changed during the build"):
            site.write_site(files, tmp_path / "site")
    site.write_site(files, tmp_path / "site")
    assert (tmp_path / "site/a").read_text() == "saved"


def test_only_a_changed_file_gets_a_later_time_in_whole_seconds(tmp_path):
    files, times = {name: tmp_path / name for name in ("same", "edited")}, []
    write(files["same"])
    for text in "123":
        write(files["edited"], text)
        site.write_site(files, tmp_path / "site")
        times.append([(tmp_path / "site" / name).stat().st_mtime for name in files])
    assert len({same for same, _ in times}) == 1
    assert int(times[0][1]) < int(times[1][1]) < int(times[2][1])


def test_a_folder_with_a_manifest_in_format_1_rebuilds_in_place(app, tmp_path):
    """The format is written out here, so that it cannot change along with the code."""
    for name in ("index.html", "pixlift/client.js", "pixlift/gone/worker.js"):
        write(tmp_path / "site" / name, f"an earlier {name}")
    listed = {name: [checksum] for name, checksum in snapshot(tmp_path / "site").items()}
    write(tmp_path / "site/pixlift/built.json", json.dumps({"format": 1, "files": listed}))
    assert build() == 0
    assert_as_if_new(tmp_path / "site")
