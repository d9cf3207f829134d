"""Which symbolic links may be followed into a public site."""

import os
from collections.abc import Iterator
from pathlib import Path

from pixlift.cli import CommandError

# Hosts and browsers look for these by name.
_PUBLIC_DOTFILES = (".nojekyll", ".well-known")
# Where pnpm keeps its packages, and model hubs their downloads. Links into these are usual.
_STORES = (".pnpm", ".cache")


def is_hidden(name: str) -> bool:
    return name.startswith(".") and name not in _PUBLIC_DOTFILES


def _hops(link: Path) -> Iterator[Path]:
    """Each path on the way from a link to its content, as a dotfile may be a link itself."""
    while link.is_symlink():
        link = link.parent.resolve() / link.readlink()
        yield Path(os.path.normpath(link))
    yield link.resolve()


def _is_private(path: Path, root: Path) -> bool:
    # A hidden folder that holds the app itself says nothing about what else it holds.
    shared = next((folder for folder in (root, *root.parents) if path.is_relative_to(folder)), "")
    parts = path.parts[len(Path(shared).parts) :]
    return any(is_hidden(name) and name not in _STORES for name in parts[:-1]) or any(
        map(is_hidden, parts[-1:])
    )


def follow(link: Path, root: Path) -> Path:
    """Where a link in the resolved folder `root` leads, unless that is nowhere or to a dotfile."""
    if not os.path.exists(link):
        raise CommandError(
            f"{link} is a link to {link.readlink()}, which does not exist; mend or remove the link"
        )
    for path in _hops(link):
        if _is_private(path, root):
            raise CommandError(
                f"{link} is a link to {path}, and dotfiles are never published; "
                "remove the link, or put a copy in its place if the content is public"
            )
    return link.resolve()
