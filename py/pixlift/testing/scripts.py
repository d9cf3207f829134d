"""An app's script as a module, whose functions run as they do in a worker."""

import ast
import functools
import importlib
import inspect
import os
import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Hashable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from pixlift.core import type_name
from pixlift.testing.folders import Folder, is_shared

_BROWSER_ONLY = ("js", "pyodide", "pyodide_js", "micropip")

_folder_at = functools.cache(Folder)


async def load(script: str | os.PathLike[str]) -> ModuleType:
    """Run an app's script afresh, with any await at its top level, and give it as a module.

    The app's other modules are imported afresh too, if one was edited since the last load.

    Imports and relative URLs start from the folder of the app that was last used, and two apps
    never get each other's modules. That folder is also the working directory while the script or
    one of its functions runs.

    Args:
        script: a path, such as `Path(__file__).with_name("app.py")`.
    """
    if not isinstance(script, str | os.PathLike):
        raise TypeError(f"script is {type_name(script)}; expected the path of a Python file")
    path = Path(script).absolute()
    if not path.is_file():
        raise FileNotFoundError(
            f"there is no script at {path}. For one beside the test, whichever folder pytest "
            'runs in, pass Path(__file__).with_name("app.py")'
        )
    path = path.parent.resolve() / path.name
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(path.read_bytes(), path, "exec", flags, dont_inherit=True)
    folder = _folder_at(path.parent)
    module = _new_module(path, folder)
    folder.forget_if_edited()
    importlib.invalidate_caches()
    with _running(folder):
        if not is_shared(path.stem):
            sys.modules[path.stem] = module
        try:
            if inspect.iscoroutine(started := eval(code, vars(module))):
                await started
        except BaseException:
            if sys.modules.get(path.stem) is module:
                del sys.modules[path.stem]
            raise
    return module


def _is_function(value: object) -> bool:
    """Whether it is one, or was made of one, as by `functools.cache` or `functools.partial`."""
    if inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, functools.partial):
        return True
    is_wrapper = "__wrapped__" in getattr(value, "__dict__", ()) and not inspect.isclass(value)
    return is_wrapper and callable(value) and isinstance(value, Hashable)


def _new_module(path: Path, folder: Folder) -> ModuleType:
    class Script(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            if name.startswith("__"):
                return value
            folder.activate()
            return running_here(value) if _is_function(value) else value

    running_here = functools.cache(functools.partial(_running_in, folder))
    module = Script(path.stem)
    module.__file__ = str(path)
    return module


@contextmanager
def _running(folder: Folder) -> Iterator[None]:
    try:
        with folder.running():
            yield
    except ModuleNotFoundError as error:
        if error.name not in _BROWSER_ONLY or str(error) != f"No module named {error.name!r}":
            raise
        raise ModuleNotFoundError(
            f"the app imports {error.name}, which only a browser has. Import it inside a function "
            'that the tests do not call, or under `if sys.platform == "emscripten":`',
            name=error.name,
        ).with_traceback(error.__traceback__) from None


def _running_in(folder: Folder, function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the same kind. A generator runs only while it is asked for an item."""

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with _running(folder):
            result = function(*arguments, **keywords)
        # A decorator's plain function may hand on what the function under it has yet to run.
        return _awaited(folder, result) if inspect.iscoroutine(result) else result

    async def awaited(*arguments: Any, **keywords: Any) -> Any:
        return await _awaited(folder, function(*arguments, **keywords))

    def items(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        generator, sent = function(*arguments, **keywords), None
        try:
            while True:
                with _running(folder):
                    try:
                        item = generator.send(sent)
                    except StopIteration as end:
                        return end.value
                sent = yield item
        finally:
            with _running(folder):
                generator.close()

    async def awaited_items(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        generator, sent = function(*arguments, **keywords), None
        try:
            while True:
                with _running(folder):
                    try:
                        item = await generator.asend(sent)
                    except StopAsyncIteration:
                        return
                sent = yield item
        finally:
            with _running(folder):
                await generator.aclose()

    wrapper: Callable[..., Any] = awaited if inspect.iscoroutinefunction(function) else plain
    if inspect.isasyncgenfunction(function):
        wrapper = awaited_items
    elif inspect.isgeneratorfunction(function):
        wrapper = items
    # `wraps` would not copy methods such as cache_clear.
    vars(wrapper).update({n: getattr(function, n, None) for n in dir(function) if n[0] != "_"})
    return functools.wraps(function)(wrapper)


async def _awaited(folder: Folder, coroutine: Coroutine[Any, Any, Any]) -> Any:
    with closing(coroutine), _running(folder):
        return await coroutine
