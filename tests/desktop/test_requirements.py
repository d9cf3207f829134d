"""requirements-browser.txt, resolved among wheels that the tests make."""

import json
import re

import pytest

from pixlift.cli import CommandError, fetch
from pixlift.cli.contents import Contents
from pixlift.cli.requirements import resolve
from tests.harness.folders import write
from tests.harness.wheels import make_wheel

INFO = {"abi_version": "2026_0", "platform": "emscripten_5_0_3", "python": "3.14.2"}


@pytest.fixture
def resolved(tmp_path):
    def wheels_for(text, at_hand=()):
        file = tmp_path / "requirements-browser.txt"
        write(file, f"--no-index\n--find-links wheels\n{text}\n")
        return resolve(file, INFO, {"numpy": fetch.NUMPY, "pixlift": "1.0"}, list(at_hand))

    return wheels_for


def test_dependencies_are_those_of_pyodide(resolved, tmp_path):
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
        ("./wheels", "names ./wheels, which is no wheel"),
        ("-r requirements-browser.txt", "includes itself"),
    ],
)
def test_what_cannot_be_had_is_named(resolved, tmp_path, text, words):
    make_wheel(tmp_path / "wheels", "top", needs=["native"])
    make_wheel(tmp_path / "wheels", "native", tag="cp314-cp314-manylinux2014_x86_64")
    make_wheel(tmp_path / "wheels", "old", needs=["numpy<2"])
    with pytest.raises(CommandError, match=re.escape(words)):
        resolved(text)


def test_the_result_is_kept_until_a_wheel_changes(resolved, tmp_path, capsys):
    write(tmp_path / "more.txt", "./own/a-1-py3-none-any.whl")
    for source in ("x = 1", "x = 2"):
        wheel = make_wheel(tmp_path / "own", "a", source=f"{source}  # {tmp_path}")
        for _ in range(2):
            assert [path.read_bytes() for path in resolved("-r more.txt")] == [wheel.read_bytes()]
        assert capsys.readouterr().err.count("fetching") == 1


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
