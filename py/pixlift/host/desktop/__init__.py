"""What stands in for the browser on CPython: Pillow, PyAV and onnxruntime. No site has this."""

import importlib
from typing import Any


def library(name: str, purpose: str) -> Any:
    """One of the `desktop` extra, which is imported when it is first needed."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name.partition(".")[0]:
            raise
        raise RuntimeError(
            f"on the desktop, {purpose} needs {error.name}. Install pixlift with its `desktop` "
            "extra, as in: pip install '.[desktop]'"
        ) from None
