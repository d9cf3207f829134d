"""All that a site holds: as a list for `build`, and by name for `serve`."""

import threading
from collections.abc import Collection
from pathlib import Path

from pixlift.cli import CommandError, Files, MissingError, checks, fresh, modules, pages
from pixlift.cli.app import App
from pixlift.cli.blockers import UnmetError
from pixlift.cli.isolation import HEADERS_FILE, headers_file
from pixlift.cli.requirements import Requirements
from pixlift.cli.runtime import runtime_files

# Every start of Python begins by asking for this, so its answer can tell the page of a failure.
_SITE_JSON = "pixlift/site.json"


class Contents:
    def __init__(self, root: Path, distribution: Path | None, extras: Collection[str]) -> None:
        if not root.is_dir():
            raise CommandError(f"{root} is not a folder; start an app with: pixlift init {root}")
        # First, so that a wrong folder is reported before anything is fetched.
        checks.check_layout(root, App(root).files(strict=False))
        self.root, self._distribution, self._extras = root, distribution, extras
        self.requirements = Requirements(root)
        self._served: Files = {}
        self._refreshing = threading.Lock()
        self._unmet: str | None = None

    def files(self, isolate: bool, scratch: Path) -> Files:
        """Check the app, and say what is left out. What a build makes is written in `scratch`."""
        runtime = self._runtime(self.requirements)
        app = self.app()
        files = app.files()
        app.report()
        checks.check_scripts(self.root, files)
        checks.check_syntax(self.root, files, self._distribution)
        if "onnx" in self._extras:
            checks.check_models(files)
        made = {name: make(files) for name, make in modules.MADE.items()}
        generated = {
            name: pages.generate(self.root, name, files.get, runtime[_SITE_JSON])
            for name in pages.generated(files)
        }
        files |= _written(generated, scratch / "pages")
        made |= fresh.additions(files)
        if isolate:
            made[HEADERS_FILE] = headers_file(files.get(HEADERS_FILE)).encode()
        return files | _written(made, scratch / "made") | runtime

    def find(self, name: str) -> Path | bytes | None:
        """The file of this name, or its content, as the app is now."""
        # Even an app's own file needs this, as the files that the requirements include are private.
        runtime, unmet = self.refresh(retry=name == _SITE_JSON)
        if name == _SITE_JSON and unmet:
            raise CommandError(unmet)
        if name in runtime:
            return runtime[name]
        app = self.app()
        if name in modules.MADE:
            return modules.MADE[name](app.files(strict=False))
        if pages.is_generated(name, app.find):
            return pages.generate(self.root, name, app.find, runtime[_SITE_JSON])
        if not (found := app.find(name)) and app.left_out:
            raise MissingError(f"the site leaves out {', '.join(app.left_out)}. {app.advice}")
        if not found and pages.is_index(name) and app.find(pages.script_of(name)):
            raise MissingError("there is no index.html, and app.py does not import pixlift.ui")
        return found

    def refresh(self, retry: bool = True) -> tuple[Files, str | None]:
        """The runtime for the app's requirements as they are now, and why they cannot be met.

        If they cannot, the runtime lacks them, and is there to tell the page so.
        """
        with self._refreshing:
            # The network may be back, and the cache may have dropped a file.
            is_stale = retry and (self._unmet or not all(map(Path.exists, self._served.values())))
            if is_stale or not self._served or self.requirements.have_changed():
                self._served, self._unmet = {}, None  # so that the next request meets a failure too
                try:
                    self._served = self._runtime(self.requirements)
                except UnmetError as error:
                    self._served, self._unmet = self._runtime(None), str(error)
            return self._served, self._unmet

    def _runtime(self, requirements: Requirements | None) -> Files:
        return runtime_files(self._distribution, self._extras, requirements)

    def app(self) -> App:
        return App(self.root, self.requirements.private())


def _written(contents: dict[str, bytes], folder: Path) -> Files:
    folder.mkdir()
    files = {name: folder / str(number) for number, name in enumerate(contents)}
    for name, path in files.items():
        path.write_bytes(contents[name])
    return files
