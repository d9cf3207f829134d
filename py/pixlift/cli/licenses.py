"""The licences of what a site ships. The npm packages of Pyodide and onnxruntime-web have none."""

import importlib.metadata
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from pixlift.cli import CommandError, Files, fetch
from pixlift.cli.cache import text_file
from pixlift.cli.shipped import shipped

_IN_A_WHEEL = re.compile(r"\.dist-info/(licenses/.*[^/]|LICEN[CS]E[^/]*)$")


def license_files(numpy: Path, extras: Collection[str]) -> Files:
    """`numpy` is the wheel that the site has."""
    texts = shipped("license_texts")
    files = {name: texts / name for name in ("README.txt", "pyodide.txt", "cpython.txt")}
    if "onnx" in extras:
        files["onnxruntime-web.txt"] = texts / "onnxruntime-web.txt"
    if "video" in extras:
        files["mediabunny.txt"] = fetch.npm_package("mediabunny", fetch.MEDIABUNNY) / "LICENSE"
    if "heic" in extras:
        libheif = fetch.npm_package("libheif-js", fetch.LIBHEIF)
        files["libheif.txt"] = libheif / "libheif-wasm/LICENSE"
    if not (ours := importlib.metadata.distribution("pixlift").read_text("licenses/LICENSE")):
        raise CommandError("this pixlift was installed without its licence; reinstall it with pip")
    return files | {"pixlift.txt": text_file(ours), "numpy.txt": text_file(_licenses_in(numpy))}


def _licenses_in(wheel: Path) -> str:
    with zipfile.ZipFile(wheel) as archive:
        return "\n".join(
            f"==== {name} ====\n\n{archive.read(name).decode(errors='replace')}"
            for name in filter(_IN_A_WHEEL.search, archive.namelist())
        )
