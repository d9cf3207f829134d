"""The wheels that an app's requirements-browser.txt asks for, with their dependencies."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from packaging.utils import canonicalize_name

from pixlift.cli import CommandError, say
from pixlift.cli.blockers import UnmetError, explain, find_blockers
from pixlift.cli.cache import cached
from pixlift.cli.fetch import python_options, require_pip
from pixlift.cli.locked import LockedPackages
from pixlift.cli.wheels import cached_wheel, digest

REQUIREMENTS = "requirements-browser.txt"

_PIP = Path(__file__).with_name("pip_for_pyodide.py")
# Beside the wheels in the cache: the state of each thing that pip read, as _Inputs.
_RECORD = "inputs.json"
_APPS_KEPT = 16

# From "paths" and "variables" to their names, and from each name to its state.
_Inputs = dict[str, dict[str, str]]


def project_of(wheel: Path) -> str:
    """Its name, as pip and Pyodide's lock file spell it."""
    return canonicalize_name(wheel.name.partition("-")[0])


def path_state(name: str) -> str:
    """It changes when a file does, or when a folder's wheels come or go."""
    try:
        if os.path.isdir(name):
            return repr(sorted(file for file in os.listdir(name) if file.endswith(".whl")))
        found = os.stat(name)
    except OSError:
        return ""
    # A device has no size either, and its times change with each use.
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if found.st_size else "empty"


def _variable_state(name: str) -> str:
    return hashlib.sha256(repr(os.environ.get(name)).encode()).hexdigest()  # it may be a password


_STATES = {"paths": path_state, "variables": _variable_state}


def _markers(info: dict[str, str]) -> dict[str, str]:
    python = info["python"]
    return {
        "implementation_name": "cpython",
        "implementation_version": python,
        "os_name": "posix",
        "platform_machine": "wasm32",
        "platform_python_implementation": "CPython",
        "platform_release": info["platform"].removeprefix("emscripten_").replace("_", "."),
        "platform_system": "Emscripten",
        "platform_version": "#1",
        "python_full_version": python,
        "python_version": ".".join(python.split(".")[:2]),
        "sys_platform": "emscripten",
    }


def _placeholder(name: str, version: str) -> str:
    """The URL of an empty wheel, by which pip knows that the site has this version already."""
    path = cached_wheel(name, version, {})
    return f"{path.as_uri()}#sha256={digest(path)}"  # a file with --hash wants one for every wheel


