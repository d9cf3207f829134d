"""A generator's items, sent to the page as it asks for them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from itertools import chain
from typing import Any

from pixlift.worker.values import encode


async def send_items(name: str, items: Any, offer: Callable[[Any, Any], Awaitable[bool]]) -> None:
    """`offer` sends an item, and tells whether another is wanted.

    The first that it sends is None, so that no item is made until the page asks for one.
    """

    async with AsyncExitStack() as closing:
        if isinstance(items, AsyncIterator):
            if hasattr(items, "aclose"):
                closing.push_async_callback(items.aclose)
            if not await offer(*encode(None)):
                return
            async for item in items:
                if not await offer(*encode(item)):
                    return
        elif isinstance(items, Iterator):
            if hasattr(items, "close"):
                closing.callback(items.close)
            for item in chain([None], items):
                if not await offer(*encode(item)):
                    return
        else:
            raise TypeError(
                f"{name} returned a {type(items).__name__}, and stream takes a generator; "
                "have it yield its results, or use call"
            )
