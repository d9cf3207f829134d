"""Files on the desktop, where what would be a URL relative to the page is a path."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any, BinaryIO
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import numpy as np

from pixlift.core import type_name
from pixlift.host.hub import is_on_hub
from pixlift.host.interface import MISSING_STATUSES

# What a relative path starts from. pixlift.testing sets the app's folder, as a page would.
base = Path()

_SHOWN_LENGTH = 120


def is_url(file: Any) -> bool:
    return isinstance(file, str) and urlsplit(file).scheme in ("http", "https", "data", "file")


def absolute(place: str | os.PathLike[str]) -> str:
    return str(place if is_url(place) or is_on_hub(place) else path_of(place).absolute())


def open_file(argument: str, file: Any) -> tuple[str, BinaryIO]:
    """A name to use in messages, and the content, which can seek. The caller closes it."""
    is_bytes = isinstance(file, np.ndarray) and file.dtype == np.uint8 and file.ndim == 1
    if is_bytes or isinstance(file, bytes | bytearray | memoryview):
        return argument, io.BytesIO(bytes(file))
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"{argument} is {type_name(file)}; expected bytes, a path or a URL")
    name = os.fspath(file)[:_SHOWN_LENGTH]
    if not is_url(file):
        return name, path_of(file).open("rb")
    with _response(str(file), "GET") as response:
        return name, io.BytesIO(response.read())


def exists(file: str | os.PathLike[str]) -> bool:
    """An HTML page at a URL does not count."""
    if not is_url(file):
        return path_of(file).is_file()
    try:
        with _response(str(file), "HEAD") as response:
            return bool(response.headers.get_content_type() != "text/html")
    except FileNotFoundError:
        return False


def path_of(file: str | os.PathLike[str]) -> Path:
    return base / file if isinstance(file, str) else Path(file)


@contextmanager
def _response(url: str, method: str) -> Iterator[Any]:
    try:
        with urlopen(Request(url, method=method)) as response:
            yield response
    except (OSError, HTTPException) as error:
        is_missing = isinstance(getattr(error, "reason", None), FileNotFoundError)
        if isinstance(error, HTTPError):
            error.close()  # it holds the connection open
            is_missing = error.code in MISSING_STATUSES
        kind = FileNotFoundError if is_missing else OSError
        raise kind(f"cannot fetch {url[:_SHOWN_LENGTH]}: {error}") from None


def read_file(argument: str, file: Any, check_size: Callable[[int], None]) -> tuple[str, bytes]:
    name, opened = open_file(argument, file)
    with opened:
        check_size(opened.seek(0, os.SEEK_END))
        opened.seek(0)
        return name, opened.read()