class Requirements:
    """An app's requirements file, which it may lack. Only pip reads it, and says what it read."""

    def __init__(self, app: Path) -> None:
        self._file = app / REQUIREMENTS
        self._inputs: _Inputs = {"paths": {}}

    def have_changed(self) -> bool:
        """Whether anything that pip read has changed since `resolve`, even if that failed."""
        return any(
            _STATES[kind](name) != state
            for kind, states in self._inputs.items()
            for name, state in states.items()
        )

    def private(self) -> list[Path]:
        """The file, and those that `resolve` found it to include. Any may hold a password."""
        read = (Path(name) for name in self._inputs["paths"] if not name.endswith(".whl"))
        return [self._file, *filter(os.path.isfile, read)]

    def resolve(
        self, locked: LockedPackages, provided: dict[str, str], local_wheels: list[Path]
    ) -> list[Path]:
        """The wheels that the site needs, with a stand-in for each of the `locked` packages.

        The site has the `provided` versions already. pip may also choose from `local_wheels`.
        """
        file = str(self._file.absolute())
        if not os.path.lexists(file):
            self._inputs = {"paths": {file: ""}}
            return []
        abi = locked.info["abi_version"]
        platforms = (f"pyemscripten_{abi}", f"pyodide_{abi}", locked.info["platform"])
        arguments = [
            *("download", "--requirement", REQUIREMENTS, "--no-input", "--no-cache-dir"),
            *python_options(locked.info["python"]),
            *(f"--platform={platform}_wasm32" for platform in platforms),
            *sorted({f"--find-links={wheel.parent.absolute()}" for wheel in local_wheels}),
        ]

        def make(folder: Path) -> None:
            require_pip()
            say(f"fetching what {self._file} names (once)")
            output = self._choose(locked, provided, arguments, folder)
            # For a folder of sources, pip reports success and saves no wheel.
            saved = set(map(project_of, folder.glob("*.whl")))
            for name in " ".join(re.findall(r"(?m)^Successfully downloaded (.*)", output)).split():
                if canonicalize_name(name) not in saved:
                    raise UnmetError(
                        f"{self._file} brings {name}, which is no wheel; build one, and name that"
                    )
            (folder / _RECORD).write_text(json.dumps(self._inputs))

        def is_current(folder: Path) -> bool:
            self._inputs = json.loads((folder / _RECORD).read_bytes())
            return not self.have_changed()

        settings = sorted(item for item in os.environ.items() if item[0].startswith("PIP_"))
        recipe = repr(
            (str(self._file.parent.resolve()), arguments, settings, provided, locked.rows)
        )
        folder = cached("resolved", recipe, make, is_current=is_current, keep=_APPS_KEPT)
        found = sorted(folder.glob("*.whl"))
        return [w for w in found if locked.is_stand_in(w) or project_of(w) not in provided]

    def _choose(
        self, locked: LockedPackages, provided: dict[str, str], arguments: list[str], to: Path
    ) -> str:
        """Have pip save its choice in `to`, and return its output.

        What a locked package needs is known once it is fetched, so pip then has to choose again.
        """
        own = {name: _placeholder(name, version) for name, version in provided.items()}
        offered = {name: row["version"] for name, row in locked.rows.items()}
        has_other_numpy = offered.get("numpy", provided["numpy"]) != provided["numpy"]
        chosen: set[str] = set()
        others = set(provided)
        metadata: dict[str, str] = {}
        while True:
            status, output = self._run_pip(locked, metadata, [*arguments, *own.values()], to)
            if not status:
                for wheel in to.glob("*.whl"):
                    (chosen if locked.is_stand_in(wheel) else others).add(project_of(wheel))
                earlier, metadata = metadata, locked.metadata(chosen, others)
                if metadata == earlier:
                    return output
            elif has_other_numpy and "numpy" in (b.project for b in find_blockers(output)):
                own["numpy"], has_other_numpy = locked.pin("numpy"), False
            else:
                versions = {"The site": provided, "Pyodide's distribution": offered}
                raise UnmetError(f"{self._file} cannot be met. {explain(output, versions)}")
            for wheel in to.glob("*.whl"):
                wheel.unlink()

    def _run_pip(
        self, locked: LockedPackages, metadata: dict[str, str], arguments: list[str], to: Path
    ) -> tuple[int, str]:
        """Run pip, remember what it read, and return its exit status and its output."""
        began = time.time_ns()
        record = to.resolve() / _RECORD
        record.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(dir=record.parent) as scratch:
            stand_ins = locked.write_stand_ins(Path(scratch), metadata)
            settings = Path(scratch, "settings.json")
            settings.write_text(
                json.dumps({"markers": _markers(locked.info), "stand_ins": stand_ins})
            )
            # -P, or the modules beside the script would come before the standard ones.
            pip = [sys.executable, "-P", str(_PIP), str(settings), str(record)]
            done = subprocess.run(
                [*pip, *arguments, f"--find-links={scratch}", f"--dest={record.parent}"],
                cwd=self._file.parent,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"PYTHONUNBUFFERED": "1", "PIP_QUIET": "0", "TMPDIR": scratch},
                errors="replace",
            )
        if not record.exists():
            raise CommandError(f"pip did not start:\n{done.stdout.strip()}")
        read = json.loads(record.read_bytes())
        self._inputs = {kind: {name: _STATES[kind](name) for name in read[kind]} for kind in read}
        for name in filter(os.path.isfile, read["paths"]):
            if os.path.getsize(name) and began <= os.stat(name).st_mtime_ns <= time.time_ns():
                self._inputs["paths"][name] = "saved while pip ran"
        return done.returncode, done.stdout
