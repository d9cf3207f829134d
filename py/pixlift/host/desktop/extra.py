"""The libraries of the `desktop` extra, which are imported when they are first needed."""

import importlib
from typing import Any


def library(name: str, purpose: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name.partition(".")[0]:
            raise
        raise RuntimeError(
            f"on the desktop, {purpose} needs {error.name}. Install pixlift with its `desktop` "
            "extra, as in: pip install '.[desktop]'"
        ) from None
