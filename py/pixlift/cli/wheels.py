"""The archives that a site loads, made small and quick to import."""

import gzip
import hashlib
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pixlift._version import __version__
from pixlift.cli import CommandError, Files
from pixlift.cli.cache import cached
from pixlift.cli.fetch import node_tool, run

PACKAGE = Path(__file__).parent.parent

_COMPILER = Path(__file__).with_name("compiler")
# What Pyodide needs in order to start.
PYODIDE_CORE = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
_DESKTOP_ONLY = ("cli", "host/desktop", "testing")
# NumPy's own tests, type stubs and C headers: half of its wheel, and no use to a running app.
_NUMPY_BALLAST = re.compile(r"/tests/|_tests\.cpython|/_simd\.cpython|/include/|\.(pyi|pxd|a)$")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def version_of(files: Files) -> str:
    """A short checksum of these files and their names, for a URL."""
    checksums = {name: digest(path) for name, path in files.items()}
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()[:12]


def zipped(members: dict[str, bytes]) -> bytes:
    """The same members give the same bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def gzipped(path: Path) -> Path:
    def make(folder: Path) -> None:
        (folder / path.name).write_bytes(gzip.compress(path.read_bytes(), mtime=0))

    return cached("gzip", f"{path.name} {digest(path)}", make) / path.name


def pixlift_wheel() -> Path:
    """A wheel of the pixlift that is running, less what only the desktop uses."""
    members = {
        f"pixlift/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in (".py", ".wasm")
        and not any(path.is_relative_to(PACKAGE / folder) for folder in _DESKTOP_ONLY)
    }
    if "pixlift/backends/wasm/kernels.wasm" not in members:
        raise CommandError("this pixlift has no compiled kernels; install it with pip, without -e")
    info = f"pixlift-{__version__}.dist-info"
    members[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.4\nName: pixlift\nVersion: {__version__}\n"
        "License-Expression: Apache-2.0\n"
    ).encode()
    members[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    members[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in members).encode()
    name = f"pixlift-{__version__}-py3-none-any.whl"
    return (
        cached("wheel", repr(members), lambda to: (to / name).write_bytes(zipped(members))) / name
    )


def slim_numpy(wheel: Path) -> Path:
    def make(folder: Path) -> None:
        with zipfile.ZipFile(wheel) as archive:
            kept = [name for name in archive.namelist() if not _NUMPY_BALLAST.search(name)]
            (folder / wheel.name).write_bytes(zipped({name: archive.read(name) for name in kept}))

    return cached("slim", digest(wheel) + _NUMPY_BALLAST.pattern, make) / wheel.name


@contextmanager
def _run_in(pyodide: Files, what: str, script: str, sources: bytes) -> Iterator[Path]:
    """Have that Pyodide run a script of compiler/ on an archive, and give the folder it ran in."""
    node, environment = node_tool("node")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in PYODIDE_CORE:
            shutil.copyfile(pyodide[name], work / name)
        for name in ("run.mjs", script):
            shutil.copyfile(_COMPILER / name, work / name)
        (work / "sources.zip").write_bytes(sources)
        run(what, node, "run.mjs", script, cwd=work, env=environment)
        yield work


def precompile(archive: Path, pyodide: Files) -> Path:
    """A wheel or zip with bytecode in place of its Python sources, made by that Pyodide."""

    def make(folder: Path) -> None:
        what = f"precompiling {archive.name}"
        with (
            _run_in(pyodide, what, "bytecode.py", archive.read_bytes()) as work,
            zipfile.ZipFile(work / "compiled.zip") as compiled,
        ):
            members = {name: compiled.read(name) for name in compiled.namelist()}
        (folder / archive.name).write_bytes(zipped(members))

    deciding = (archive, _COMPILER / "bytecode.py", pyodide["pyodide.asm.wasm"])
    recipe = " ".join([archive.name, *map(digest, deciding)])
    return cached("compiled", recipe, make) / archive.name


def syntax_errors(sources: Files, pyodide: Files) -> str:
    """What that Pyodide says of these Python files, as the ends of tracebacks."""
    archive = zipped({name: path.read_bytes() for name, path in sources.items()})
    with _run_in(pyodide, f"checking {', '.join(sources)}", "syntax.py", archive) as work:
        return (work / "errors.txt").read_text("utf-8")


def bundle(wheels: Sequence[Path]) -> Path:
    """The files of these wheels, as one archive for worker/bundle.js."""

    def make(folder: Path) -> None:
        with zipfile.ZipFile(plain := io.BytesIO(), "w") as merged:
            for wheel in wheels:
                with zipfile.ZipFile(wheel) as archive:
                    for name in (name for name in archive.namelist() if name[-1] != "/"):
                        merged.writestr(zipfile.ZipInfo(name), archive.read(name))
        (folder / "bundle").write_bytes(gzip.compress(plain.getvalue(), 6, mtime=0))

    return cached("bundle", " ".join(map(digest, wheels)), make) / "bundle"
