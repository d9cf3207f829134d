"""Which of an app's files are its tests, and whether the app itself uses one all the same."""

import re
from pathlib import Path
from urllib.parse import unquote

_TEST = re.compile(r"(test_.*|.*_test|conftest)\.py")
_SOURCES = (".html", ".htm", ".js", ".mjs", ".json", ".toml", ".py")
# Where a string or a URL ends in .py, and then, in the text before that, the file's name.
_ENDING = re.compile(r"""\.py(?=["'`?#&>])""")
_NAME = re.compile(r"""(?P<computed>\+\s*["'`]|\})?(?P<name>[^"'`/=}\n]*)\Z""")
_LONGEST_NAME = 255


def is_test(name: str) -> bool:
    return bool(_TEST.fullmatch(name))


def uses(source: Path, test: str) -> bool:
    """Whether `source` imports the file named `test`, or has a string that may come to name it."""
    if source.suffix not in _SOURCES or is_test(source.name):
        return False
    text, stem = source.read_text("utf-8", errors="replace"), test.removesuffix(".py")
    if source.suffix == ".py":
        module = re.escape(stem)
        return bool(
            re.search(rf"""(?m)^\s*(from|import) .*\b{module}\b|["'/]{module}\.py["']""", text)
        )
    for ending in _ENDING.finditer(text):
        if found := _NAME.search(text[max(0, ending.start() - _LONGEST_NAME) : ending.start()]):
            name = unquote(found["name"])
            if stem.endswith(name) if found["computed"] else stem == name:
                return True
    return False
