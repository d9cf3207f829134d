"""Refusing to build a site whose Python cannot start."""

import ast
import re
import warnings
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pixlift.cli import CommandError, Files, wheels
from pixlift.cli.ignore import IGNORE_FILE
from pixlift.cli.runtime import pyodide_files

_PAGE_SOURCES = (".html", ".htm", ".js", ".mjs")
_COMMENT = re.compile(r"(?s)<!--.*?-->|(?<!\S)/\*.*?\*/|(?<!\S)//[^\n]*")
# PythonWorker.start's option, where it is written out as a relative URL.
_SCRIPT = re.compile(r"""\bscript["']?\s*:\s*["'`]([^"'`:$\n]+\.py)["'`?#]""")


def check_scripts(root: Path, files: Files, distribution: Path | None) -> None:
    _check_named(root, files)
    # This Python may be older than the site's, which has the last word and is slower to ask.
    doubted = {n: path for n, path in files.items() if n.endswith(".py") and not _compiles(path)}
    if doubted and (errors := wheels.syntax_errors(doubted, pyodide_files(distribution))):
        raise CommandError(
            f"the app's Python has a mistake. Mend it, or name the file in {root / IGNORE_FILE}\n"
            + errors.rstrip()
        )


def _check_named(root: Path, files: Files) -> None:
    """A script's URL starts from whichever page runs the code, so any folder may hold it."""
    present = {PurePosixPath(name).name for name in files}
    for name, path in files.items():
        if not name.endswith(_PAGE_SOURCES):
            continue
        text = path.read_text("utf-8", errors="replace")
        for url in _SCRIPT.findall(_COMMENT.sub("", text)) if "PythonWorker" in text else ():
            if (script := PurePosixPath(unquote(url)).name) not in present:
                raise CommandError(
                    f"{path} starts the script {url}, which the site would not have. Add that "
                    f"file, or if it was left out, add the line !{script} to {root / IGNORE_FILE}"
                )


def _compiles(path: Path) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            compile(path.read_bytes(), path, "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True
