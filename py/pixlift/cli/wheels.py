"""The archives that a site loads, made small and quick to import."""

import gzip
import hashlib
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from pixlift._version import __version__
from pixlift.cli import CommandError, Files
from pixlift.cli.cache import cached
from pixlift.cli.fetch import node_tool, run

PACKAGE = Path(__file__).parent.parent

_COMPILER = Path(__file__).with_name("compiler")
# What Pyodide needs in order to start. It has one of the two pyodide.asm scripts.
_INTERPRETER = (
    *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.js", "pyodide.asm.wasm"),
    *("python_stdlib.zip", "pyodide-lock.json"),
)
_DESKTOP_ONLY = ("cli", "desktop", "testing")
# NumPy's own tests, type stubs and C headers: half of its wheel, and no use to a running app.
_NUMPY_BALLAST = re.compile(r"/tests/|_tests\.cpython|/_simd\.cpython|/include/|\.(pyi|pxd|a)$")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_zip(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def pixlift_wheel() -> Path:
    """A wheel of the pixlift that is running, less what only the desktop uses."""
    members = {
        f"pixlift/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in (".py", ".wasm")
        and path.relative_to(PACKAGE).parts[0] not in _DESKTOP_ONLY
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
    return cached("wheel", repr(members), lambda to: _write_zip(to / name, members.items())) / name


def slim_numpy(wheel: Path) -> Path:
    def make(folder: Path) -> None:
        with zipfile.ZipFile(wheel) as archive:
            kept = [name for name in archive.namelist() if not _NUMPY_BALLAST.search(name)]
            _write_zip(folder / wheel.name, ((name, archive.read(name)) for name in kept))

    return cached("slim", digest(wheel) + _NUMPY_BALLAST.pattern, make) / wheel.name


def precompile(archive: Path, pyodide: Files) -> Path:
    """A wheel or zip with bytecode in place of its Python sources, made by that Pyodide."""
    tools = {name: pyodide[name] for name in _INTERPRETER if name in pyodide}
    tools |= {name: _COMPILER / name for name in ("run.mjs", "bytecode.py")}
    inputs = tools | {"sources.zip": archive}

    def make(folder: Path) -> None:
        node, environment = node_tool("node")
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            for name, path in inputs.items():
                shutil.copyfile(path, work / name)
            run(f"precompiling {archive.name}", node, "run.mjs", cwd=work, env=environment)
            with zipfile.ZipFile(work / "compiled.zip") as compiled:
                members = ((name, compiled.read(name)) for name in compiled.namelist())
                _write_zip(folder / archive.name, members)

    deciding = ("sources.zip", "bytecode.py", "pyodide.asm.wasm")
    recipe = " ".join([archive.name, *(digest(inputs[name]) for name in deciding)])
    return cached("compiled", recipe, make) / archive.name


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
