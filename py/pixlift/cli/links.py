"""Where a symbolic link leads, as it must not publish under its name what the list leaves out."""

import os
from collections.abc import Iterator
from pathlib import Path

from pixlift.cli import MissingError

# Where package managers and model hubs keep their downloads. Links into these are usual.
_STORES = (".cache", ".pnpm", "blobs", "node_modules")


def follow(link: Path) -> Path:
    if not os.path.exists(link):
        raise MissingError(
            f"{link} is a link to {link.readlink()}, which does not exist; mend or remove the link"
        )
    return link.resolve()


def _hops(link: Path) -> Iterator[Path]:
    """Each path on the way from a link to its content, as a private file may be a link itself."""
    while link.is_symlink():
        link = link.parent.resolve() / link.readlink()
        yield Path(os.path.normpath(link))
    yield link.resolve()


def places_passed(link: Path, app: Path) -> Iterator[tuple[str, Path]]:
    """Each file and folder that a link leads to or through, with its name for the list.

    That name starts at the resolved folder `app`, or at the nearest one above that holds both. A
    hidden folder that holds the app itself says nothing about what else it holds.
    """
    for hop in _hops(link):
        shared = next(filter(hop.is_relative_to, (app, *app.parents)), Path(hop.anchor))
        way = hop.relative_to(shared)
        for place in (way, *way.parents):
            if place.name and (place == way or place.name not in _STORES):
                yield place.as_posix(), shared / place
