"""What tools/repack.py takes out of the wheel is only comments, and docstrings that no user sees."""

import ast
import importlib
import inspect
import shutil
import subprocess
import zipfile

from wheel.wheelfile import WheelFile

from pixlift.cli.shipped import shipped
from tools.reference import MODULES
from tools.toolchain import ROOT
from tools.wheel import built_wheel


def test_the_wheel_has_all_the_python_on_its_own_lines():
    sources = {path.relative_to(ROOT / "py").as_posix(): path for path in ROOT.glob("py/**/*.py")}
    with WheelFile(built_wheel()) as wheel:  # which checks each member against RECORD
        members = {name: wheel.read(name) for name in wheel.namelist()}
    assert {name for name in members if name.endswith(".py")} == set(sources)
    for name, path in sources.items():
        assert program(members[name]) == program(path.read_bytes()), name


def program(code):
    """Without its docstrings, and with where each part begins."""
    for node in ast.walk(tree := ast.parse(code)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    places = [(node.lineno, node.col_offset) for node in ast.walk(tree) if hasattr(node, "lineno")]
    return ast.dump(tree), places


def test_help_shows_the_docstring_of_every_public_name():
    """One that was taken out is an empty string."""
    for module in map(importlib.import_module, MODULES):
        values = [module, *(getattr(module, name) for name in module.__all__)]
        for kind in filter(inspect.isclass, values[:]):
            values += [one for name, one in inspect.getmembers(kind) if name[0] != "_"]
        assert module.__doc__
        assert [value for value in values if value.__doc__ == ""] == []


def test_what_users_read_keeps_its_comments():
    assert shipped("worker/client.d.ts").read_bytes() == (ROOT / "worker/client.d.ts").read_bytes()
    for path in (ROOT / "py/pixlift/cli/template").rglob("*.*"):
        member = zipfile.Path(built_wheel(), path.relative_to(ROOT / "py").as_posix())
        assert path.suffix == ".pyc" or member.read_bytes() == path.read_bytes()


def test_typescript_reads_the_same_programs_in_the_shipped_scripts(tmp_path):
    """It prints both without comments."""
    folders = {"source": ROOT / "worker", "shipped": shipped("worker")}
    for name, folder in folders.items():
        shutil.copytree(folder, tmp_path / name)
    flags = "--allowJs --noCheck --noResolve --removeComments --target esnext --outDir printed"
    command = [ROOT / "node_modules/.bin/tsc", *flags.split(), *tmp_path.rglob("*.js")]
    subprocess.run(command, cwd=tmp_path, check=True)
    names = [path.relative_to(folders["source"]) for path in folders["source"].rglob("*.js")]
    assert names
    for name in names:
        source, ours = ((tmp_path / "printed" / one / name).read_text() for one in folders)
        assert ours == source
        assert len({(folder / name).read_text().count("\n") for folder in folders.values()}) == 1
