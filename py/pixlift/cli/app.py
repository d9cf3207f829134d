"""The user's app folder: starting one, and which of its files get published."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pixlift.cli import CommandError, Files, say, writing
from pixlift.cli.app_tests import is_test, uses
from pixlift.cli.links import follow, is_hidden
from pixlift.cli.manifest import MANIFEST, read_manifest
from pixlift.cli.requirements import REQUIREMENTS

_NODE_MODULES = "node_modules"
_PAGE_SOURCES = (".html", ".htm", ".js", ".mjs", ".css")


def visible_files(root: Path) -> Files:
    """The files under a folder that is not an app, less dotfiles and caches."""
    files = {}
    for path in sorted(root.iterdir()):
        if is_hidden(path.name) or path.name == "__pycache__":
            continue
        if path.is_file():
            files[path.name] = path
        elif path.is_dir() and not root.resolve().is_relative_to(path.resolve()):
            files |= {f"{path.name}/{name}": file for name, file in visible_files(path).items()}
    return files


class _Entry(NamedTuple):
    """A file or a folder that is published."""

    path: Path
    is_folder: bool
    above: tuple[Path, ...] = ()  # the folders on the way to it, resolved, with itself if it is one
    built: frozenset[Path] = frozenset()  # what earlier builds wrote into those


def _quiet(note: str) -> None:
    pass


class App:
    """What an app publishes: as a list for `build`, and by name for `serve`, under one rule."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise CommandError(f"{root} is not a folder; start an app with: pixlift init {root}")
        self._root, self._resolved = root, root.resolve()
        self._top = _Entry(root, True, (self._resolved,))
        self._names_node_modules: Path | None = None
        if not any(path.suffix == ".html" for path in self._own_files()):
            raise CommandError(f"{root} has no .html page; start an app with: pixlift init FOLDER")
        ours = self._enter(self._top, "pixlift")
        if ours and (not ours.is_folder or any(self._walk(ours))):
            raise CommandError(f"{ours.path} is in the way of the site's own pixlift/; rename it")

    def files(self) -> Files:
        """Every file. This says what a user might not expect, and fails on a bad link."""
        paths = (path for path in self._walk(self._top, note=say) if self._is_public(path, say))
        return {path.relative_to(self._root).as_posix(): path for path in paths}

    def own_files(self) -> Files:
        """The files outside node_modules, quietly, and less any bad link."""
        paths = filter(self._is_public, self._own_files())
        return {path.relative_to(self._root).as_posix(): path for path in paths}

    def find(self, name: str) -> Path | None:
        """The file that `files` would give for this name. Only the way to it is looked at."""
        entry: _Entry | None = self._top
        for part in name.split("/"):
            # Only a listed name: no "..", and no other case, which a host would not find.
            if not (entry and entry.is_folder and part in os.listdir(entry.path)):
                return None
            entry = self._enter(entry, part)
        return entry.path if entry and not entry.is_folder and self._is_public(entry.path) else None

    def _is_public(self, file: Path, note: Callable[[str], None] = _quiet) -> bool:
        if file == self._root / REQUIREMENTS:  # it may hold an index's password
            return False
        if not is_test(file.name) or _NODE_MODULES in file.relative_to(self._root).parts:
            return True
        if user := next((path for path in self._own_files() if uses(path, file.name)), None):
            note(f"publishing {file}, which is named like a test, as {user} may use it")
        return user is not None

    def _enter(
        self, folder: _Entry, name: str, note: Callable[[str], None] = _quiet
    ) -> _Entry | None:
        """The entry of this name, if it is published."""
        path = folder.path / name
        if is_hidden(name) or name == "__pycache__" or path in folder.built:
            return None
        if os.path.exists(path / "pyvenv.cfg"):
            return None
        if name == _NODE_MODULES and not self._uses_node_modules():
            note(f"leaving out {path}, which no HTML, JavaScript or CSS of the app names")
            return None
        target = folder.above[-1] / name
        if path.is_symlink():
            target = follow(path, self._resolved)
            if any(outer.is_relative_to(target) for outer in folder.above):
                note(f"leaving out {path}, a link to {target}, which it lies inside")
                return None
            if not target.is_relative_to(self._resolved):
                note(f"publishing {target}, which is outside the app, as {path} is a link to it")
        if not path.is_dir():
            return _Entry(path, False) if path.is_file() else None
        built = folder.built
        if os.path.exists(path / MANIFEST):
            try:
                built |= {path / file for file in (*read_manifest(path), MANIFEST)}
            except CommandError:
                note(f"leaving out {path}, a site that another version of pixlift built")
                return None
        return _Entry(path, True, (*folder.above, target), built)

    def _walk(self, folder: _Entry, note: Callable[[str], None] = _quiet) -> Iterator[Path]:
        for name in sorted(os.listdir(folder.path)):
            if entry := self._enter(folder, name, note):
                yield from self._walk(entry, note) if entry.is_folder else [entry.path]

    def _own_files(self, folder: _Entry | None = None) -> Iterator[Path]:
        """The files outside node_modules. A bad link is passed over, so `serve` can do without."""
        folder = folder or self._top
        for name in sorted(set(os.listdir(folder.path)) - {_NODE_MODULES}):
            try:
                entry = self._enter(folder, name)
            except CommandError:
                continue
            if entry:
                yield from self._own_files(entry) if entry.is_folder else [entry.path]

    def _uses_node_modules(self) -> bool:
        def names_it(path: Path) -> bool:
            is_source = path.suffix in _PAGE_SOURCES and path.is_file()
            return is_source and _NODE_MODULES.encode() in path.read_bytes()

        # A page may import hundreds of modules, so the file that named it last time is tried first.
        if not (self._names_node_modules and names_it(self._names_node_modules)):
            self._names_node_modules = next(filter(names_it, self._own_files()), None)
        return self._names_node_modules is not None


def init(app: Path) -> None:
    template = visible_files(Path(__file__).with_name("template"))
    if taken := [name for name in template if os.path.lexists(app / name)]:
        raise CommandError(f"{app} already has {', '.join(taken)}; nothing was changed")
    for name, source in template.items():
        with writing(app / name):
            app.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, app / name)
