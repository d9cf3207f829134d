"""Downloaded tools, kept outside any project and made at most once.

The wheel's build hook loads this file by its path, before pixlift or NumPy is installed, so it
imports nothing of ours.
"""

import asyncio
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

RATTLER = "py-rattler==0.30.0"
NODE = "nodejs==24.16.0"


def cache_root() -> Path:
    """$PIXLIFT_CACHE, or pixlift's folder in the user's cache."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("PIXLIFT_CACHE") or user_cache / "pixlift").absolute()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached(name: str, recipe: str, make: Callable[[Path], object]) -> Path:
    """The folder that `make` filled for this `recipe`. An interrupted fill is started again.

    The folder is filled where it will stay, as conda and virtual environments cannot be moved.
    """
    folder = cache_root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    complete = folder / ".complete"
    with _locked(folder.with_suffix(".lock")):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                make(folder)
            except OSError as error:
                if error.errno and not error.filename:  # a failed write() names no file
                    error.filename = str(folder)
                raise
            complete.touch()
    return folder


def text_file(text: str) -> Path:
    folder = cached("text", text, lambda folder: (folder / "text").write_bytes(text.encode()))
    return folder / "text"


def conda_environment(name: str, *specs: str) -> Path:
    """The prefix of an environment that holds these conda-forge packages."""

    async def install(prefix: Path) -> None:
        import rattler

        print(f"pixlift: fetching {', '.join(specs)} into {prefix} (once)", file=sys.stderr)
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(
            records, prefix, cache_dir=cache_root() / "conda", show_progress=sys.stderr.isatty()
        )

    return cached(name, " ".join(specs), lambda prefix: asyncio.run(install(prefix)))


def with_path(*folders: Path) -> dict[str, str]:
    """This process's environment, with `folders` first on PATH."""
    return {**os.environ, "PATH": os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])}
