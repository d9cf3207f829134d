"""pip, with environment markers evaluated for Pyodide. Its own --platform leaves them the host's.

This runs as a script. Its first argument is the markers' values as JSON, and the rest are pip's.
"""

import importlib
import json
import runpy
import sys

if __name__ == "__main__":
    values = json.loads(sys.argv.pop(1))
    markers = importlib.import_module("pip._vendor.packaging.markers")
    vars(markers)["default_environment"] = values.copy
    # A pip that no longer asks that function would choose the host's dependencies.
    if not markers.Marker("sys_platform == 'emscripten'").evaluate():
        raise SystemExit(
            "ERROR: this version of pip cannot resolve for Pyodide; try an earlier one"
        )
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
