"""The page that a folder is given if its app.py imports pixlift.ui, and it has no index.html."""

import html
import json
import re
from collections.abc import Callable
from pathlib import Path

from pixlift.cli import Files
from pixlift.cli.shipped import shipped

INDEX = "index.html"
SCRIPT = "app.py"
# These are in worker/, and no site has them.
SHELL = "ui/index.html"
RELOADER = "reload.js"

_STYLE = "style.css"
_FIELD = re.compile(r"(?:<!--)?\{\{(\w+)\}\}(?:-->)?")
# Comments, the ends of lines that are continued, and the zeros of a file in UTF-16.
_IGNORED = re.compile(rb"#[^\r\n]*|\\\r?\n|\0")
# A pattern, and no parser, as the page is what shows a syntax error.
_IMPORT = re.compile(rb"\bpixlift\.ui\b|\bfrom\s+pixlift\s+import\b(\s*\([^()]*|[^\r\n;]*)\bui\b")

# From a path in the site to the app's file there, if it publishes one.
Find = Callable[[str], Path | None]


def is_index(name: str) -> bool:
    return name.rpartition("/")[2] == INDEX


def script_of(page: str) -> str:
    return page.removesuffix(INDEX) + SCRIPT


def imports_ui(script: Path) -> bool:
    return bool(_IMPORT.search(_IGNORED.sub(b"", script.read_bytes())))


def is_generated(name: str, find: Find) -> bool:
    """Whether the site has a generated page at this path."""
    if not is_index(name) or find(name) or not (script := find(script_of(name))):
        return False
    return imports_ui(script)


def generated(files: Files) -> list[str]:
    """The path of each generated page, given the app's files."""
    beside = (name.removesuffix(SCRIPT) + INDEX for name in files if name.endswith(SCRIPT))
    return [name for name in beside if is_generated(name, files.get)]


def generate(root: Path, name: str, find: Find, site_json: Path) -> bytes:
    """The page for this path in the site of the app at `root`."""
    has_style = find(name.removesuffix(INDEX) + _STYLE)
    fields = {
        "root": "../" * name.count("/"),
        "worker": json.loads(site_json.read_bytes())["worker"],
        "title": html.escape((root.resolve() / name).parent.name),
        "style": f'<link rel="stylesheet" href="{_STYLE}">' if has_style else "",
    }
    shell = shipped(f"worker/{SHELL}").read_text("utf-8")
    return _FIELD.sub(lambda field: fields[field[1]], shell).encode(errors="replace")
