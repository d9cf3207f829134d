"""The Pyodide that a site has, with the wheels of NumPy, pixlift and the app's requirements."""

import json
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from pixlift._version import __version__
from pixlift.cli import CommandError, Files, fetch, wheels
from pixlift.cli.app import visible_files
from pixlift.cli.cache import text_file
from pixlift.cli.compiler import precompile
from pixlift.cli.fetch import LOCK, PYODIDE_CORE, STDLIB
from pixlift.cli.locked import LockedPackages
from pixlift.cli.requirements import Requirements, project_of

STOCK_LOADER = "pyodide.stock.mjs"
_LOCKS_KEPT = 16


def pyodide_files(distribution: Path | None, requirements: Requirements | None = None) -> Files:
    """A Pyodide whose lock file lists pixlift, NumPy, and whatever else is really there.

    In that lock file pixlift depends on the app's requirements, so they load wherever it does.
    """
    if distribution is None:
        pinned = fetch.npm_package("pyodide", fetch.PYODIDE)
        files = {name: pinned / name for name in PYODIDE_CORE}
    else:
        files = visible_files(distribution) if distribution.is_dir() else {}
    lock = _read_lock(files, distribution)
    # In a built site, pyodide.mjs is our entry, and Pyodide's own lies beside it.
    files["pyodide.mjs"] = files.pop(STOCK_LOADER, files["pyodide.mjs"])
    packages = {name: row for name, row in lock["packages"].items() if row["file_name"] in files}
    locked = LockedPackages(lock, files)
    if "numpy" in packages:
        numpy = files.pop(packages["numpy"]["file_name"])
    elif lock["info"]["abi_version"] == fetch.PYODIDE_ABI:
        numpy = wheels.slim_numpy(fetch.pyodide_wheel("numpy", fetch.NUMPY))
        packages["numpy"] = _lock_row("numpy", fetch.NUMPY, [])
    else:
        raise CommandError(f"{distribution} has no NumPy wheel; name a full Pyodide distribution")
    if "pixlift" in packages:  # the distribution is an earlier build's pixlift/pyodide/
        del files[packages["pixlift"]["file_name"]]
    packages["pixlift"] = _lock_row("pixlift", __version__, ["numpy"])

    provided = {name: packages[name]["version"] for name in ("numpy", "pixlift")}
    local_wheels = [path for name, path in files.items() if name.endswith(".whl")]
    for wheel in requirements.resolve(locked, provided, local_wheels) if requirements else ():
        name = project_of(wheel)
        if locked.is_stand_in(wheel):
            file, row = locked.file(name), locked.rows[name]
        else:
            file, row = wheel, _lock_row(name, wheel.name.split("-")[1], [])
        if name == "numpy":  # some requirement refuses the pinned one
            numpy, packages[name] = wheels.slim_numpy(file), dict(row)
            continue
        checksum = wheels.digest(file)
        # The distribution's own row knows of shared libraries, which pip does not.
        if packages.get(name, {}).get("sha256") != checksum:
            packages[name] = row | {"file_name": file.name, "sha256": checksum}
            files[file.name] = file
        packages["pixlift"]["depends"].append(name)
    # A wheel of the folder may need a shared library that the folder lacks.
    for name in (needed := list(packages["pixlift"]["depends"])):
        for other in map(canonicalize_name, packages[name]["depends"]):
            if other in locked.rows and other not in packages:
                file = locked.file(other)
                packages[other], files[file.name] = (
                    locked.rows[other] | {"file_name": file.name},
                    file,
                )
                needed.append(other)

    sources = (files[STDLIB], numpy, wheels.pixlift_wheel())
    archives = [precompile(archive, files) for archive in sources]
    files |= {archive.name: archive for archive in archives}
    for name, wheel in zip(("numpy", "pixlift"), archives[1:], strict=True):
        packages[name] |= {"file_name": wheel.name, "sha256": wheels.digest(wheel)}
    text = json.dumps(lock | {"packages": packages})
    # Each new set of requirements makes another lock file, so the cache keeps only the latest.
    is_own = packages["pixlift"]["depends"] != ["numpy"]
    return files | {LOCK: text_file(text, "lock", _LOCKS_KEPT) if is_own else text_file(text)}


def _read_lock(files: Files, distribution: Path | None) -> Any:
    for name in PYODIDE_CORE:
        if name not in files:
            raise CommandError(
                f"{distribution} is not a distribution of Pyodide 314 or later: it has no {name}"
            )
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
