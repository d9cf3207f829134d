"""Files on the desktop, where what would be a URL relative to the page is a path."""

import io
import os
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any, BinaryIO
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np

from pixlift.core import type_name

# What a relative path starts from. pixlift.testing sets the app's folder, as a page would.
base = Path()

_SHOWN_LENGTH = 120


def is_url(file: Any) -> bool:
    return isinstance(file, str) and urlsplit(file).scheme in ("http", "https", "data", "file")


def absolute(place: str | os.PathLike[str]) -> str:
    if isinstance(place, str) and (is_url(place) or place.startswith("hf://")):
        return place
    return str((base / place if isinstance(place, str) else Path(place)).absolute())


def open_file(argument: str, file: Any) -> tuple[str, BinaryIO]:
    """A name to use in messages, and the content, which can seek. The caller closes it."""
    is_bytes = isinstance(file, np.ndarray) and file.dtype == np.uint8 and file.ndim == 1
    if is_bytes or isinstance(file, bytes | bytearray | memoryview):
        return argument, io.BytesIO(bytes(file))
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"{argument} is {type_name(file)}; expected bytes, a path or a URL")
    name = os.fspath(file)[:_SHOWN_LENGTH]
    if not is_url(file):
        return name, (base / file if isinstance(file, str) else Path(file)).open("rb")
    try:
        with urlopen(str(file)) as response:
            return name, io.BytesIO(response.read())
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):  # which holds the connection open
            error.close()
        raise OSError(f"cannot fetch {name}: {error}") from None


def read_file(argument: str, file: Any, check_size: Callable[[int], None]) -> tuple[str, bytes]:
    name, opened = open_file(argument, file)
    with opened:
        check_size(opened.seek(0, os.SEEK_END))
        opened.seek(0)
        return name, opened.read()
