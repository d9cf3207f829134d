"""The licences of what a site ships. The npm packages of Pyodide and onnxruntime-web have none."""

import importlib.metadata
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from pixlift.cli import CommandError, Files, fetch
from pixlift.cli.cache import text_file

_TEXTS = Path(__file__).with_name("license_texts")
_IN_A_WHEEL = re.compile(r"\.dist-info/(licenses/.*[^/]|LICEN[CS]E[^/]*)$")


def license_files(numpy: Path, extras: Collection[str]) -> Files:
    """`numpy` is the wheel that the site has."""
    names = [
        "README.txt",
        "pyodide.txt",
        "cpython.txt",
        *["onnxruntime-web.txt"] * ("onnx" in extras),
    ]
    files = {name: _TEXTS / name for name in names}
    if "video" in extras:
        files["mediabunny.txt"] = fetch.npm_package("mediabunny", fetch.MEDIABUNNY) / "LICENSE"
    if "heic" in extras:
        libheif = fetch.npm_package("libheif-js", fetch.LIBHEIF)
        files["libheif.txt"] = libheif / "libheif-wasm/LICENSE"
    return files | {
        "pixlift.txt": text_file(_our_own()),
        "numpy.txt": text_file(_all_in(numpy)),
    }


def _our_own() -> str:
    if text := importlib.metadata.distribution("pixlift").read_text("licenses/LICENSE"):
        return text
    raise CommandError("this pixlift was installed without its licence; install it again with pip")


def _all_in(wheel: Path) -> str:
    with zipfile.ZipFile(wheel) as archive:
        return "\n".join(
            f"==== {name} ====\n\n{archive.read(name).decode(errors='replace')}"
            for name in filter(_IN_A_WHEEL.search, archive.namelist())
        )
