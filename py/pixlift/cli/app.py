"""The user's app folder: starting one, and which of its files get published."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pixlift.cli import CommandError, Files, links, say, writing
from pixlift.cli.ignore import IGNORE_FILE, Patterns
from pixlift.cli.pages import INDEX
from pixlift.cli.site import MANIFEST, read_manifest

# An environment may have any name, so it is known by what it holds.
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MOST_NAMES_REPORTED = 200


def visible_files(root: Path) -> Files:
    """The files under a folder that is not an app, less dotfiles and caches."""
    files = {}
    for path in sorted(root.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            files[path.name] = path
        elif path.is_dir() and not root.resolve().is_relative_to(path.resolve()):
            files |= {f"{path.name}/{name}": file for name, file in visible_files(path).items()}
    return files


class Listing(NamedTuple):
    """A folder's names. Its time also tells of a file that went away and came back."""

    time: int
    names: list[str]

    @classmethod
    def of(cls, folder: Path) -> "Listing":
        return cls(folder.stat().st_mtime_ns, os.listdir(folder))


class _Entry(NamedTuple):
    """A file that is published, or a folder that may hold one."""

    name: str  # its path in the site
    is_folder: bool
    parents: tuple[Path, ...] = ()  # the real paths of the folders down to it, and its own if one
    built: frozenset[Path] = frozenset()  # the files that earlier builds wrote into those folders
    excluded_by: str = ""  # the nearest folder that is left out, though a `!` line reaches into it


