"""The `pixlift` command, and the fetching of tools. It runs on the desktop only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# From a path in the site, with forward slashes, to the file that holds its content.
Files = dict[str, Path]


class CommandError(Exception):
    """A failure that the user can put right. It is printed without a traceback."""


class MissingError(CommandError):
    """Why the site lacks a file that the app seems to have. `serve` gives a 404 for it."""


def say(message: str) -> None:
    print(f"pixlift: {message}", file=sys.stderr, flush=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in a failure. The system's own error names no file, or a temporary one."""
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror or error}") from None
