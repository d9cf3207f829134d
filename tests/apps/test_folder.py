"""An app as a folder of modules, with requirements, under `serve`."""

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
    "é 1/app.py": """
import colorsys, importlib, helper, js, listed, numpy, top
from app import deep
fail = helper.fail
def name_of(module): return importlib.import_module(module).NAME
def report(): return [helper.NAME, listed.NAME, deep.LABELS, top.NAME, colorsys.ONE_THIRD > 0]
""",
}
START = """const { PythonWorker } = await import(new URL("pixlift/client.js", location.href));
    const python = await PythonWorker.start({ script: "é 1/app.py", files: { "listed.py": "helper.py" } });
    const outcome = ([name, ...rest]) => python.call(name, rest).catch((e) => [e.message, e.traceback]);
    try { return await Promise.all(args.map(outcome)); } finally { python.terminate(); }"""


@pytest.fixture(scope="module")
def app(driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    for name, text in FILES.items():
        write(folder / name, text)
    make_wheel(folder / "wheels", "top", needs=["below", "numpy"], source="from below import NAME")
    make_wheel(folder / "wheels", "below", source="NAME = 'below'")
    contents = Contents(folder, None, [])
    contents.refresh()
    with running(SiteServer(contents.find, 0)) as server:
        driver.get(server.url)
        yield folder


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


def test_python_on_the_page_has_the_requirements_and_can_unpack_the_app(driver, app):
    names = run_js(
        driver,
        """const { loadPyodide } = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
        const pyodide = await loadPyodide({ packages: ["pixlift"] });
        pyodide.unpackArchive(await (await fetch("pixlift/app.zip")).arrayBuffer(), "zip");
        return pyodide.runPython("import helper, top; helper.NAME + ' ' + top.NAME");""",
    )
    assert names == "outer below"
