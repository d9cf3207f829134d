"""Giving each of several apps in one process its own modules and files, as a worker does."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from pixlift.host.desktop import files

# An app's files never take the place of these, nor of the tests that lie beside it.
_SHARED = {*sys.stdlib_module_names, "__main__", "numpy", "pixlift", "tests"}
# Some file systems record times only in steps of this length.
_TICK_SECONDS = 2


def _is_test(name: str) -> bool:
    """With --import-mode=importlib, pytest names one after its folder, as in app.test_app."""
    last = name.rpartition(".")[2]
    return last == "conftest" or last.startswith("test_")


def is_shared(name: str) -> bool:
    return name in _SHARED or _is_test(name)


def _take(names: set[str]) -> dict[str, ModuleType]:
    """Remove these modules, and those inside them, from sys.modules."""
    taken = [name for name in sys.modules if name.partition(".")[0] in names]
    return {name: sys.modules.pop(name) for name in taken if not _is_test(name)}


def _changed_at(file: str) -> float:
    try:
        found = os.stat(file)
    except FileNotFoundError:
        return float("inf")
    return max(found.st_mtime, found.st_ctime)  # a copy may bring its old date along


class Folder:
    """An app's folder. One is active at a time, and imports and URLs start from that one."""

    _active: ClassVar["Folder | None"] = None
    _calls: ClassVar[int] = 0  # how many calls of the active app are running

    def __init__(self, path: Path) -> None:
        self.path = path
        self._own: dict[str, ModuleType] = {}  # its modules, while it is not active
        self._hidden: dict[
            str, ModuleType
        ] = {}  # the modules that its own hide, while it is active
        self._earlier_cwd = path
        self._last_load = float("inf")

    def _imported(self) -> dict[str, ModuleType]:
        """The modules in sys.modules whose names are also of something here."""
        names = {path.name.removesuffix(".py") for path in self.path.glob("*")}
        return {n: sys.modules[n] for n in names if sys.modules.get(n) and not is_shared(n)}

    def _holds(self, name: str, module: ModuleType) -> bool:
        file = vars(module).get("__file__")
        places = [file] if file else vars(module).get("__path__", ())
        here = self.path / f"{name}.py", self.path / name / "__init__.py", self.path / name
        return any(Path(place).resolve() == one.resolve() for place in places for one in here)

    def _own_names(self) -> set[str]:
        return {name for name, module in self._imported().items() if self._holds(name, module)}

    def _shadows(self, name: str, module: ModuleType) -> bool:
        """A folder with no __init__.py gives way to any module but another such folder."""
        here = self.path / f"{name}.py", self.path / name / "__init__.py"
        is_bare = "__path__" in vars(module) and not vars(module).get("__file__")
        return any(map(Path.is_file, here)) or (is_bare and (self.path / name).is_dir())

    def activate(self) -> None:
        """It stays active afterwards, so that a test can import or patch the app's modules."""
        if Folder._active is not self:
            if Folder._active:
                Folder._active._deactivate()
            hidden = {n for n, module in self._imported().items() if self._shadows(n, module)}
            self._hidden = _take(hidden - self._own_names())
            sys.modules.update(self._own)
            Folder._active = self
        # pytest puts each test's folder first, at any time.
        sys.path[:] = [str(self.path), *(entry for entry in sys.path if entry != str(self.path))]
        files.base = self.path

    def forget_if_edited(self) -> None:
        """If a module of the app was saved since its last load, have them all imported afresh.

        All of them go, because one may hold names that it imported from another. With no edit they
        stay, so that the app and a test that has imported one go on sharing it.
        """
        self.activate()
        names = self._own_names()
        # The script itself has no spec, and is run afresh in any case.
        specs = [
            spec
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in names and (spec := vars(module).get("__spec__"))
        ]
        since, self._last_load = self._last_load - _TICK_SECONDS, time.time()
        edited = [spec for spec in specs if spec.has_location and _changed_at(spec.origin) >= since]
        if edited:
            _take(names)
        for spec in edited:
            # Bytecode goes by a source's size and whole seconds, so it would miss a quick edit.
            if spec.cached and spec.cached != spec.origin:
                Path(spec.cached).unlink(missing_ok=True)

    def _deactivate(self) -> None:
        if Folder._calls:
            raise RuntimeError(
                f"the app in {self.path} is still running, and a process has one working "
                "directory. Await that call before you use another app"
            )
        self._own = _take(self._own_names())
        sys.modules.update(self._hidden)
        sys.path[:] = [entry for entry in sys.path if entry != str(self.path)]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Activate it, and make it the working directory until the last of its calls ends."""
        self.activate()
        if not Folder._calls:
            self._earlier_cwd = Path.cwd()
            os.chdir(self.path)
        Folder._calls += 1
        try:
            yield
        finally:
            Folder._calls -= 1
            if not Folder._calls:
                os.chdir(self._earlier_cwd)
