"""Noticing that an app was saved, cheaply enough for each open page to ask twice a second."""

import hashlib
import threading
from pathlib import Path

from pixlift.cli import CommandError, Files, pages
from pixlift.cli.app import Listing
from pixlift.cli.contents import Contents
from pixlift.cli.ignore import IGNORE_FILE
from pixlift.cli.requirements import path_state

_SOURCES = (".py", ".css", pages.INDEX)


class Watcher:
    """It goes by names, so it does not matter how an editor replaces a file.

    To match every file against the list of what is left out is slow. So that is done again only
    when the list, or the names in one of the app's folders, have changed.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._lock = threading.Lock()
        self._sources: Files = {}
        # What `_sources` was made from.
        self._listed: dict[Path, Listing] = {}
        self._list_state: str | None = None
        # It only grows, as pip's answer may differ while it runs, and pages would reload for ever.
        self._requirements: set[Path] = set()

    def version(self) -> str:
        """It changes whenever a module, a style or the requirements are saved."""
        with self._lock:
            problem = self._update()
            self._requirements.update(self._contents.requirements.private())
            watched = sorted({*self._sources.values(), *self._requirements})
        states = [(str(path), path_state(str(path))) for path in watched]
        return hashlib.sha256(ascii((problem, states)).encode()).hexdigest()[:12]

    def generated_pages(self) -> list[str]:
        with self._lock:
            self._update()
        try:
            return pages.generated(self._sources)
        except OSError:  # an app.py is being saved, so its page is about to be reloaded
            return []

    def _update(self) -> str:
        """Bring `_sources` up to date, or else return why that cannot be done."""
        list_state = path_state(str(self._contents.root / IGNORE_FILE))
        try:
            if list_state != self._list_state or any(
                Listing.of(folder) != listing for folder, listing in self._listed.items()
            ):
                app = self._contents.app()
                files = app.files(strict=False)
                self._sources = {n: path for n, path in files.items() if n.endswith(_SOURCES)}
                self._listed, self._list_state = app.listed, list_state
        except (CommandError, OSError) as error:
            self._list_state = None
            return str(error)
        return ""
