"""All that a site holds: as a list for `build`, and by name for `serve`."""

from collections.abc import Collection
from pathlib import Path

from pixlift.cli import Files, modules
from pixlift.cli.app import App
from pixlift.cli.isolation import HEADERS_FILE, headers_file
from pixlift.cli.requirements import REQUIREMENTS, local_inputs
from pixlift.cli.runtime import runtime_files

_ARCHIVE = f"pixlift/{modules.ARCHIVE}"
# Every start of Python begins by asking for it.
_FIRST = "pixlift/site.json"


class Contents:
    def __init__(self, root: Path, distribution: Path | None, extras: Collection[str]) -> None:
        self._app = App(
            root
        )  # first, so that a wrong folder is reported before anything is fetched
        self._root, self._distribution, self._extras = root, distribution, extras
        self._served: Files = {}
        self._served_for: list[str] | None = None

    def files(self, isolate: bool) -> Files:
        files = self._app.files()
        importable = modules.importable(files)
        if importable:
            files[_ARCHIVE] = modules.archive(importable)
        if isolate:
            files[HEADERS_FILE] = headers_file(files.get(HEADERS_FILE))
        return files | self._runtime(has_modules=len(importable) > 1)

    def find(self, name: str) -> Path | None:
        """The file of this name, as the app is now."""
        if name == _ARCHIVE:
            return modules.archive(modules.importable(self._app.own_files()))
        if name == _FIRST:
            self.refresh()
        return self._served.get(name) or self._app.find(name)

    def refresh(self) -> None:
        """Bring the runtime that `find` gives up to date with the app's requirements."""
        file = self._requirements()
        inputs = local_inputs(file, self._root) if file else []
        if inputs != self._served_for:
            self._served = self._runtime(has_modules=True)  # a second file may come at any time
            self._served_for = inputs

    def _requirements(self) -> Path | None:
        file = self._root / REQUIREMENTS
        return file if file.is_symlink() or file.exists() else None

    def _runtime(self, has_modules: bool) -> Files:
        return runtime_files(self._distribution, self._extras, self._requirements(), has_modules)
