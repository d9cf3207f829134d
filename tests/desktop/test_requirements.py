"""requirements-browser.txt, resolved among wheels that the tests make."""

import json
import os
import re

import pytest

from pixlift.cli import CommandError, fetch
from pixlift.cli.cache import cached
from pixlift.cli.contents import Contents
from pixlift.cli.requirements import Requirements
from tests.harness.folders import write
from tests.harness.wheels import make_wheel

INFO = {"abi_version": "2026_0", "platform": "emscripten_5_0_3", "python": "3.14.2"}
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
BACKEND = """
from pathlib import Path
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    Path(folder, name := "made_here-1.dist-info").mkdir()
    Path(folder, name, "METADATA").write_text("Metadata-Version: 2.1\\nName: made-here\\nVersion: 1")
    return name
"""


def resolve(app, at_hand=()):
    return Requirements(app).resolve(INFO, {"numpy": fetch.NUMPY, "pixlift": "1.0"}, list(at_hand))


@pytest.fixture
def resolved(tmp_path):
    def wheels_for(text, at_hand=()):
        write(tmp_path / "requirements-browser.txt", f"--no-index\n--find-links wheels\n{text}\n")
        return resolve(tmp_path, at_hand)

    return wheels_for


def test_dependencies_are_those_of_pyodide_whatever_python_runs_pip(
    resolved, tmp_path, monkeypatch
):
    # This Python then passes for a free-threaded one, whose own ABI is cp314t.
    write(
        tmp_path / "host/sitecustomize.py",
        "import sysconfig; sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "host"), prepend=os.pathsep)
    folder = tmp_path / "wheels"
    needs = ["numpy>=2", "pixlift", "built; sys_platform == 'emscripten'"]
    make_wheel(folder, "top", needs=[*needs, "absent; platform_machine != 'wasm32'"])
    make_wheel(folder, "built", "2", tag="cp314-cp314-manylinux2014_x86_64")
    built = make_wheel(tmp_path / "dist", "built", tag="cp314-cp314-pyemscripten_2026_0_wasm32")
    wheels = resolved("top\nabsent; python_full_version != '3.14.2'", [built])
    assert [wheel.name for wheel in wheels] == [built.name, "top-1-py3-none-any.whl"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("top", "No matching distribution found for native"),
        ("old", "old 1 depends on numpy<2"),
        ("./missing-1-py3-none-any.whl", "No such file or directory"),
        ("./sources", "brings made-here, which is no wheel"),
        ("-r requirements-browser.txt", "recursively references itself"),
    ],
)
def test_what_cannot_be_had_is_named(resolved, tmp_path, text, words):
    make_wheel(tmp_path / "wheels", "top", needs=["native"])
    make_wheel(tmp_path / "wheels", "native", tag="cp314-cp314-manylinux2014_x86_64")
    make_wheel(tmp_path / "wheels", "old", needs=["numpy<2"])
    write(tmp_path / "sources/pyproject.toml", PROJECT)
    write(tmp_path / "sources/backend.py", BACKEND)
    with pytest.raises(CommandError, match=re.escape(words)) as raised:
        resolved(text)
    assert "Traceback" not in str(raised.value)


def test_the_result_is_kept_until_what_pip_read_changes(tmp_path, capsys, monkeypatch):
    text = "--no-index --find-links found\na\n${OWN}/b-1-py3-none-any.whl\n\\\nown/c-1-py3-none-any.whl"
    (tmp_path / "requirements-browser.txt").write_text(text, "utf-16")
    monkeypatch.setenv("OWN", "own")
    wheels = {
        n: make_wheel(tmp_path / f, n) for n, f in zip("abc", ("found", "own", "own"), strict=True)
    }

    def assert_resolved_once():
        for _ in range(2):
            found = [wheel.read_bytes() for wheel in resolve(tmp_path)]
            assert found == [wheel.read_bytes() for wheel in wheels.values()]
        assert capsys.readouterr().err.count("fetching") == 1

    assert_resolved_once()
    for name, wheel in wheels.items():
        make_wheel(wheel.parent, name, source="rebuilt = True")
        assert_resolved_once()
    wheels["a"] = make_wheel(tmp_path / "found", "a", "2")
    assert_resolved_once()
    wheels["b"] = make_wheel(tmp_path / "other", "b", source="other = True")
    monkeypatch.setenv("OWN", "other")
    assert_resolved_once()


def test_the_cache_keeps_only_the_last_that_were_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path))
    for time, recipe in enumerate("abacad"):
        folder = cached("x", recipe, lambda to, name=recipe: write(to / name), keep=2)
        os.utime(folder, (time, time))
    assert sorted(path.name for path in tmp_path.glob("*/?")) == ["a", "d"]
    assert len(os.listdir(tmp_path)) <= 3  # with one lock


def test_serve_follows_the_file_and_does_not_publish_it(app):
    contents = Contents(app, None, [])
    contents.refresh()
    wheel = make_wheel(app / "wheels", "Some_Name")
    write(app / "requirements-browser.txt", f"wheels/{wheel.name}")
    contents.find("pixlift/site.json")
    lock = json.loads(contents.find("pixlift/pyodide/pyodide-lock.json").read_bytes())
    assert lock["packages"]["pixlift"]["depends"] == ["numpy", "some-name"]
    assert contents.find(f"pixlift/pyodide/{wheel.name}").read_bytes() == wheel.read_bytes()
    assert contents.find("requirements-browser.txt") is None


def test_edits_under_serve_add_nothing_to_the_cache(app, monkeypatch):
    contents = Contents(app, None, [])
    contents.refresh()
    monkeypatch.setenv("PIXLIFT_CACHE", "cache")
    for edit in range(3):
        write(app / "helper.py", f"x = {edit}")
        assert all(contents.find(f"pixlift/{n}") for n in ("site.json", "folder.zip", "app.zip"))
    assert not os.path.exists("cache")
