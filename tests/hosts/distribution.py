"""The Pyodide that a host brings, put together from the package registries."""

import json

from pixlift.cli import fetch, wheels
from pixlift.cli.distribution import pyodide_files
from pixlift.cli.fetch import LOCK


def pyodide_with(folder, *names):
    """Its files, with NumPy and these packages at the versions in its own lock, but no pixlift."""
    files = {name: path for name, path in pyodide_files(None).items() if "pixlift" not in name}
    stock = json.loads((fetch.npm_package("pyodide", fetch.PYODIDE) / LOCK).read_bytes())[
        "packages"
    ]
    stock["comm"] = stock["micropip"] | {"name": "comm", "version": "0.2.3", "imports": ["comm"]}
    lock, wanted = json.loads(files[LOCK].read_bytes()), list(names)
    del lock["packages"]["pixlift"]
    for name in wanted:
        row = stock[name.replace("_", "-")]
        wheel = fetch.pyodide_wheel(row["name"], row["version"])
        files[wheel.name] = wheel
        lock["packages"][name.replace("_", "-")] = row | {
            "file_name": wheel.name,
            "sha256": wheels.digest(wheel),
        }
        wanted += [dependency for dependency in row["depends"] if dependency not in wanted]
    (folder / LOCK).write_text(json.dumps(lock))
    return files | {LOCK: folder / LOCK}
