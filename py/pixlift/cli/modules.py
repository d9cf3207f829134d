"""The app's Python files and its packages' data, as one archive, so that they cost one request."""

import zipfile
from pathlib import Path, PurePosixPath

from pixlift.cli import Files, say
from pixlift.cli.cache import cached
from pixlift.cli.wheels import digest

# In the site's pixlift/.
ARCHIVE = "app.zip"

# Every visitor downloads the archive, so a model that lies in a package must not come with it.
_MOST_DATA_BYTES = 4_000_000
_NOT_MODULES = {"node_modules", "tests"}


def importable(files: Files) -> Files:
    """The Python files among an app's `files`, and the other files in packages, smallest first."""
    paths = [p for p in map(PurePosixPath, files) if _NOT_MODULES.isdisjoint(p.parts)]
    packages = {p.parent for p in paths if p.name == "__init__.py" and p.parent.name}
    chosen = [str(p) for p in paths if p.suffix == ".py"]
    data = [str(p) for p in paths if p.suffix != ".py" and not packages.isdisjoint(p.parents)]
    room, too_large = _MOST_DATA_BYTES, list[str]()
    for size, name in sorted((files[name].stat().st_size, name) for name in data):
        room -= size
        (chosen if room >= 0 else too_large).append(name)
    if too_large:
        more = f" and {len(too_large) - 5} more" if len(too_large) > 5 else ""
        say(
            f"packages bring at most {_MOST_DATA_BYTES / 1e6:.0f} MB of data, so Python can open "
            f"{', '.join(too_large[:5])}{more} only if named in `files`"
        )
    return {name: files[name] for name in sorted(chosen)}


def archive(members: Files) -> Path:
    def make(folder: Path) -> None:
        with zipfile.ZipFile(folder / ARCHIVE, "w") as zipped:
            for name, path in members.items():
                zipped.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)

    recipe = repr({name: digest(path) for name, path in members.items()})
    return cached("app", recipe, make) / ARCHIVE
