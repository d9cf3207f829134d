"""What goes into a site's pixlift/ folder: the client, the worker, Pyodide and the wheels."""

import json
from pathlib import Path
from typing import Any

from pixlift._version import __version__
from pixlift.cli import CommandError, fetch, say, wheels
from pixlift.cli.app import Files, visible_files
from pixlift.cli.cache import cached

LOCK = "pyodide-lock.json"
STDLIB = "python_stdlib.zip"
_PYODIDE_CORE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", STDLIB, LOCK)
# The variant that runs models on the CPU: the smallest.
_ONNX_FILES = ("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm")


def runtime_files(distribution: Path | None, *, onnx: bool) -> Files:
    """Every file under pixlift/. `distribution` is a Pyodide folder to use for the pinned one."""
    files = visible_files(Path(__file__).with_name("worker"))
    files |= {f"pyodide/{name}": path for name, path in pyodide_files(distribution).items()}
    if onnx:
        package = fetch.npm_package("onnxruntime-web", fetch.ONNX_RUNTIME)
        files |= {f"onnx/{name}": package / "dist" / name for name in _ONNX_FILES}
    files["site.js"] = _text_file(f"export const hasOnnx = {json.dumps(onnx)};\n")
    return {f"pixlift/{name}": path for name, path in files.items()}


def pyodide_files(distribution: Path | None) -> Files:
    """A Pyodide whose lock file lists pixlift, NumPy, and whatever else is really there."""
    if distribution is None:
        pinned = fetch.npm_package("pyodide", fetch.PYODIDE)
        files = {name: pinned / name for name in _PYODIDE_CORE}
    else:
        files = visible_files(distribution)
    lock = _read_lock(files, distribution)
    packages = {name: row for name, row in lock["packages"].items() if row["file_name"] in files}
    if "numpy" in packages:
        numpy = files.pop(packages["numpy"]["file_name"])
    elif lock["info"].get("abi_version") == fetch.PYODIDE_ABI:
        numpy = wheels.slim_numpy(fetch.pyodide_wheel("numpy", fetch.NUMPY))
        packages["numpy"] = _lock_row("numpy", fetch.NUMPY, [])
    else:
        raise CommandError(f"{distribution} has no NumPy wheel; name a full Pyodide distribution")
    packages["pixlift"] = _lock_row("pixlift", __version__, ["numpy"])

    archives = [files[STDLIB], numpy, wheels.pixlift_wheel()]
    if reason := wheels.why_not_precompile(lock["info"]["python"]):
        say(f"not precompiling, so the site will take about twice as long to start: {reason}")
    else:
        archives = [wheels.precompile(archive) for archive in archives]
    files |= {archive.name: archive for archive in archives}
    for name, wheel in zip(("numpy", "pixlift"), archives[1:], strict=True):
        packages[name] |= {"file_name": wheel.name, "sha256": wheels.digest(wheel)}
    return files | {LOCK: _text_file(json.dumps(lock | {"packages": packages}))}


def _read_lock(files: Files, distribution: Path | None) -> Any:
    for name in ("pyodide.mjs", "pyodide.asm.wasm", STDLIB, LOCK):
        if name not in files:
            raise CommandError(f"{distribution} is not a Pyodide distribution: it has no {name}")
    try:
        return json.loads(files[LOCK].read_bytes())
    except ValueError as error:
        raise CommandError(f"{files[LOCK]} is not JSON: {error}") from None


def _lock_row(name: str, version: str, depends: list[str]) -> dict[str, Any]:
    return {
        "name": name,
        "version": version,
        "depends": depends,
        "imports": [name],
        "install_dir": "site",
        "package_type": "package",
        "unvendored_tests": False,
    }


def _text_file(text: str) -> Path:
    return (
        cached("text", text, lambda folder: (folder / "text").write_bytes(text.encode())) / "text"
    )
