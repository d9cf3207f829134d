"""The manual's code samples run, and its links and names are real."""

import itertools
import re
import shlex
import shutil

import pytest

import pixlift
import pixlift.webgl
from pixlift.cli import __main__ as command_line
from pixlift.cli.app import init
from tests.harness.drivers import run_js
from tests.harness.samples import fixture
from tests.harness.sites import SUBPATH, build_site, hosting, wait_for
from tools.toolchain import ROOT
from tools.wheel import built_wheel

PAGES = {path.name: path for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}
SAMPLES = [
    (name, language, code)
    for name, path in PAGES.items()
    for language, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", path.read_text())
]
# An app is a sample that starts "# app.py", and the one after it.
APPS = [(a[0], a[2], b[2]) for a, b in itertools.pairwise(SAMPLES) if a[2].startswith("# app.py")]
SNIPPETS = [s for s in SAMPLES if s[1] != "sh" and not s[2].startswith(("# app.py", "// main.js"))]
NOTEBOOK = """
import sys, types
shown = []
display = types.SimpleNamespace(display=lambda bundle, raw: shown.append(bundle))
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=object, display=display)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("manual") / "app"
    init(app)
    names, graphs = fixture("onnx_graphs")
    for file, graph in (("detector.onnx", "detector"), ("classifier.onnx", "mean colour")):
        (app / file).write_bytes(graphs[str(names.index(graph))].tobytes())
    for path in (ROOT / "web/sample.jpg", built_wheel()):
        shutil.copy(path, app)
    (app / "plain.html").write_text('<!doctype html><img src="sample.jpg"><canvas></canvas>')
    with hosting(build_site(app, app.with_name("site"), "--onnx")) as hosted:
        yield hosted


@pytest.mark.parametrize(("page", "python", "javascript"), APPS, ids=[app[0] for app in APPS])
def test_an_app_draws(driver, server, page, python, javascript, tmp_path, monkeypatch):
    for name, code in (("app.py", python), ("main.js", javascript)):
        (tmp_path / name).write_text(code)
        monkeypatch.setitem(server.site_files, SUBPATH + name, tmp_path / name)
    driver.get(server.site_url)
    # The canvas has no size until Python draws on it, which each app does last.
    wait_for(driver, "document.getElementById('crops').getBoundingClientRect().width > 100")


@pytest.mark.parametrize(("page", "language", "code"), SNIPPETS, ids=[s[0] for s in SNIPPETS])
def test_a_snippet_runs(driver, server, page, language, code):
    driver.get(f"{server.site_url}plain.html")
    body = {
        "python": "await pyodide.loadPackage('pixlift'); await pyodide.runPythonAsync(args[0]);",
        "js": code,
    }[language]
    backend = run_js(
        driver,
        f"""const {{ loadPyodide }} = await import(new URL("pixlift/pyodide/pyodide.mjs", location.href));
        const pyodide = await loadPyodide();
        {body}
        return pyodide.runPython("import pixlift; pixlift.get_backend()");""",
        f"import warnings; warnings.simplefilter('error')\n{NOTEBOOK}\n{code}",
    )
    assert backend in ("wasm", "webgl")


def test_the_commands_parse():
    lines = [
        line for _, language, code in SAMPLES if language == "sh" for line in code.splitlines()
    ]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("pixlift ")]
    assert {command_line._parser().parse_args(words).action.__name__ for words in commands} == {
        "_init",
        "_serve",
        "_build",
    }


def test_every_public_name_is_documented():
    for page, names in (("api.md", pixlift.__all__), ("webgl.md", pixlift.webgl.__all__)):
        assert [
            n
            for n in names
            if n[0] != "_" and not re.search(rf"[` .]{n}[`(]", PAGES[page].read_text())
        ] == []


def test_links_lead_somewhere():
    for page in PAGES.values():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                assert re.search(
                    rf"(?im)^#+ {anchor.replace('-', ' ')}$", (page.parent / target).read_text()
                )
