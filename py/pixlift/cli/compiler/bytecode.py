"""Runs inside Pyodide, as bytecode suits only the version of Python that made it."""

import importlib.util
import marshal
import zipfile
from pathlib import Path

# The rest of a .pyc's header, which nothing reads when no source lies beside it.
_NO_SOURCE = bytes(12)


def compile_archive(source: Path, target: Path) -> None:
    """Copy an archive, with x.pyc in place of each x.py."""
    with zipfile.ZipFile(source) as sources, zipfile.ZipFile(target, "w") as compiled:
        for name in sources.namelist():
            content = sources.read(name)
            if name.endswith(".py"):
                code = compile(content, name, "exec", dont_inherit=True)
                content = importlib.util.MAGIC_NUMBER + _NO_SOURCE + marshal.dumps(code)
                name += "c"
            compiled.writestr(zipfile.ZipInfo(name), content)


if __name__ == "__main__":
    here = Path(__file__).parent
    compile_archive(here / "sources.zip", here / "compiled.zip")
