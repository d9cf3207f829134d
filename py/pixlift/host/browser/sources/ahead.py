"""Pixels that were read before an op asked for them, by the browser's object that they are of."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pixlift.core.pixels import Source

# Two proxies of one object are equal, but cannot be keys.
_held: dict[object, tuple[Any, Source]] = {}


@contextmanager
def standing_for(value: Any, pixels: Source | None) -> Iterator[None]:
    key = object()
    if pixels:
        _held[key] = value, pixels
    try:
        yield
    finally:
        _held.pop(key, None)


def held_for(value: Any) -> Source | None:
    return next((pixels for owner, pixels in _held.values() if owner == value), None)
