"""The headers that make a page cross-origin isolated, which threads need."""

from collections.abc import Iterator
from pathlib import Path

from pixlift.cli import CommandError

HEADERS_FILE = "_headers"
HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}

_EVERY_PATH = "/*"
_ISOLATING = (*HEADERS.values(), "credentialless")


def _rules(text: str) -> Iterator[tuple[str, str, str]]:
    """Each header of a `_headers` file: the paths that it is for, its name and its value."""
    paths = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("/", "http://", "https://")):
            paths = line
        else:
            name, _, value = line.partition(":")
            yield paths, name.strip().title(), value.strip()


def headers_file(own: Path | None) -> str:
    """The app's `own` rules, if it has any, and then one for the headers that those lack."""
    try:
        text = own.read_bytes().decode("utf-8-sig") if own else ""
    except UnicodeDecodeError:
        raise CommandError(f"{own} is not UTF-8, so --isolate cannot add to it") from None
    missing = dict(HEADERS)
    for paths, name, value in _rules(text):
        if name not in HEADERS:
            continue
        # A host joins the values of a header that two rules set, and a browser then ignores it.
        if paths != _EVERY_PATH or value.partition(";")[0].strip() not in _ISOLATING:
            raise CommandError(
                f"{own} sets {name} to {value} for {paths}, and --isolate sets it to "
                f"{HEADERS[name]} for every path; remove that line, or the flag"
            )
        missing.pop(name, None)
    if not missing:
        return text
    # Some hosts keep only the last rule for a path, so ours joins the app's if there is one.
    lines = text.splitlines()
    if _EVERY_PATH not in map(str.strip, lines):
        lines.append(_EVERY_PATH)
    last = max(i for i, line in enumerate(lines) if line.strip() == _EVERY_PATH)
    lines[last + 1 : last + 1] = [f"  {name}: {value}" for name, value in missing.items()]
    return "\n".join(lines) + "\n"
