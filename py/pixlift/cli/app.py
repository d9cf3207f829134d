"""The user's app folder: starting one, and listing what of it gets published."""

import os
import shutil
from pathlib import Path

from pixlift.cli import CommandError

# From a path in the site, with forward slashes, to the file that holds its content.
Files = dict[str, Path]

# Every built site has this list of the files that the build made.
MANIFEST = "pixlift/built.json"


def _is_published(folder: Path) -> bool:
    markers = ("pyvenv.cfg", MANIFEST)  # of a virtual environment, and of an earlier build
    hidden = folder.name.startswith(".") or folder.name == "__pycache__"
    return not hidden and not any((folder / marker).exists() for marker in markers)


def visible_files(root: Path, leave_out: Path | None = None) -> Files:
    """The files under `root`, less dotfiles, caches and the folder `leave_out`."""
    files = {}
    for top, folders, names in os.walk(root, followlinks=True):
        here = Path(top)
        # A link to a folder that we are already inside would never end.
        barred = {leave_out and leave_out.resolve(), here.resolve(), *here.resolve().parents}
        barred |= {parent.resolve() for parent in here.parents if parent.is_relative_to(root)}
        folders[:] = [
            name
            for name in sorted(folders)
            if _is_published(here / name) and (here / name).resolve() not in barred
        ]
        for path in (here / name for name in sorted(names) if not name.startswith(".")):
            if path.is_file():
                files[path.relative_to(root).as_posix()] = path
    return files


def app_files(app: Path, leave_out: Path | None = None) -> Files:
    if not app.is_dir():
        raise CommandError(f"{app} is not a folder; start an app with: pixlift init {app}")
    files = visible_files(app, leave_out)
    if not any(name.endswith(".html") for name in files):
        raise CommandError(f"{app} has no .html page; start an app with: pixlift init FOLDER")
    if any(name.split("/")[0] == "pixlift" for name in files):
        raise CommandError(f"{app / 'pixlift'} is in the way of the site's own pixlift/; rename it")
    return files


def init(app: Path) -> None:
    template = visible_files(Path(__file__).with_name("template"))
    if taken := [name for name in template if os.path.lexists(app / name)]:
        raise CommandError(f"{app} already has {', '.join(taken)}; nothing was changed")
    app.mkdir(parents=True, exist_ok=True)
    for name, source in template.items():
        shutil.copyfile(source, app / name)
