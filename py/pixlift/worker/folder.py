"""Putting the app's Python files around the script, whose folder is the working directory."""

import importlib.machinery
import os
import sys
import zipfile
from pathlib import Path

from pixlift.core import warn

_INDEX = "pixlift/files.json"


def _is_taken(name: str) -> bool:
    """Whether `import name` means something outside the app, or does on some system."""
    if name in sys.modules or name in sys.stdlib_module_names:
        return True
    return importlib.machinery.PathFinder.find_spec(name, [*filter(None, sys.path)]) is not None


def unpack(archive: str, top: str, script: str) -> str:
    """Extract the app's Python files under `top`, and remove the archive.

    A file that is there already, from the worker's `files`, stays. The working directory is first
    on sys.path, so a file that would hide another module is left out.

    Returns:
        The index of the app's other files, as JSON.
    """
    here, own_names = Path.cwd(), (Path(script).stem, "__main__")
    with zipfile.ZipFile(archive) as zipped:
        for name in zipped.namelist():
            path = Path(top, name)
            if name == _INDEX or path.exists() or any(map(Path.is_file, path.parents)):
                continue
            module = path.parent if path.name == "__init__.py" else path.with_suffix("")
            if module.parent == here and module.name not in own_names and _is_taken(module.name):
                warn(
                    f"the app's {name} cannot be imported, as a standard or installed module has "
                    "its name; rename it"
                )
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zipped.read(name))
        index = zipped.read(_INDEX).decode()
    os.remove(archive)
    return index
