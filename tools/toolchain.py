"""The pinned Python and C++ compiler, and the command that compiles the kernels.

This runs on any Python from 3.11 with only py-rattler and filelock installed.
"""

import os
import runpy
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = sorted((ROOT / "wasm_src").rglob("*.cpp"))

# By path: importing the package would import NumPy.
cache = runpy.run_path(str(ROOT / "py/pixlift/cli/cache.py"))

# Pyodide's minor version, so that the desktop's tests run the language that browsers do.
PYTHON = "python==3.14.8"
EMSCRIPTEN = ("emscripten==4.0.9", "clang==21.1.8", "binaryen==117", PYTHON, cache["NODE"])

# A fused multiply-add would round differently from TensorFlow and NumPy.
FLAGS = ["-std=c++20", "-msimd128", "-ffp-contract=off", "-fno-exceptions", "-fno-rtti"]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow"]


def emscripten(*arguments: str | Path, cwd: Path) -> None:
    """Run an activated emsdk's em++, or else the pinned one, which is fetched on first use."""
    if compiler := shutil.which("em++"):
        subprocess.run([compiler, *arguments], cwd=cwd, check=True)
        return
    tools = cache["conda_environment"]("emscripten", *EMSCRIPTEN) / "bin"
    subprocess.run([tools / "em++", *arguments], cwd=cwd, env=cache["with_path"](tools), check=True)


def compile_objects(sources: list[Path], flags: list[str], folder: Path) -> list[Path]:
    """Compile on every core. The objects in `folder` mirror the sources' own folders."""

    def compile_one(source: Path) -> Path:
        target = folder / source.relative_to(ROOT).with_suffix(".o")
        target.parent.mkdir(parents=True, exist_ok=True)
        emscripten(*FLAGS, *WARNINGS, *flags, "-c", source, "-o", target, cwd=folder)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sources))


def compile_module(folder: Path) -> Path:
    """Compile wasm_src/ into a side module in `folder`, and return its path."""
    objects = compile_objects(SOURCES, ["-O3", "-fPIC", "-fvisibility=hidden"], folder)
    # Linking above -O1 runs wasm-opt, and conda-forge's is too old for this emscripten.
    # The name ends in .wasm because Pyodide half loads a damaged .so without complaint.
    emscripten(
        "-O1", "-sSIDE_MODULE=2", "-sWASM_BIGINT", *objects, "-o", "kernels.wasm", cwd=folder
    )
    return folder / "kernels.wasm"
