"""What goes into a site's pixlift/ folder: the client, the worker, Pyodide and the wheels."""

import json
from collections.abc import Collection
from pathlib import Path

from pixlift.cli import Files, fresh, pages, wheels
from pixlift.cli.app import visible_files
from pixlift.cli.cache import text_file
from pixlift.cli.distribution import STOCK_LOADER, pyodide_files
from pixlift.cli.extras import EXTRAS, extra_files
from pixlift.cli.fetch import LOCK
from pixlift.cli.licenses import license_files
from pixlift.cli.modules import WORKERS_ARCHIVE
from pixlift.cli.requirements import Requirements
from pixlift.cli.shipped import shipped

# The files that pages import by name: from each one's path in pixlift/ to its path in worker/.
_ENTRIES = {
    "client.js": "entries/client.js",
    "ui.js": "entries/ui.js",
    "client.d.ts": "client.d.ts",
    "pyodide/pyodide.mjs": "entries/pyodide/pyodide.js",
}
# site.json lists each of these that the site has. worker/entries/current.js says what each is.
_MODULES = {
    "loader": f"pyodide/{STOCK_LOADER}",
    "interpreter": "pyodide/pyodide.asm.mjs",
    "bundle": "pyodide/bundle.bin",  # hosts would unpack a .gz on the way
    **{name: f"{extra.folder}/{Path(extra.files[0]).name}" for name, extra in EXTRAS.items()},
}
# Some hosts would refuse this one as it is, at 29 MB.
_TOO_LARGE = "onnx/ort-wasm-simd-threaded.asyncify.wasm"
# Many hosts compress no wasm, so worker/download.js fetches these from gzip/. The plain files
# serve a page that loads a runtime by itself.
_GZIPPED = ("pyodide/pyodide.asm.wasm", "onnx/ort-wasm-simd-threaded.wasm", _TOO_LARGE)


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

    worker = visible_files(shipped("worker"))
    entries = {name: worker.pop(source) for name, source in _ENTRIES.items()}
    del worker[fresh.SOURCE], worker[pages.SHELL], worker[pages.RELOADER]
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
