"""The wheels that an app's requirements-browser.txt asks for, with their dependencies."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pixlift.cli import CommandError, say
from pixlift.cli.cache import cached
from pixlift.cli.fetch import INSTALL_EXTRA
from pixlift.cli.wheels import digest

REQUIREMENTS = "requirements-browser.txt"

_PIP = Path(__file__).with_name("pip_for_pyodide.py")
_COMMENT = re.compile(r"(^|\s)#.*")
# An option, or the name in "name @ URL", and then what may be a path.
_LINE = re.compile(r"(?:(?P<option>--[a-z-]+|-[a-z])[ =]*|[^@/]+@\s*)?(?P<target>[^;]*)")
_NESTING = ("-r", "--requirement", "-c", "--constraint")


def project_of(wheel: Path) -> str:
    """Its name, as pip and Pyodide's lock file spell it."""
    return re.sub(r"[_.]+", "-", wheel.name.partition("-")[0]).lower()


def local_inputs(file: Path, app: Path, outer: tuple[Path, ...] = ()) -> list[str]:
    """The checksums of a requirements file, and of the files and wheels that it names."""
    if file.resolve() in outer:
        raise CommandError(f"{file} includes itself")
    checksums = [digest(file)]
    for line in file.read_text("utf-8-sig", errors="replace").splitlines():
        found = _LINE.match(_COMMENT.sub("", line).strip())
        if not found or not (target := found["target"].partition(" --")[0].strip("\"' \\")):
            continue
        option, target = found["option"], re.sub(r"\[.*\]$", "", target)
        if target.startswith("file:"):
            target = url2pathname(urlsplit(target).path)
        elif not option and not (target.endswith(".whl") or re.search(r"^\.|[/\\]", target)):
            continue  # a project's name
        if option in _NESTING and os.path.isfile(file.parent / target):
            checksums += local_inputs(file.parent / target, app, (*outer, file.resolve()))
        elif option in ("-e", "--editable") or (not option and os.path.isdir(app / target)):
            # pip would report success, and save nothing.
            raise CommandError(
                f"{file} names {target}, which is no wheel; build one, and name that"
            )
        elif os.path.isfile(app / target):
            checksums.append(digest(app / target))
        elif option:
            for folder in filter(os.path.isdir, (app / target, file.parent / target)):
                checksums += map(digest, sorted(folder.glob("*.whl")))
    return checksums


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


def _stand_in(name: str, version: str) -> str:
    """The URL of an empty wheel, by which pip knows that the site has this version already."""
    file = f"{name}-{version}-py3-none-any.whl"

    def make(folder: Path) -> None:
        with zipfile.ZipFile(folder / file, "w") as wheel:
            info = f"{name}-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", metadata)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")

    path = cached("stand-in", file, make) / file
    return f"{path.as_uri()}#sha256={digest(path)}"  # a file with --hash wants one for every wheel


def resolve(
    file: Path, info: dict[str, str], provided: dict[str, str], at_hand: list[Path]
) -> list[Path]:
    """The wheels for the Pyodide whose lock file has `info`, less the `provided` projects.

    `provided` gives their versions. pip may choose from the wheels `at_hand`, as from its index.
    """
    markers, abi = _markers(info), info.get("abi_version")
    platforms = (f"pyemscripten_{abi}", f"pyodide_{abi}", info["platform"])
    arguments = [
        *("download", "--requirement", file.name, "--only-binary=:all:", "--implementation=cp"),
        *(f"--platform={platform}_wasm32" for platform in platforms),
        *(f"--python-version={info['python']}", "--disable-pip-version-check", "--no-input"),
        *sorted({f"--find-links={wheel.parent.absolute()}" for wheel in at_hand}),
        *(_stand_in(name, version) for name, version in provided.items()),
    ]

    def make(folder: Path) -> None:
        if not importlib.util.find_spec("pip"):
            raise CommandError(f"pip is missing; {INSTALL_EXTRA}")
        say(f"fetching what {file} names (once)")
        done = subprocess.run(
            # -P, or the modules beside the script would come before the standard ones.
            [sys.executable, "-P", _PIP, json.dumps(markers), *arguments, "--dest", folder],
            cwd=file.parent,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            errors="replace",
        )
        if done.returncode:
            own = " and ".join(f"{name} {version}" for name, version in provided.items())
            raise CommandError(
                f"{file} cannot be met. Each package needs a pure-Python or Pyodide wheel, and "
                f"must accept the site's {own}. pip says:\n"
                + done.stdout[max(0, done.stdout.find("ERROR")) :].strip()
            )
        if others := [path.name for path in folder.iterdir() if path.suffix != ".whl"]:
            raise CommandError(f"{file} brings {others[0]}, which is no wheel; name a wheel")

    settings = sorted(item for item in os.environ.items() if item[0].startswith("PIP_"))
    names = [wheel.name for wheel in at_hand]
    recipe = repr((local_inputs(file, file.parent), arguments, settings, names))
    found = sorted(cached("requirements", recipe, make).glob("*.whl"))
    return [wheel for wheel in found if project_of(wheel) not in provided]
