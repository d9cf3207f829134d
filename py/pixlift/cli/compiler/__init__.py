"""Compiling Python files with the site's own Pyodide, which runs under Node.js."""

import shutil
import tempfile
from pathlib import Path

from pixlift.cli import CommandError, Files
from pixlift.cli.cache import cached
from pixlift.cli.fetch import PYODIDE_CORE, node_tool, run
from pixlift.cli.wheels import digest

_SCRIPTS = {name: Path(__file__).with_name(name) for name in ("run.mjs", "bytecode.py")}


def compile_archive(sources: bytes, pyodide: Files, what: str) -> tuple[bytes, str]:
    """The zip with x.pyc in place of each x.py, and its syntax errors as the ends of tracebacks."""
    node, environment = node_tool("node")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in (*PYODIDE_CORE, *_SCRIPTS):
            shutil.copyfile((pyodide | _SCRIPTS)[name], work / name)
        (work / "sources.zip").write_bytes(sources)
        run(what, node, "run.mjs", cwd=work, env=environment)
        return (work / "compiled.zip").read_bytes(), (work / "errors.txt").read_text("utf-8")


def precompile(archive: Path, pyodide: Files) -> Path:
    """A cached copy of a wheel or zip, with bytecode in place of its Python sources."""

    def make(folder: Path) -> None:
        what = f"precompiling {archive.name}"
        compiled, errors = compile_archive(archive.read_bytes(), pyodide, what)
        if errors:
            raise CommandError(f"{what} failed:\n{errors.rstrip()}")
        (folder / archive.name).write_bytes(compiled)

    inputs = (archive, _SCRIPTS["bytecode.py"], pyodide["pyodide.asm.wasm"])
    return cached("compiled", " ".join([archive.name, *map(digest, inputs)]), make) / archive.name