class App:
    """What an app publishes now: as a list for `build`, and by name for `serve`, under one rule."""

    def __init__(self, root: Path, private: Collection[Path] = ()) -> None:
        """No `!` line can publish the `private` files, not even under another name."""
        self.root, self._resolved = root, root.resolve()
        self._private = set(map(_identity, private)) - {None}
        self._top = _Entry("", True, (self._resolved,))
        self._patterns = Patterns(root)
        # What the walks so far have met that a user might not expect.
        self.left_out: dict[str, str] = {}  # from a name that a `!` line would publish, to a reason
        self._notes: list[str] = []
        self.listed: dict[Path, Listing] = {}  # each folder that they have read
        self.advice = f"To publish one, add a line with ! and its name to {root / IGNORE_FILE}"

    def files(self, *, strict: bool = True) -> Files:
        """Every file. Unless `strict`, a link to nothing is passed over, and is no error."""
        return {name: self.root / name for name in self._walk(self._top, strict)}

    def find(self, name: str) -> Path | None:
        """The file that `files` would give for this name. Only the way to it is looked at."""
        entry: _Entry | None = self._top
        for part in name.split("/"):
            # Only a listed name: no "..", and no other case, which a host would not find.
            if not (entry and entry.is_folder and part in self._list(entry)):
                return None
            entry = self._enter(entry, part)
        return self.root / name if entry and not entry.is_folder else None

    def report(self) -> None:
        """Tell the publisher what `files` left out, with the top folder's names first."""
        names = sorted(self.left_out.keys() - {IGNORE_FILE}, key=lambda n: (n[:-1].count("/"), n))
        lines = [f"{n} ({self.left_out[n]})" if self.left_out[n] else n for n in names]
        if (more := len(lines) - _MOST_NAMES_REPORTED) > 0:
            lines[-more:] = [f"and {more} more"]
        if lines:
            say("\n  ".join([f"left these out of the site. {self.advice}", *lines]))
        for note in self._notes:
            say(note)

    def _list(self, folder: _Entry) -> list[str]:
        _, parts = self.listed[self.root / folder.name] = Listing.of(self.root / folder.name)
        if IGNORE_FILE in parts and folder.name and not folder.excluded_by:
            raise CommandError(
                f"{self.root / folder.name / IGNORE_FILE} would have no effect, as an app has "
                f"one list; move its lines to {self.root / IGNORE_FILE}"
            )
        return parts

    def _walk(self, folder: _Entry, strict: bool) -> Iterator[str]:
        for part in sorted(self._list(folder)):
            if not strict and not os.path.exists(self.root / folder.name / part):
                continue
            if entry := self._enter(folder, part):
                yield from self._walk(entry, strict) if entry.is_folder else [entry.name]

    def _enter(self, folder: _Entry, part: str) -> _Entry | None:
        name = f"{folder.name}/{part}" if folder.name else part
        path, target = self.root / name, folder.parents[-1] / part
        if path in folder.built:
            return None
        is_folder = os.path.isdir(path)
        if _identity(path) in self._private:
            self._notes.append(f"left out {path}, as requirements may hold an index's password")
            return None
        excluded_by = self._exclusion(name, is_folder, folder)
        if excluded_by and not (is_folder and self._patterns.reach_into(excluded_by)):
            return None
        if _is_link(path, target):
            target = links.follow(path)
            if any(outer.is_relative_to(target) for outer in folder.parents):
                self._notes.append(f"left out {path}, a link to {target}, which it lies inside")
                return None
            if not any(map(target.is_relative_to, folder.parents)):
                self._notes.append(f"{path} is a link, which publishes {target}, outside the app")
        if not is_folder:
            return _Entry(name, False) if path.is_file() else None
        built = folder.built
        if os.path.exists(path / MANIFEST):
            try:
                built |= {path / file for file in (*read_manifest(path), MANIFEST)}
            except CommandError:
                self._notes.append(f"left out {path}, a site that another version of pixlift built")
                return None
        return _Entry(name, True, (*folder.parents, target), built, excluded_by)

    def _exclusion(self, name: str, is_folder: bool, folder: _Entry) -> str:
        """The name that is left out, which is this one or a folder's above it, if any is."""
        line = self._patterns.last_match(name, is_folder, folder.excluded_by)
        if line and line.publishes and not line.is_ours:
            return ""
        is_listed = line and not line.publishes
        if folder.excluded_by:
            return name if is_listed else folder.excluded_by
        reason = "" if is_listed else self._unlisted_reason(self.root / name, folder)
        if not (is_listed or reason):
            return ""
        self.left_out[name + "/" * is_folder] = reason
        return name

    def _unlisted_reason(self, path: Path, folder: _Entry) -> str:
        """Why something that no line leaves out needs a `!` line all the same, if it does."""
        if any(os.path.exists(path / mark) for mark in _ENVIRONMENT_MARKS):
            return "an environment"
        real = folder.parents[-1] / path.name
        if _is_link(path, real):
            target = links.follow(path)
            if target.is_dir() and not any(map(target.is_relative_to, folder.parents)):
                return f"a link to {target}, a folder outside the app"
        elif real == self._resolved / folder.name / path.name:
            return ""
        # It is a link, or lies in a linked folder, so the list applies to its other names too.
        for name, place in links.places_passed(real, self._resolved):
            line = self._patterns.last_match(name, place.is_dir())
            is_out = line and not line.publishes
            # A folder that holds this one has been allowed already.
            if is_out and not any(outer.is_relative_to(place) for outer in folder.parents):
                return f"by a link, it leads to {place}"
        return ""


def _identity(path: Path) -> tuple[int, int | Path] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino or path.resolve()  # some network drives number no file


def _is_link(path: Path, direct: Path) -> bool:
    """Whether it is somewhere else than `direct`. Windows's junctions are no symbolic links."""
    return path.is_symlink() or (path.is_dir() and path.resolve() != direct)


def init(app: Path, *, html: bool = False) -> None:
    template = visible_files(Path(__file__).with_name("template") / ("html" if html else "ui"))
    # An index.html would take the place of the generated page.
    if taken := [name for name in sorted({*template, INDEX}) if os.path.lexists(app / name)]:
        raise CommandError(f"{app} already has {', '.join(taken)}; nothing was changed")
    for name, source in template.items():
        with writing(app / name):
            app.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, app / name)
