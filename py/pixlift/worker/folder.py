"""Putting the script's neighbours beside it, in the working directory."""

import importlib.util
import os
import sys
import zipfile
from pathlib import Path

from pixlift.registry import warn


def _is_taken(name: str) -> bool:
    """Whether `import name` means something already, or does on some system."""
    if name in sys.modules or name in sys.stdlib_module_names:
        return True
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    # A folder that `files` made is no module yet.
    return spec is not None and not (spec.origin is None and os.path.isdir(name))


def unpack(archive: str, folder: str, script: str) -> None:
    """Extract what the app's archive has under `folder`, and remove it. `files` come before it.

    The working directory is first on sys.path, so what would hide another module is left out.
    """
    with zipfile.ZipFile(archive) as zipped:
        paths = [name.removeprefix(folder) for name in zipped.namelist() if name.startswith(folder)]
        entries = {path.partition("/")[0] for path in paths} - {Path(script).stem, "__main__.py"}
        hiding = {
            entry
            for entry in entries
            if not os.path.exists(entry) and _is_taken(entry.removesuffix(".py"))
        }
        for entry in sorted(hiding):
            if entry.endswith(".py") or f"{entry}/__init__.py" in paths:
                warn(
                    f"the app's {folder}{entry} cannot be imported, as a standard or "
                    "installed module has its name; rename it"
                )
        for path in map(Path, paths):
            is_free = not path.exists() and not any(map(Path.is_file, path.parents))
            if is_free and path.parts[0] not in hiding:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(zipped.read(f"{folder}{path}"))
    os.remove(archive)
