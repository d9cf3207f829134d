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

from pixlift.cli import CommandError, say
from pixlift.cli.cache import cached
from pixlift.cli.fetch import python_options, require_pip
from pixlift.cli.wheels import cached_wheel, digest

REQUIREMENTS = "requirements-browser.txt"

_PIP = Path(__file__).with_name("pip_for_pyodide.py")
# Beside the wheels in the cache: the state of each thing that pip read, as _Inputs.
_RECORD = "inputs.json"
_APPS_KEPT = 16
# pip prints this for some mistakes of the user's, such as a missing wheel. The cause follows it.
_PIP_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)*")

# From "paths" and "variables" to their names, and from each name to its state.
_Inputs = dict[str, dict[str, str]]


class UnmetError(CommandError):
    """The requirements cannot be met."""


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def project_of(wheel: Path) -> str:
    """Its name, as pip and Pyodide's lock file spell it."""
    return _normalised(wheel.name.partition("-")[0])


def _path_state(name: str) -> str:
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


_STATES = {"paths": _path_state, "variables": _variable_state}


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
        self, info: dict[str, str], provided: dict[str, str], local_wheels: list[Path]
    ) -> list[Path]:
        """The wheels for the Pyodide whose lock file has `info`, less the `provided` projects.

        `provided` gives their versions. pip may also choose from `local_wheels`.
        """
        file = str(self._file.absolute())
        if not os.path.lexists(file):
            self._inputs = {"paths": {file: ""}}
            return []
        abi = info["abi_version"]
        platforms = (f"pyemscripten_{abi}", f"pyodide_{abi}", info["platform"])
        arguments = [
            *("download", "--requirement", REQUIREMENTS, "--no-input", "--no-cache-dir"),
            *python_options(info["python"]),
            *(f"--platform={platform}_wasm32" for platform in platforms),
            *sorted({f"--find-links={wheel.parent.absolute()}" for wheel in local_wheels}),
            *(_placeholder(name, version) for name, version in provided.items()),
        ]

        def make(folder: Path) -> None:
            status, output = self._run_pip(_markers(info), arguments, folder)
            if status:
                own = " and ".join(f"{name} {version}" for name, version in provided.items())
                raise UnmetError(
                    f"{self._file} cannot be met. Each package needs a pure-Python or Pyodide "
                    f"wheel, and must accept the site's {own}. pip says:\n"
                    + _PIP_TRACEBACK.sub("", output[max(0, output.find("ERROR")) :]).strip()
                )
            # For a folder of sources, pip reports success and saves no wheel.
            saved = set(map(project_of, folder.glob("*.whl")))
            for name in " ".join(re.findall(r"(?m)^Successfully downloaded (.*)", output)).split():
                if _normalised(name) not in saved:
                    raise UnmetError(
                        f"{self._file} brings {name}, which is no wheel; build one, and name that"
                    )
            (folder / _RECORD).write_text(json.dumps(self._inputs))

        def is_current(folder: Path) -> bool:
            self._inputs = json.loads((folder / _RECORD).read_bytes())
            return not self.have_changed()

        settings = sorted(item for item in os.environ.items() if item[0].startswith("PIP_"))
        recipe = repr((str(self._file.parent.resolve()), arguments, settings))
        folder = cached("resolved", recipe, make, is_current=is_current, keep=_APPS_KEPT)
        return sorted(wheel for wheel in folder.glob("*.whl") if project_of(wheel) not in provided)

    def _run_pip(self, markers: dict[str, str], arguments: list[str], to: Path) -> tuple[int, str]:
        """Run pip, remember what it read, and return its exit status and its output."""
        require_pip()
        say(f"fetching what {self._file} names (once)")
        began = time.time_ns()
        record = to.resolve() / _RECORD
        # -P, or the modules beside the script would come before the standard ones.
        pip = [sys.executable, "-P", str(_PIP), json.dumps(markers), str(record)]
        with tempfile.TemporaryDirectory(dir=record.parent) as scratch:
            done = subprocess.run(
                [*pip, *arguments, f"--dest={record.parent}"],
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
