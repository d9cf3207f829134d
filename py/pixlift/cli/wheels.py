"""The archives that a site loads, made small and quick to import."""

import gzip
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from pixlift._version import __version__
from pixlift.cli import CommandError, Files
from pixlift.cli.cache import cached

_PACKAGE = Path(__file__).parent.parent

_DESKTOP_ONLY = ("cli", "host/desktop", "testing")
# NumPy's own tests, type stubs and C headers: half of its wheel, and no use to a running app.
_NUMPY_UNUSED = re.compile(r"/tests/|_tests\.cpython|/_simd\.cpython|/include/|\.(pyi|pxd|a)$")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def version_of(files: Files) -> str:
    """A short checksum of these files and their names, for a URL."""
    checksums = {name: digest(path) for name, path in files.items()}
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()[:12]


def zipped(members: dict[str, bytes]) -> bytes:
    """The same members give the same bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def gzipped(path: Path) -> Path:
    def make(folder: Path) -> None:
        (folder / path.name).write_bytes(gzip.compress(path.read_bytes(), mtime=0))

    return cached("gzip", f"{path.name} {digest(path)}", make) / path.name


def pixlift_wheel() -> Path:
    """A wheel of the pixlift that is running, less what only the desktop uses."""
    members = {
        f"pixlift/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if path.suffix in (".py", ".wasm")
        and not any(path.is_relative_to(_PACKAGE / folder) for folder in _DESKTOP_ONLY)
    }
    if "pixlift/backends/wasm/kernels.wasm" not in members:
        raise CommandError("this pixlift has no compiled kernels; install it with pip, without -e")
    return cached_wheel("pixlift", __version__, members, "License-Expression: Apache-2.0\n")


def pure_wheel(
    name: str, version: str, members: dict[str, bytes], fields: str = ""
) -> tuple[str, bytes]:
    """The file name and content of a wheel. `fields` are further lines for its METADATA."""
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.4\nName: {name}\nVersion: {version}\n{fields}"
    members = members | {f"{info}/METADATA": metadata.encode()}
    members[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    members[f"{info}/RECORD"] = "".join(f"{member},,\n" for member in members).encode()
    return f"{name}-{version}-py3-none-any.whl", zipped(members)


def cached_wheel(name: str, version: str, members: dict[str, bytes], fields: str = "") -> Path:
    def make(folder: Path) -> None:
        file, content = pure_wheel(name, version, members, fields)
        (folder / file).write_bytes(content)

    (wheel,) = cached("wheel", repr((name, version, members, fields)), make).glob("*.whl")
    return wheel


def slim_numpy(wheel: Path) -> Path:
    def make(folder: Path) -> None:
        with zipfile.ZipFile(wheel) as archive:
            kept = [name for name in archive.namelist() if not _NUMPY_UNUSED.search(name)]
            (folder / wheel.name).write_bytes(zipped({name: archive.read(name) for name in kept}))

    return cached("slim", digest(wheel) + _NUMPY_UNUSED.pattern, make) / wheel.name


def bundle(wheels: Sequence[Path]) -> Path:
    """The files of these wheels, as one archive for worker/bundle.js."""

    def make(folder: Path) -> None:
        with zipfile.ZipFile(plain := io.BytesIO(), "w") as merged:
            for wheel in wheels:
                with zipfile.ZipFile(wheel) as archive:
                    for name in (name for name in archive.namelist() if name[-1] != "/"):
                        merged.writestr(zipfile.ZipInfo(name), archive.read(name))
        (folder / "bundle").write_bytes(gzip.compress(plain.getvalue(), 6, mtime=0))

    return cached("bundle", " ".join(map(digest, wheels)), make) / "bundle"
