"""progress: a loop whose page shows how far it has come."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar

from pixlift.core import type_name
from pixlift.core.aborts import stop_if_aborted
from pixlift.core.arguments.scalars import as_integer
from pixlift.core.iterating import each
from pixlift.host import host

T = TypeVar("T")

_LEAST_GAP_SECONDS = 0.05


def progress(items: Iterable[T] | AsyncIterable[T], total: int | None = None) -> "Progress[T]":
    """Give the items to a `for` or an `async for`, while the page shows a bar and the time left.

    Cancel ends the loop, in a plain function too. On the desktop it only iterates.

    Args:
        items: an iterable or an async iterable.
        total: how many there are, if `len(items)` does not tell.
    """
    if not isinstance(items, Iterable | AsyncIterable):
        raise TypeError(f"items is {type_name(items)}; expected an iterable or an async iterable")
    if total is not None:
        return Progress(items, as_integer("total", total, 0))
    return Progress(items, len(items) if isinstance(items, Sized) else None)


class Progress(Generic[T]):
    def __init__(self, items: Any, total: int | None) -> None:
        self._items, self._total, self._reported_at = items, total, 0.0

    def _report(self, done: int) -> bool:
        """Whether it was time to."""
        now = time.monotonic()
        is_due = done in (0, self._total) or now - self._reported_at >= _LEAST_GAP_SECONDS
        if is_due:
            self._reported_at = now
            host.report_progress(done, self._total)
        return is_due

    def __iter__(self) -> Iterator[T]:
        if not isinstance(self._items, Iterable):
            raise TypeError("these items are asynchronous; use `async for`, in an `async def`")
        self._report(0)
        for done, item in enumerate(self._items, 1):
            yield item
            if self._report(done):
                stop_if_aborted()

    async def __aiter__(self) -> AsyncIterator[T]:
        self._report(done := 0)
        async for item in each(self._items):
            yield item
            if self._report(done := done + 1):
                await asyncio.sleep(0)  # so that Cancel is heard, even if the loop awaits nothing
