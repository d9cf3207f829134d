"""The list of patterns that decides what is published: ours, and then the app's .pixliftignore."""

import codecs
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec, Pattern

from pixlift.cli import CommandError

IGNORE_FILE = ".pixliftignore"

_OURS = Path(__file__).with_name("left_out.txt")
# pathspec's patterns match all that lies under a match too. With this after both a pattern and a
# path, they match only the whole path.
_END = "/\0"
# git takes these lines too, but they match nothing, so the file that was meant would be published.
_MISTAKES = {
    r"\\[\w.]|\\$": "has a backslash; separate folders with /",
    r"\s#": "ends in a comment; give that a line of its own",
    r"""^!?(["']).*\1$""": "is in quotes; remove them",
    r"^!?(\.\./|~/|[a-z]:/)": "is outside the app; give a path from the app's folder",
    "\0": "holds a zero byte; save the file as UTF-8",
}


def _folded(text: str) -> str:
    # Where the locale is ASCII, Python gives a file's name with its other bytes undecoded.
    text = text.encode(errors="surrogateescape").decode(errors="replace")
    return unicodedata.normalize("NFC", text).lower()


class Line(NamedTuple):
    text: str  # with no `!`, and no `/` at its start
    pattern: Pattern
    publishes: bool
    is_ours: bool

    def matches(self, name: str, is_folder: bool) -> bool:
        """Whether it matches this file or folder itself, and not merely one that holds it."""
        is_of_its_kind = is_folder or not self.text.endswith("/")
        return is_of_its_kind and bool(self.pattern.match_file(name + _END))


def _compile(line: str) -> Pattern | None:
    glob = line.rstrip("/")
    if "/" not in glob:  # a name, in any folder
        glob = f"**/{glob}"
    if glob.endswith("/**"):  # all that is inside a folder, but not the folder
        glob += "/*"
    try:
        (pattern,) = GitIgnoreSpec.from_lines([f"/{glob.lstrip('/')}{_END}"]).patterns
    except (ValueError, re.error):
        return None
    return pattern if pattern.include and line.strip("/") else None


@lru_cache(maxsize=4)
def _parse(text: str, file: Path) -> list[Line]:
    lines = []
    for number, written in enumerate(map(str.strip, text.splitlines()), 1):
        line = re.sub(r"^(!?)\s*(\./)?", lambda m: m[1] + "/" * bool(m[2]), _folded(written))
        if not line or line.startswith("#"):
            continue
        place = f"{file}, line {number}: {written!r}"
        for mistake, advice in _MISTAKES.items():
            if re.search(mistake, line):
                raise CommandError(f"{place} {advice}")
        bare = line.removeprefix("!")
        if (pattern := _compile(bare)) is None:
            raise CommandError(f"{place} is not a pattern of gitignore's")
        lines.append(Line(bare.lstrip("/"), pattern, bare != line, file == _OURS))
    return lines


def _read(file: Path) -> list[Line]:
    content = file.read_bytes()
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return _parse(content.decode("utf-16" if is_utf_16 else "utf-8-sig"), file)
    except UnicodeDecodeError:
        raise CommandError(f"{file} is not UTF-8; save it as that") from None


class Patterns:
    """As in git, the last line that matches decides. Unlike there, letter case never matters."""

    def __init__(self, app: Path) -> None:
        own = app / IGNORE_FILE
        self._lines = _read(_OURS) + (_read(own) if own.is_symlink() or own.exists() else [])

    def last_match(self, name: str, is_folder: bool, inside: str = "") -> Line | None:
        """The line that decides for the file or folder with this path in the app.

        If it lies `inside` a folder that is left out, a `!` line counts only if it spells that
        folder's path. So `!tests/photo.jpg` works, and `!*.pem` takes nothing from an environment.
        """
        path = _folded(name)
        for line in reversed(self._lines):
            is_barred = inside and line.publishes and not _reaches_into(line, inside)
            if not is_barred and line.matches(path, is_folder):
                return line
        return None

    def reach_into(self, folder: str) -> bool:
        """Whether a `!` line names something in this folder."""
        return any(line.publishes and _reaches_into(line, folder) for line in self._lines)


def _reaches_into(line: Line, folder: str) -> bool:
    return re.sub(r"\\(.)", r"\1", line.text).rstrip("/").startswith(f"{_folded(folder)}/")
