"""The packages of Pyodide's lock file, as pip is told of them.

pip chooses among stand-ins: wheels that hold only metadata. So it fetches nothing from Pyodide's
distribution, and a shared library, which is no wheel, is a package like any other.
"""

import email
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pixlift.cli import Files, mirror
from pixlift.cli.wheels import pure_wheel

# An index has pure-Python wheels of these, but each loads a C library that only Pyodide's brings.
_PREFERRED = ("inspice", "psycopg", "soundfile")


class LockedPackages:
    def __init__(self, lock: Mapping[str, Any], files: Files) -> None:
        """`files` are those of the distribution that are at hand, with its pyodide.mjs."""
        self.info: dict[str, str] = lock["info"]
        self.rows: dict[str, dict[str, Any]] = {
            canonicalize_name(name): row
            | {"depends": [canonicalize_name(other) for other in row["depends"]]}
            for name, row in lock["packages"].items()
            if name != "pixlift"
        }
        self._files = dict(files)

    def file(self, name: str) -> Path:
        """The package's wheel or zip, which is downloaded unless it is at hand."""
        row = self.rows[name]
        return self._files.get(row["file_name"]) or mirror.download(
            PurePosixPath(row["file_name"]).name, row["sha256"], self._files["pyodide.mjs"]
        )

    def pin(self, name: str) -> str:
        """A requirement that only this package's stand-in meets."""
        return f"{name}=={self._version(name)}"

    def is_stand_in(self, wheel: Path) -> bool:
        project, version, *_ = wheel.name.split("-")
        name = canonicalize_name(project)
        return name in self.rows and version == self._version(name)

    def write_stand_ins(self, folder: Path, metadata: Mapping[str, str]) -> dict[str, Any]:
        """Returns a map from each one's file name to what pip_for_pyodide.py must know of it."""
        stand_ins = {}
        for name, row in self.rows.items():
            project = name.replace("-", "_")
            file, content = pure_wheel(project, self._version(name), {}, metadata.get(name, ""))
            (folder / file).write_bytes(content)
            stand_ins[file] = {"sha256": row["sha256"], "rank": 1 if name in _PREFERRED else -1}
        return stand_ins

    def metadata(self, chosen: Collection[str], others: Collection[str]) -> dict[str, str]:
        """Fetch these packages and their dependencies, and give each one's lines of METADATA.

        `others` are the projects that the site has from elsewhere.
        """
        names = sorted(chosen)
        for name in names:  # it grows
            needed = (other for other in self.rows[name]["depends"] if other in self.rows)
            names += [other for other in needed if other not in names and other not in others]
        return {name: "".join(self._fields(name, others)) for name in names}

    def _version(self, name: str) -> str:
        version: str = self.rows[name]["version"]
        return f"{version}{'.' if '+' in version else '+'}pyodide"

    def _fields(self, name: str, others: Collection[str]) -> Iterator[str]:
        # The lock file says what a package needs in a browser, which may be less than its wheel
        # says. Only the wheel knows its extras, and the versions that it accepts.
        fields = email.message_from_string(_wheel_metadata(self.file(name)))
        yield from (f"Provides-Extra: {extra}\n" for extra in fields.get_all("Provides-Extra", []))
        unlimited = list(self.rows[name]["depends"])
        for line in fields.get_all("Requires-Dist", []):
            try:
                need = Requirement(line)
            except InvalidRequirement:  # Pyodide never reads it, so it loads such a wheel
                continue
            if "extra" in str(need.marker) or self._limits_another(need, others):
                yield f"Requires-Dist: {need}\n"
                if not need.marker:
                    unlimited = [n for n in unlimited if n != canonicalize_name(need.name)]
        for other in unlimited:
            is_locked = other in self.rows and other not in others
            yield f"Requires-Dist: {self.pin(other) if is_locked else other}\n"

    def _limits_another(self, need: Requirement, others: Collection[str]) -> bool:
        """A limit that the lock file's own version breaks is one that Pyodide has lifted."""
        name = canonicalize_name(need.name)
        row = self.rows.get(name)
        return name in others and (not row or need.specifier.contains(row["version"], True))


def _wheel_metadata(file: Path) -> str:
    if file.suffix != ".whl":
        return ""
    with zipfile.ZipFile(file) as wheel:
        names = (name for name in wheel.namelist() if name.count("/") == 1)
        found = [name for name in names if name.endswith(".dist-info/METADATA")]
        return wheel.read(found[0]).decode(errors="replace") if found else ""
