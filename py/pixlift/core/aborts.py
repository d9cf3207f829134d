"""How code that never awaits can learn that the page has aborted its call."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar

is_aborted: ContextVar[Callable[[], bool] | None] = ContextVar("is_aborted", default=None)


def stop_if_aborted() -> None:
    if (ask := is_aborted.get()) and ask():
        raise asyncio.CancelledError
