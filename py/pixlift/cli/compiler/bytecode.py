"""Compiles the Python files of sources.zip into compiled.zip, and lists mistakes in errors.txt.

It runs inside the site's Pyodide. Bytecode suits only the version of Python that made it, and that
version may know syntax that the publisher's does not.
"""

import ast
import importlib.util
import marshal
import traceback
import zipfile
from pathlib import Path

# The rest of a .pyc's header, which nothing reads when no source lies beside it.
_NO_SOURCE = bytes(12)


def _compile_all(sources: zipfile.ZipFile, compiled: zipfile.ZipFile) -> list[str]:
    errors = []
    for name in sources.namelist():
        content = sources.read(name)
        if name.endswith(".py"):
            try:
                code = compile(content, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            except SyntaxError as error:
                if error.filename:
                    errors += traceback.format_exception_only(error)
                else:  # it has a zero byte, as a file in UTF-16 does
                    errors.append(f'  File "{name}" is not text in UTF-8; save it as that\n')
                continue
            content = importlib.util.MAGIC_NUMBER + _NO_SOURCE + marshal.dumps(code)
            name += "c"
        compiled.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=9)
    return errors


if __name__ == "__main__":
    with zipfile.ZipFile("sources.zip") as sources, zipfile.ZipFile("compiled.zip", "w") as target:
        Path("errors.txt").write_text("".join(_compile_all(sources, target)), "utf-8")
