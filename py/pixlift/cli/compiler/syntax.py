"""Runs inside Pyodide, whose Python may know syntax that the publisher's does not."""

import ast
import traceback
import zipfile
from collections.abc import Iterator
from pathlib import Path


def errors_in(source: Path) -> Iterator[str]:
    with zipfile.ZipFile(source) as sources:
        for name in sources.namelist():
            try:
                compile(sources.read(name), name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            except SyntaxError as error:
                if not error.filename:  # it has a zero byte, as a file in UTF-16 does
                    yield f'  File "{name}" is not text in UTF-8; save it as that\n'
                else:
                    yield from traceback.format_exception_only(error)


if __name__ == "__main__":
    here = Path(__file__).parent
    (here / "errors.txt").write_text("".join(errors_in(here / "sources.zip")), "utf-8")
