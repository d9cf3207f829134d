"""Loading the user's script, and running calls to it."""

import ast
import asyncio
import inspect
import os
import sys
import types
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakSet

from pixlift.core import aborts
from pixlift.host.messages import received, set_page_url
from pixlift.worker.failures import describe
from pixlift.worker.values import decode, encode

_OF_A_PAGE = "ui:"  # begins the name of what a generated page calls

_script = types.ModuleType("script")
_tasks: dict[int, asyncio.Task[None]] = {}
_cancelled: WeakSet[asyncio.Task[None]] = WeakSet()
# Held while a call asks the page and its pictures are read, so that no later call begins before it.
_beginning = asyncio.Lock()
# Held by a call with a signal until its function returns or awaits. Where the browser can suspend
# wasm, `time.sleep` in a plain function would let all such calls begin, and none could be dropped.
_abortable = asyncio.Lock()


def _start(call_id: int, work: Callable[[], Any], settle: Any) -> None:
    """Run `work` as a task, and call `settle(id, ok, json, extras)` once, whatever happens."""

    async def run() -> None:
        try:
            result = work()
            if inspect.isawaitable(result):
                result = await result
            outcome = True, *await encode(result)
        except BaseException as error:  # SystemExit too, which would otherwise end the interpreter
            outcome = False, describe(error), None
        del _tasks[call_id]
        settle(call_id, *outcome)

    def settle_if_never_run(_: object) -> None:
        if _tasks.pop(call_id, None):
            settle(call_id, False, describe(asyncio.CancelledError()))

    _tasks[call_id] = asyncio.ensure_future(run())
    _tasks[call_id].add_done_callback(settle_if_never_run)


def load(call_id: int, name: str, page_url: str, settle: Any) -> None:
    """Run the script, which is in the working directory. It may await at its top level."""
    set_page_url(page_url)
    _script.__name__, _script.__file__ = Path(name).stem, os.path.abspath(name)
    if not Path(_script.__name__, "__init__.py").exists():  # a package of its name comes first
        sys.modules.setdefault(_script.__name__, _script)
    sys.path_importer_cache.pop(os.getcwd(), None)  # as invalidate_caches does, in 0.1 s less

    def run() -> Any:
        if b"\0" in (source := Path(name).read_bytes()):  # as a file in UTF-16 has
            raise SyntaxError(f"{name} is not text in UTF-8; save it as that")
        code = compile(source, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        return eval(code, vars(_script))  # a coroutine, if the script awaits

    _start(call_id, run, settle)


def call(
    call_id: int,
    name: str,
    text: str,
    attachments: Any,
    has_signal: bool,
    ask_page: Any,
    offer: Any,
    is_aborted: Any,
    settle: Any,
) -> None:
    """Call a function in its turn. `ask_page`, if there is one, is awaited as that turn comes.

    With `offer`, the function is a generator, and that takes its items. `is_aborted`, if there is
    one, knows of an abort before its message has been read.
    """

    def function() -> Any:
        if name.startswith(_OF_A_PAGE):
            return getattr(import_module("pixlift.ui.calls"), name.removeprefix(_OF_A_PAGE))
        found = getattr(_script, name, None)
        if not callable(found):
            defined = [
                key
                for key, value in vars(_script).items()
                if inspect.isfunction(value) and value.__module__ == _script.__name__
            ]
            raise AttributeError(f"the script has no function {name!r}; it defines {defined}")
        return found

    async def run() -> Any:
        aborts.is_aborted.set(is_aborted)
        async with AsyncExitStack() as turn:
            async with _beginning:
                if has_signal:
                    await turn.enter_async_context(_abortable)
                if ask_page:
                    await ask_page()
                arguments = decode(text, await received(attachments))
            result = function()(*arguments)
        result = await result if inspect.isawaitable(result) else result
        return await _send_items(name, result, partial(offer, call_id)) if offer else result

    _start(call_id, run, settle)


def cancel(call_id: int) -> None:
    if task := _tasks.get(call_id):
        _cancelled.add(task)
        task.cancel()


async def _send_items(name: str, items: Any, offer: Callable[[Any, Any], Awaitable[bool]]) -> None:
    """`offer` sends an item, and tells whether another is wanted.

    The first that it sends is None, so that no item is made until the page asks for one.
    """

    async def send(item: Any) -> bool:
        # If the function has caught its CancelledError, the page would never ask for more.
        return asyncio.current_task() not in _cancelled and await offer(*await encode(item))

    async with AsyncExitStack() as closing:
        if isinstance(items, AsyncIterator):
            if hasattr(items, "aclose"):
                closing.push_async_callback(items.aclose)
            if not await send(None):
                return
            async for item in items:
                if not await send(item):
                    return
        elif isinstance(items, Iterator):
            if hasattr(items, "close"):
                closing.callback(items.close)
            for item in chain([None], items):
                if not await send(item):
                    return
        else:
            raise TypeError(
                f"{name} returned a {type(items).__name__}, and stream takes a generator; "
                "have it yield its results, or use call"
            )
