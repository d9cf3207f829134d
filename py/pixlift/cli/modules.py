"""The app's Python files as one archive, so that they cost one request, and a list of the rest."""

import json
from functools import lru_cache
from pathlib import Path, PurePosixPath

from pixlift.cli import Files
from pixlift.cli.wheels import digest, zipped

# In the worker's archive, and in the site for the store of models. No file of an app lies there.
_INDEX = "pixlift/files.json"
# A page downloads all of its archive, so a model that lies in a package must not come with it.
_MOST_DATA_BYTES = 4_000_000


@lru_cache(maxsize=100_000)
def _version(path: Path, state: tuple[int, ...]) -> str:
    """`serve` reads a file again only when its `state` has changed."""
    return digest(path)[:12]


def version(path: Path) -> str:
    """The start of the file's SHA-256."""
    found = path.stat()
    return _version(path, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


def _index(files: Files) -> bytes:
    """The size and the version of each file but the Python ones."""
    rows = {
        name: {"size": path.stat().st_size, "version": version(path)}
        for name, path in files.items()
        if not name.endswith(".py")
    }
    return json.dumps(rows).encode()


def _for_a_worker(files: Files) -> bytes:
    """The Python files, and an index of the others, which are fetched when they are opened."""
    members = {name: path.read_bytes() for name, path in files.items() if name.endswith(".py")}
    return zipped(members | {_INDEX: _index(files)})


def _for_a_page(files: Files) -> bytes:
    """The Python files, and packages' data, smallest first, as `open` cannot wait on a page."""
    paths = list(map(PurePosixPath, files))
    packages = {p.parent for p in paths if p.name == "__init__.py" and p.parent.name}
    chosen = [str(p) for p in paths if p.suffix == ".py"]
    data = [str(p) for p in paths if p.suffix != ".py" and not packages.isdisjoint(p.parents)]
    room = _MOST_DATA_BYTES
    for size, name in sorted((files[name].stat().st_size, name) for name in data):
        room -= size
        if room >= 0:
            chosen.append(name)
    return zipped({name: files[name].read_bytes() for name in sorted(chosen)})


# In the site's pixlift/.
WORKERS_ARCHIVE = "folder.zip"
MADE = {f"pixlift/{WORKERS_ARCHIVE}": _for_a_worker, "pixlift/app.zip": _for_a_page, _INDEX: _index}
