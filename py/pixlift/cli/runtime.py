"""What goes into a site's pixlift/ folder: the client, the worker, Pyodide and the wheels."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pixlift._version import __version__
from pixlift.cli import CommandError, Files, fetch, fresh, wheels
from pixlift.cli.app import visible_files
from pixlift.cli.cache import text_file
from pixlift.cli.compiler import precompile
from pixlift.cli.extras import EXTRAS, extra_files
from pixlift.cli.fetch import LOCK, PYODIDE_CORE, STDLIB
from pixlift.cli.licenses import license_files
from pixlift.cli.modules import WORKERS_ARCHIVE
from pixlift.cli.requirements import Requirements, project_of

_STOCK_LOADER = "pyodide.stock.mjs"
# The files that pages import by name: from each one's path in pixlift/ to its path in worker/.
_ENTRIES = {
    "client.js": "entries/client.js",
    "client.d.ts": "client.d.ts",
    "pyodide/pyodide.mjs": "entries/pyodide/pyodide.js",
}
# site.json lists each of these that the site has. worker/entries/current.js says what each is.
_MODULES = {
    "loader": f"pyodide/{_STOCK_LOADER}",
    "interpreter": "pyodide/pyodide.asm.mjs",
    "bundle": "pyodide/bundle.bin",  # hosts would unpack a .gz on the way
    **{name: f"{extra.folder}/{Path(extra.files[0]).name}" for name, extra in EXTRAS.items()},
}
# Some hosts would refuse this one as it is, at 29 MB.
_TOO_LARGE = "onnx/ort-wasm-simd-threaded.asyncify.wasm"
# Many hosts compress no wasm, so worker/download.js fetches these from gzip/. The plain files
# serve a page that loads a runtime by itself.
_GZIPPED = ("pyodide/pyodide.asm.wasm", "onnx/ort-wasm-simd-threaded.wasm", _TOO_LARGE)
_LOCKS_KEPT = 16


def runtime_files(
    distribution: Path | None,
    extras: Collection[str] = (),
    requirements: Requirements | None = None,
) -> Files:
    """Every file under pixlift/. `distribution` is a Pyodide folder to use for the pinned one.

    With `requirements` the site is an app's, whose archive the caller adds.

    A browser may keep a module for as long as it likes, so each has its checksum in its URL.
    The entries, which pages import by name, never change: they find the rest through site.json.
    """
    pyodide = pyodide_files(distribution, requirements)
    files = {f"pyodide/{name}": path for name, path in pyodide.items()}
    files[_MODULES["loader"]] = pyodide["pyodide.mjs"]
    files |= extra_files(extras)
    files |= {f"gzip/{name}": wheels.gzipped(files[name]) for name in _GZIPPED if name in files}
    files.pop(_TOO_LARGE, None)
    rows = json.loads(pyodide[LOCK].read_bytes())["packages"]
    numpy, ours = (pyodide[rows[name]["file_name"]] for name in ("numpy", "pixlift"))
    if distribution is None:  # another distribution's NumPy may need its other packages
        files[_MODULES["bundle"]] = wheels.bundle([numpy, ours])
    files |= {f"licenses/{name}": path for name, path in license_files(numpy, extras).items()}

    worker = visible_files(Path(__file__).with_name("worker"))
    entries = {name: worker.pop(source) for name, source in _ENTRIES.items()}
    del worker[fresh.SOURCE]
    entries["current.js"] = worker["entries/current.js"]  # the worker imports it too
    folder = f"worker-{wheels.version_of(worker)}/"
    files |= {folder + name: path for name, path in worker.items()}
    site = {"worker": folder} | {
        role: f"{name}?v={wheels.version_of({name: files[name]})}"
        for role, name in _MODULES.items()
        if name in files
    }
    if requirements:
        site["app"] = WORKERS_ARCHIVE
    # Last, so that a build writes it after all that it names.
    files |= entries | {"site.json": text_file(json.dumps(site, indent=1))}
    return {f"pixlift/{name}": path for name, path in files.items()}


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
    files["pyodide.mjs"] = files.pop(_STOCK_LOADER, files["pyodide.mjs"])
    packages = {name: row for name, row in lock["packages"].items() if row["file_name"] in files}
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

    if requirements:
        provided = {name: packages[name]["version"] for name in ("numpy", "pixlift")}
        local_wheels = [path for name, path in files.items() if name.endswith(".whl")]
        for wheel in requirements.resolve(lock["info"], provided, local_wheels):
            name, checksum = project_of(wheel), wheels.digest(wheel)
            # The distribution's own row knows of shared libraries, which pip does not.
            if packages.get(name, {}).get("sha256") != checksum:
                row = _lock_row(name, wheel.name.split("-")[1], [])
                packages[name] = row | {"file_name": wheel.name, "sha256": checksum}
                files[wheel.name] = wheel
            packages["pixlift"]["depends"].append(name)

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
