"""pip, with environment markers evaluated for Pyodide, and with a record of what it read.

Its own --platform leaves the markers the host's. This runs as a script. Its first argument is the
markers' values as JSON, the second is the file for the record, and the rest are pip's.
"""

import importlib
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any


def _run(markers: dict[str, str], record: Path) -> None:
    paths: set[str] = set()
    variables: set[str] = set()

    def note_path(event: str, arguments: tuple[Any, ...]) -> None:
        # os.open gives no mode, and its path may start from another folder.
        if event in ("os.listdir", "os.scandir") or (event == "open" and arguments[1] == "r"):
            is_import = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
            if isinstance(arguments[0], str | bytes | os.PathLike) and not is_import:
                paths.add(os.path.abspath(os.fsdecode(arguments[0])))

    def getenv(key: str, default: str | None = None) -> str | None:
        variables.add(key)
        return os.environ.get(key, default)

    vendored = importlib.import_module("pip._vendor.packaging.markers")
    vars(vendored)["default_environment"] = markers.copy
    # A pip that no longer asks that function would choose the host's dependencies.
    if not vendored.Marker("sys_platform == 'emscripten'").evaluate():
        raise SystemExit(
            "ERROR: this version of pip cannot resolve for Pyodide; try an earlier one"
        )
    sys.addaudithook(note_path)
    vars(os)["getenv"] = getenv  # by which pip expands ${NAME}
    try:
        runpy.run_module("pip", run_name="__main__", alter_sys=True)
    finally:
        # What pip downloads and unpacks lies beside the record, and is no input.
        inputs = [path for path in sorted(paths) if not Path(path).is_relative_to(record.parent)]
        record.write_text(json.dumps({"paths": inputs, "variables": sorted(variables)}))


if __name__ == "__main__":
    _run(json.loads(sys.argv.pop(1)), Path(sys.argv.pop(1)))
