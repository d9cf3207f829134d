"""The way in to `js`, and feature tests. Nothing here or elsewhere asks "is this a worker?"."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

from pixlift.core import foreign_class

__all__ = ["JsException", "create_once_callable", "js", "pyodide_js", "to_js"]  # and what is below

T = TypeVar("T")

if sys.platform == "emscripten":
    import js
    import pyodide_js
    from pyodide.ffi import JsException, create_once_callable, to_js

    # The class that every proxy really has. pyodide.ffi's JsProxy runs Python for each isinstance.
    JsProxy = type(js.Object.new())
else:
    js: Any = SimpleNamespace()
    pyodide_js: Any = None
    to_js: Any = None
    create_once_callable: Any = None

    class JsProxy:
        """Nothing on the desktop is one."""

    class JsException(Exception):
        """Nothing on the desktop raises one."""

        name: str
        message: str


class Exports:
    """A script's functions. Each is looked up once, as that takes longer than a call."""

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(self._module, name))
        return found


def has(name: str) -> bool:
    """Whether JavaScript's global object has this class or function."""
    return bool(getattr(js, name, None))


def require(name: str, purpose: str) -> Any:
    """A JavaScript global, or a RuntimeError that says what needed it."""
    if not has(name):
        where = "this browser" if pyodide_js else "desktop Python"
        raise RuntimeError(f"{purpose} needs the browser's {name}, which {where} does not have")
    return getattr(js, name)


@cache
def _to_string() -> Any:
    return js.Object.prototype.toString.call


@foreign_class.register(JsProxy)
def class_of(value: Any) -> str:
    """A JavaScript object's class. Unlike instanceof, this is right for another frame's too."""
    return str(_to_string()(value))[len("[object ") : -1]


def js_object(members: dict[str, Any]) -> Any:
    """A plain object. Pyodide 0.27 makes a Map of a dict unless it is told otherwise."""
    return to_js(members, dict_converter=js.Object.fromEntries, create_pyproxies=False)


def js_text(text: str) -> Any:
    """`text`, or an object that JavaScript turns into it wherever it expects a string.

    Pyodide 314 garbles an ASCII string of 64 characters or more that lies above 2 GB.
    """
    if len(text) < 64 or id(text) < (1 << 31) - sys.getsizeof(text):
        return text
    pieces = to_js([text[start : start + 63] for start in range(0, len(text), 63)])
    pieces.toString = pieces.join.bind(pieces, "")
    return pieces


def resolver(future: asyncio.Future[T]) -> Callable[[T], None]:
    """For JavaScript to call, once. That takes one turn of the event loop, and a promise two."""

    def resolve(value: T) -> None:
        if not future.done():
            future.set_result(value)

    return resolve


def _boxed_call(owner: Any, method: str, arguments: tuple[Any, ...]) -> Any:
    """An Array that holds the call's promise, of which Pyodide would otherwise make a future."""
    call = js.Reflect.apply.bind(None, js.Reflect.get(owner, method), owner)
    return js.Array.of(js.Array.of(*arguments)).map(call)


async def promptly(react: Callable[[], T], owner: Any, method: str, *arguments: Any) -> T:
    """What `react` returns. It is called in the task in which `owner.method(*arguments)` resolves.

    An await goes on only in a later task. `react` is called even if this is cancelled.
    """
    outcome: Future[T] = Future()

    def on_resolved(_: object) -> None:
        try:
            outcome.set_result(react())
        except Exception as error:
            outcome.set_exception(error)

    promise = _boxed_call(owner, method, arguments)[0]
    promise.then(on_resolved)
    await promise  # not what `then` gives, as Pyodide's swallows a rejection
    return outcome.result(timeout=0)


async def settled(owner: Any, method: str, *arguments: Any) -> Any:
    """What `owner.method(*arguments)` resolves to. Whatever it rejects with is a JsException.

    A plain await never ends if Pyodide does not take that for an Error, as with WebKit's failed
    fetch, which has no stack, or a number. So the promise stays inside a JavaScript Array.
    """
    (outcome,) = await js.Promise.allSettled(_boxed_call(owner, method, arguments))
    if outcome.status == "fulfilled":
        return outcome.value
    reason = outcome.reason
    error = js.Error.new(js_text(str(getattr(reason, "message", reason))))
    error.name = getattr(reason, "name", "Error")
    raise error
