"""pip, as it would choose for Pyodide, and with a record of what it read.

This runs as a script. Its first argument is a JSON file of settings, the second is the file for the
record, and the rest are pip's. The settings are "markers", which pip's own --platform leaves the
host's, and "stand_ins", which locked.py explains.
"""

import importlib
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any


def _treat_as_stand_ins(stand_ins: dict[str, Any]) -> None:
    """Put each one's rank before its version, and hold a --hash to the real file's checksum."""
    evaluator = importlib.import_module("pip._internal.index.package_finder").CandidateEvaluator
    hashes = importlib.import_module("pip._internal.utils.hashes").Hashes
    sort_key, check = evaluator._sort_key, hashes.check_against_path

    def rank(self: Any, candidate: Any) -> tuple[int, object]:
        return stand_ins.get(candidate.link.filename, {"rank": 0})["rank"], sort_key(
            self, candidate
        )

    def check_against_path(self: Any, path: str) -> None:
        name = os.path.basename(path)
        if name not in stand_ins:
            check(self, path)
        elif self.digest_count and not self.is_hash_allowed("sha256", stand_ins[name]["sha256"]):
            project, checksum = name.partition("-")[0], stand_ins[name]["sha256"]
            raise SystemExit(f"ERROR: Pyodide's {project} needs --hash=sha256:{checksum}")

    evaluator._sort_key, hashes.check_against_path = rank, check_against_path


def _run(markers: dict[str, str], stand_ins: dict[str, Any], record: Path) -> None:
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
    _treat_as_stand_ins(stand_ins)
    sys.addaudithook(note_path)
    vars(os)["getenv"] = getenv  # by which pip expands ${NAME}
    try:
        runpy.run_module("pip", run_name="__main__", alter_sys=True)
    finally:
        # What pip downloads and unpacks lies beside the record, and is no input.
        inputs = [path for path in sorted(paths) if not Path(path).is_relative_to(record.parent)]
        record.write_text(json.dumps({"paths": inputs, "variables": sorted(variables)}))


if __name__ == "__main__":
    settings = json.loads(Path(sys.argv.pop(1)).read_bytes())
    _run(settings["markers"], settings["stand_ins"], Path(sys.argv.pop(1)))
