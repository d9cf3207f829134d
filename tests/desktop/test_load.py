"""pixlift.testing.load, and the test that `pixlift init` writes."""

import asyncio
import inspect
import os
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

from pixlift.cli.__main__ import main
from pixlift.testing import load
from tests.desktop.users_tests import apps_forgotten, plain_pytest
from tests.harness.folders import write

SCRIPT = """
import asyncio, dataclasses
from pathlib import Path
import helper, pixlift
from lib import part

NOTE = Path("note.txt").read_text()
RED = (await pixlift.read_image("photo.png"))[0, 0, 0]

@dataclasses.dataclass
class Reader:
    file: "str"
    async def red(self):
        return (await pixlift.read_image(self.file))[0, 0, 0]

def names():
    import late
    from package.inner import NAME
    return [helper.NAME, part.NAME, late.NAME, NAME, NOTE, Path("note.txt").read_text()]

async def note(wait=0):
    await asyncio.sleep(wait)
    return Path("note.txt").read_text()

def notes():
    try:
        while True:
            yield Path("note.txt").read_text()
    finally:
        Path("closed").touch()

async def two_notes():
    yield await note()
    yield await note()
"""


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with apps_forgotten():
        yield


def make(name, red=0):
    write(Path(name, "app.py"), SCRIPT)
    for module in ("helper", "late", "lib/part", "package/__init__", "package/inner"):
        write(Path(name, f"{module}.py"), f"NAME = {name!r}")
    write(Path(name, "note.txt"), name)
    Image.new("RGB", (1, 1), (red, 0, 0)).save(Path(name, "photo.png"))
    return f"{name}/app.py"


def loaded(code):
    write(Path("solo/app.py"), code)
    return asyncio.run(load("solo/app.py"))


def test_two_apps_keep_their_own_modules_and_files(tmp_path):
    a, b = (asyncio.run(load(make(name, red))) for name, red in (("a", 10), ("b", 20)))
    for app, name, red in [(a, "a", 10), (b, "b", 20)] * 2:
        assert app.names() == [name] * 6
        assert (app.RED, asyncio.run(app.Reader("photo.png").red())) == (red, red)
        assert asyncio.run(app.note()) == name
        assert (app.__name__, Path.cwd()) == ("app", tmp_path)


def test_an_app_cannot_import_what_only_another_has():
    asyncio.run(load(make("a")))
    with pytest.raises(ModuleNotFoundError, match="helper"):
        loaded("import helper")
    assert "app" not in sys.modules


def test_a_test_can_patch_the_app_and_each_load_is_fresh(monkeypatch):
    app = asyncio.run(load(make("a")))
    with mock.patch("helper.NAME", "x"), mock.patch("app.NOTE", "y"):
        assert app.names() == ["x", "a", "a", "a", "y", "a"]
    monkeypatch.setattr(app, "NOTE", "z")
    assert (app.names()[4], asyncio.run(load("a/app.py")).NOTE) == ("z", "a")


def test_an_edited_module_is_imported_afresh_and_others_stay_shared(monkeypatch):
    script = make("a")
    write(Path("a/helper.py"), "from package.inner import NAME")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    assert asyncio.run(load(script)).names()[:4] == ["a", "a", "a", "a"]
    for name, module, expected in (("b", "package/inner", "baab"), ("c", "late", "bacb")):
        write(Path(f"a/{module}.py"), f"NAME = {name!r}")  # of the same size, in the same second
        assert asyncio.run(load(script)).names()[:4] == [*expected]
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert asyncio.run(load(script)).helper is asyncio.run(load(script)).helper


def test_a_decorated_function_runs_in_the_folder():
    write(Path("solo/note.txt"), "here")
    app = loaded("""
import functools
from pathlib import Path
def read(name): return Path(name).read_text()
cached, fixed = functools.cache(read), functools.partial(read, "note.txt")
def passing(function): return lambda: function()
@passing
async def later(): return read("note.txt")
""")
    assert [app.cached("note.txt"), app.fixed(), asyncio.run(app.later())] == ["here"] * 3
    assert app.cached.cache_info().misses == 1
    app.cached.cache_clear()
    assert app.cached.cache_info().misses == 0


def test_functions_keep_their_kind_and_generators_run_in_the_folder(tmp_path):
    app = asyncio.run(load(make("a")))
    assert inspect.iscoroutinefunction(app.note)
    assert str(inspect.signature(app.note)) == "(wait=0)"
    notes = app.notes()
    assert (next(notes), Path.cwd(), next(notes)) == ("a", tmp_path, "a")
    notes.close()
    assert Path("a/closed").exists()

    async def collect():
        return [(note, Path.cwd()) async for note in app.two_notes()]

    assert asyncio.run(collect()) == [("a", tmp_path)] * 2


def test_calls_of_one_app_may_overlap_and_calls_of_two_may_not(tmp_path):
    async def overlap():
        a, b = await load(make("a")), await load(make("b"))
        assert await asyncio.gather(a.note(), a.note(0.01)) == ["a", "a"]
        with pytest.raises(RuntimeError, match="still running"):
            await asyncio.gather(a.note(9), b.note())

    asyncio.run(overlap())
    assert Path.cwd() == tmp_path


@pytest.mark.parametrize("line", ["from js import document", "from pyodide.ffi import to_js"])
def test_a_module_that_only_a_browser_has_is_named(line):
    with pytest.raises(ModuleNotFoundError, match="which only a browser has") as caught:
        loaded(line)
    assert any(entry.path.name == "app.py" for entry in caught.traceback)
    app = loaded(f"def use():\n    {line}\ntry: use()\nexcept ImportError: CAUGHT = 1")
    assert app.CAUGHT == 1
    with pytest.raises(ModuleNotFoundError, match="which only a browser has"):
        app.use()


def test_mistakes_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no script at .*app\.py"):
        asyncio.run(load("app.py"))
    with pytest.raises(TypeError, match="script is of type int"):
        asyncio.run(load(7))
    with pytest.raises(SyntaxError, match=r"app\.py, line 2"):
        loaded("\ndef oops(:")
    with pytest.raises(ZeroDivisionError):
        loaded("1 / 0")
    assert Path.cwd() == tmp_path


def test_two_apps_in_one_run_of_pytest():
    for name in "ab":
        make(name)
        write(
            Path(name, f"test_{name}.py"),
            f"""import asyncio, pixlift
app = asyncio.run(pixlift.testing.load("{name}/app.py"))
def test_names(): assert app.names() == ["{name}"] * 6""",
        )
    assert "2 passed" in plain_pytest(".")


@pytest.mark.parametrize(
    ("flags", "right", "wrong"),
    [([], "blur(strength)", "blur(0)"), (["--html"], "160))", '160), sampling="half_pixel")')],
)
def test_the_test_of_a_new_app_passes_until_the_app_is_wrong(tmp_path, flags, right, wrong):
    app = tmp_path / "app"
    assert main(["init", str(app), *flags]) == 0
    assert "1 passed" in plain_pytest(app)
    script = app / "app.py"
    script.write_text(script.read_text().replace(right, wrong))
    assert "1 failed" in plain_pytest(app.parent)


def test_init_leaves_a_test_that_is_there():
    write(Path("app/test_app.py"))
    assert main(["init", "app"]) == 1
    assert (os.listdir("app"), Path("app/test_app.py").read_text()) == (["test_app.py"], "mine")
