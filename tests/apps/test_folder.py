"""An app as a folder of modules, with requirements, under `serve`."""

from pathlib import PurePosixPath

import numpy as np
import pytest

from pixlift.cli.contents import Contents
from pixlift.cli.serve import SiteServer
from tests.harness.drivers import run_js
from tests.harness.folders import write
from tests.harness.server import running
from tests.harness.wheels import make_wheel

pytestmark = pytest.mark.usually_in("chromium")

HIDING = "raise SystemExit('this hides another module')"
FILES = {
    "index.html": "<!doctype html>",
    "requirements-browser.txt": "--no-index\n--find-links wheels\ntop\n",
    "helper.py": "NAME = 'outer'",
    "é 1/helper.py": "NAME = 'inner'\ndef fail():\n    return 1 / 0  # my line",
    "é 1/listed.py": "NAME = 'beside'",
    "é 1/app/__init__.py": "",
    "é 1/app/data/labels.txt": "cat",
    "é 1/app/deep.py": "from importlib.resources import files\nLABELS = (files('app') / 'data/labels.txt').read_text()",
    **{f"é 1/{name}": HIDING for name in ("colorsys.py", "numpy.py", "top.py", "js/__init__.py")},
    "shared.txt": "above",
    **{
        f"é 1/data/{name}": "a,b" for name in ("#1 %20?.csv", "grown", "replaced", "lost", "unused")
    },
    "é 1/data/empty": "",
    "é 1/id_rsa": "private",
    "é 1/app.py": """
from pathlib import Path
import colorsys, importlib, helper, js, listed, numpy, top
from app import deep
fail = helper.fail
def name_of(module): return importlib.import_module(module).NAME
def report(): return [helper.NAME, listed.NAME, deep.LABELS, top.NAME, colorsys.ONE_THIRD > 0]
def sizes(): return {path.name: path.stat().st_size for path in Path("data").iterdir()}
def read(name): return open(name).read()
def last(name): return int(numpy.load(name)[-1])
def change(name, mode):
    with open(name, mode) as file: file.write("!")
    return read(name)
""",
}
START = """const { PythonWorker } = await import(new URL("pixlift/client.js", location.href));
    const python = await PythonWorker.start({ script: "é 1/app.py", files: { "listed.py": "helper.py" } });
    const outcome = ([name, ...rest]) => python.call(name, rest).catch((e) => [e.message, e.traceback]);
    try { return await Promise.all(args.map(outcome)); } finally { python.terminate(); }"""


@pytest.fixture(scope="module")
def asked():
    """The names that the server was asked for."""
    return []


@pytest.fixture(scope="module")
def app(driver, asked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    for name, text in FILES.items():
        write(folder / name, text)
    make_wheel(folder / "wheels", "top", needs=["below", "numpy"], source="from below import NAME")
    make_wheel(folder / "wheels", "below", source="NAME = 'below'")
    contents = Contents(folder, None, [])
    contents.refresh()
    np.save(folder / "é 1/data/large.npy", np.arange(3_000_000))

    def find(name):
        asked.append(name)
        return None if name.endswith("/lost") else contents.find(name)

    with running(SiteServer(find, 0)) as server:
        driver.get(server.url)
        yield folder


@pytest.mark.one_browser
def test_a_script_imports_its_neighbours_as_they_are_now(driver, app):
    report, failed, missing = run_js(driver, START, ["report"], ["fail"], ["name_of", "fresh"])
    assert report == ["inner", "outer", "cat", "below", True]
    assert "return 1 / 0  # my line" in failed[1]
    for text in missing:
        assert "No module named 'fresh'. If it is your own" in text
        assert "requirements-browser.txt" in text
    write(app / "é 1/fresh.py", "NAME = 'new'")
    write(app / "é 1/helper.py", "NAME = fail = 'edited'")
    assert run_js(driver, START, ["name_of", "fresh"], ["name_of", "helper"]) == ["new", "edited"]


def test_every_published_file_opens_by_its_name_and_is_fetched_only_then(driver, app, asked):
    asked.clear()
    sizes, *texts, last, lost, private = run_js(
        driver,
        START,
        ["sizes"],
        *(
            ["read", name]
            for name in ("data/#1 %20?.csv", "data/#1 %20?.csv", "data/empty", "../shared.txt")
        ),
        *(["change", "data/grown", "a"], ["change", "data/replaced", "w"]),
        *(["last", "data/large.npy"], ["read", "data/lost"], ["read", "id_rsa"]),
    )
    assert sizes == {path.name: path.stat().st_size for path in (app / "é 1/data").iterdir()}
    assert (texts, last) == (["a,b", "a,b", "", "above", "a,b!", "!"], 2_999_999)
    assert "I/O error: 'data/lost'" in lost[0]
    assert "No such file or directory: 'id_rsa'" in private[0]
    fetched = [path.name for path in map(PurePosixPath, asked) if path.match("é 1/data/*")]
    assert fetched == ["#1 %20?.csv", "empty", "grown", "large.npy", "lost"]


@pytest.mark.one_browser
def test_a_requirement_that_cannot_be_met_reaches_the_page(driver, app):
    file = app / "requirements-browser.txt"
    write(file, FILES[file.name] + "absent")
    try:
        driver.refresh()
        with pytest.raises(AssertionError, match=r"(?s)cannot be met.*No matching .* for absent"):
            run_js(driver, START)
    finally:
        write(file, FILES[file.name])


def test_python_on_the_page_has_the_requirements_and_can_unpack_the_app(driver, app):
    names = run_js(
        driver,
        """const { loadPyodide } = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
        const pyodide = await loadPyodide({ packages: ["pixlift"] });
        pyodide.unpackArchive(await (await fetch("pixlift/app.zip")).arrayBuffer(), "zip");
        return pyodide.runPython("import helper, top; helper.NAME + ' ' + top.NAME");""",
    )
    assert names == "outer below"
