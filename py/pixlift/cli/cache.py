"""Downloaded tools, kept outside any project and made at most once.

The wheel's build hook loads this file by its path, before pixlift or NumPy is installed, so it
imports nothing of ours.
"""

import asyncio
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

RATTLER = "py-rattler==0.30.0"
FILELOCK = "filelock==4.7.0"
NODE = "nodejs==24.16.0"


def cache_root() -> Path:
    """$PIXLIFT_CACHE, or pixlift's folder in the user's cache."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("PIXLIFT_CACHE") or user_cache / "pixlift").absolute()


def _file_lock(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # only now, as a build installs it after it has loaded this file

    return FileLock(path)


def cached(
    name: str,
    recipe: str,
    make: Callable[[Path], object],
    *,
    is_current: Callable[[Path], bool] = lambda _: True,
    keep: int | None = None,
    lock: Callable[[Path], AbstractContextManager[object]] = _file_lock,
) -> Path:
    """The folder that `make` filled for this `recipe`. A fill that fails leaves nothing.

    The folder is filled where it will stay, as conda and virtual environments cannot be moved.

    Args:
        is_current: whether a filled folder will still do, where the recipe cannot tell.
        keep: how many folders of this name stay, the last that were used. It is for what a user's
            edits make again and again.
    """
    folder = cache_root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    complete = folder / ".complete"
    with lock(folder.with_name(f"{name if keep else folder.name}.lock")):
        if keep:
            others = set(folder.parent.glob(f"{name}-{'[0-9a-f]' * 12}")) - {folder}
            for unused in sorted(others, key=os.path.getmtime, reverse=True)[keep - 1 :]:
                (unused / complete.name).unlink(missing_ok=True)
                shutil.rmtree(unused, ignore_errors=True)
        if not (complete.exists() and is_current(folder)):
            complete.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                make(folder)
            except BaseException as error:
                shutil.rmtree(folder, ignore_errors=True)
                # A failed write() names no file.
                if isinstance(error, OSError) and error.errno and not error.filename:
                    error.filename = str(folder)
                raise
            complete.touch()
        if keep:
            os.utime(folder)
    return folder


def text_file(text: str, name: str = "text", keep: int | None = None) -> Path:
    folder = cached(name, text, lambda to: (to / "text").write_bytes(text.encode()), keep=keep)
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
