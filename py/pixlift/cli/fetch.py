"""Pinned packages, fetched once through npm and pip, so that the user's mirrors apply."""

import importlib.util
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Literal

from pixlift.cli import CommandError, say
from pixlift.cli.cache import NODE, cached, conda_environment, with_path

PYODIDE = "314.0.8"
PYODIDE_PYTHON = "3.14"
PYODIDE_ABI = "2026_0"
NUMPY = "2.6.0rc1"
ONNX_RUNTIME = "1.31.1"
MEDIABUNNY = "1.66.7"
LIBHEIF = "1.23.7"

LOCK, STDLIB = "pyodide-lock.json", "python_stdlib.zip"
# What Pyodide needs in order to start. Before version 314 it had no pyodide.asm.mjs.
PYODIDE_CORE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", STDLIB, LOCK)

_INSTALL_EXTRA = "install pixlift with its `cli` extra, as in: pip install '.[cli]'"


def run(what: str, *command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> None:
    """Run a program, and let it show its own progress and errors."""
    say(f"{what} (once)")
    if subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL).returncode:
        raise CommandError(f"{what} failed; the reason is above")


def node_tool(name: Literal["node", "npm"]) -> tuple[Path, dict[str, str] | None]:
    """The user's own, or else that of a Node.js in the cache, and the environment to run it in."""
    # On Windows a shell script named npm lies beside it, which some Pythons would find first.
    file = {"node": "node.exe", "npm": "npm.cmd"}[name] if sys.platform == "win32" else name
    if found := shutil.which(file):
        return Path(found), None
    if not importlib.util.find_spec("rattler"):
        raise CommandError(f"{name} is missing. Install Node.js, or {_INSTALL_EXTRA}")
    try:
        prefix = conda_environment("node", NODE)
    except Exception as error:  # py-rattler's errors share no base class
        raise CommandError(f"{name} is missing, and fetching Node.js failed: {error}") from error
    tools = prefix if sys.platform == "win32" else prefix / "bin"
    return tools / file, with_path(tools)


def npm_package(name: str, version: str) -> Path:
    """The folder that holds one npm package, without its dependencies."""

    def make(folder: Path) -> None:
        npm, environment = node_tool("npm")
        pack = (npm, "pack", f"{name}@{version}", "--loglevel=warn")
        run(f"fetching {name} {version}", *pack, cwd=folder, env=environment)
        (archive,) = folder.glob("*.tgz")
        with tarfile.open(archive) as tar:  # `filter=` needs 3.11.4, and Debian 12 has 3.11.2
            inside = (m for m in tar if folder.resolve() in (folder / m.name).resolve().parents)
            tar.extractall(folder, list(filter(tarfile.TarInfo.isfile, inside)))
        archive.unlink()

    return cached(name.rpartition("/")[2], f"{name}@{version}", make) / "package"


def require_pip() -> None:
    if not importlib.util.find_spec("pip"):
        raise CommandError(f"pip is missing; {_INSTALL_EXTRA}")


def python_options(version: str) -> list[str]:
    """pip's options for that Python's wheels. It would take the ABI from its own, such as 3.14t."""
    abi = "cp" + "".join(version.split(".")[:2])
    return [
        *("--only-binary=:all:", "--implementation=cp", f"--python-version={version}"),
        *(f"--abi={abi}", "--disable-pip-version-check"),
    ]


def pyodide_wheel(name: str, version: str) -> Path:
    """One wheel that the pinned Pyodide can load, without its dependencies."""

    def make(folder: Path) -> None:
        require_pip()
        run(
            f"fetching {name} {version} for Pyodide",
            *(sys.executable, "-m", "pip", "download", f"{name}=={version}", "--no-deps"),
            *(*python_options(PYODIDE_PYTHON), f"--platform=pyemscripten_{PYODIDE_ABI}_wasm32"),
            cwd=folder,
        )

    (wheel,) = cached(name, f"{name}=={version} {PYODIDE_ABI}", make).glob("*.whl")
    return wheel
