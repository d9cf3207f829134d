"""Finding, before a site is published, what would fail for its visitors."""

import ast
import re
import warnings
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pixlift.cli import CommandError, Files, pages, say
from pixlift.cli.compiler import compile_archive
from pixlift.cli.distribution import pyodide_files
from pixlift.cli.ignore import IGNORE_FILE
from pixlift.cli.wheels import zipped
from pixlift.formats.onnx.versions import why_too_new

_PAGE_SOURCES = (".html", ".htm", ".js", ".mjs")
_COMMENT = re.compile(r"(?s)<!--.*?-->|(?<!\S)/\*.*?\*/|(?<!\S)//[^\n]*")
# PythonWorker.start's option, where it is written out as a relative URL.
_SCRIPT = re.compile(r"""\bscript["']?\s*:\s*["'`]([^"'`:$\n]+\.py)["'`?#]""")
# Cloudflare Pages takes no larger file.
_LARGE_MIB = 25


def check_layout(root: Path, files: Files) -> None:
    if not any(name.endswith(".html") for name in files) and not pages.generated(files):
        raise CommandError(
            f"{root} has no .html page, and no app.py that imports pixlift.ui. Add either, or "
            "start an app with: pixlift init FOLDER"
        )
    if any(name.partition("/")[0] == "pixlift" for name in files):
        raise CommandError(
            f"{root / 'pixlift'} is in the way of the site's own pixlift/; rename it"
        )


def check_syntax(root: Path, files: Files, distribution: Path | None) -> None:
    """This Python may be older than the site's, so the site's decides on any file that fails."""
    scripts = {name: path.read_bytes() for name, path in files.items() if name.endswith(".py")}
    if doubted := {name: source for name, source in scripts.items() if not _compiles(source)}:
        what = f"checking {', '.join(doubted)}"
        if errors := compile_archive(zipped(doubted), pyodide_files(distribution), what)[1]:
            raise CommandError(
                "the app's Python has a mistake. Mend it, or name the file in "
                f"{root / IGNORE_FILE}\n{errors.rstrip()}"
            )


def _compiles(source: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError):
        return False
    return True


def check_scripts(root: Path, files: Files) -> None:
    """Each script that a page starts must be there. Any page may run the code, so in any folder."""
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


def check_models(files: Files) -> None:
    """Name every model that is too new. It is for a site that has onnxruntime-web."""
    problems = [
        f"browsers cannot load {name}: {reason}"
        for name, path in files.items()
        if name.lower().endswith((".onnx", ".ort")) and (reason := _why_too_new(path))
    ]
    if problems:
        otherwise = (
            "If the app does not use such a model, name it in .pixliftignore. "
            "If the app brings a runtime of its own, pass --no-onnx"
        )
        raise CommandError(".\n".join([*problems, otherwise]))


def _why_too_new(path: Path) -> str | None:
    with path.open("rb") as file:

        def read(start: int, stop: int) -> bytes:
            file.seek(start)
            return file.read(stop - start)

        return why_too_new(read, path.stat().st_size)


def report_large_files(files: Files) -> bool:
    """Name those that some hosts would refuse, and tell whether there are any."""
    sizes = {name: path.stat().st_size / 2**20 for name, path in files.items()}
    large = [name for name, size in sizes.items() if size > _LARGE_MIB]
    for name in large:
        say(
            f"{name} has {sizes[name]:.1f} MiB, and some hosts, such as Cloudflare Pages, take no "
            f"file over {_LARGE_MIB} MiB"
        )
    return bool(large)
