"""page: a function, and what its page asks for."""

import inspect
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar, overload
from urllib.parse import quote

from pixlift.core import type_name
from pixlift.core.arguments.scalars import describe
from pixlift.host import host
from pixlift.ui.inputs import Input, in_words, input_of

F = TypeVar("F", bound=Callable[..., Any])
Examples = Iterable[str | os.PathLike[str]]

declared: list["Page"] = []


@overload
def page(function: F, /, *, title: str | None = None, examples: Examples = ()) -> F: ...
@overload
def page(*, title: str | None = None, examples: Examples = ()) -> Callable[[F], F]: ...
def page(function: Any = None, /, *, title: str | None = None, examples: Examples = ()) -> Any:
    """Give a function a page, as `@ui.page` or `@ui.page(title=...)`. It is returned as it is.

    Its parameters are the page's inputs, its docstring is the page's text, and its result is
    shown. It may be plain or async, and a generator. A parameter that a page cannot show is a
    TypeError or a ValueError here.

    Args:
        title: by default the function's name, in words.
        examples: files of the app, or URLs, to offer for its Frame, or else for its first
            parameter of files. The first is run at once, and a `list[ui.File]` gets them all.
    """
    if function is None:
        return partial(page, title=title, examples=examples)
    made = Page(function, title, examples)
    if host.runs_wasm:  # under pytest, each load of an app would keep its models here
        declared.append(made)
    return function


class Page:
    def __init__(self, function: Any, title: str | None = None, examples: Examples = ()) -> None:
        if not callable(function):
            raise TypeError(
                f"ui.page takes a function, and its argument is {type_name(function)}; "
                "name any option, as in title=..."
            )
        if not isinstance(title, str | None):
            raise TypeError(f"{describe('title', title)}; expected a string")
        self.function = function
        self.name = str(getattr(function, "__name__", type(function).__name__))
        self._title = in_words(self.name) if title is None else title
        self._parameters = list(inspect.signature(function).parameters.values())
        self.inputs: list[Input] = []
        for parameter in self._parameters:
            self.inputs.append(self._input_of(parameter))
        self._examples = _as_urls(examples)
        if self._examples and not any(i.kind in ("frame", "file", "files") for i in self.inputs):
            raise TypeError(f"{self.name} has examples, and no Frame or ui.File to take them")

    def _input_of(self, parameter: inspect.Parameter) -> Input:
        names = getattr(inspect.unwrap(self.function), "__globals__", {})
        try:
            found = input_of(parameter, names)
            for other in self.inputs:
                if found.kind == other.kind == "frame":
                    raise TypeError(
                        f"{other.name!r} is the page's one Frame already; annotate it as ui.File "
                        "for a second picture, or as another type"
                    )
                if found.kind == other.kind == "click":
                    raise TypeError(f"{other.name!r} is the page's one ui.Click already")
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"a page cannot show the parameter {parameter.name!r} of {self.name}: {error}"
            ) from None
        return found

    def described(self) -> dict[str, Any]:
        text = inspect.cleandoc(self.function.__doc__ or "")
        return {
            "name": self.name,
            "title": self._title,
            "paragraphs": [" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part],
            "inputs": [one.described() for one in self.inputs],
            "examples": self._examples,
        }

    def call(self, values: list[Any], frame: Any) -> Any:
        """`values` are the page's, one for each input."""
        arguments, keywords = [], {}
        for parameter, one, value in zip(self._parameters, self.inputs, values, strict=True):
            argument = frame if one.kind == "frame" else one.argument(value)
            if parameter.kind is parameter.KEYWORD_ONLY:
                keywords[one.name] = argument
            else:
                arguments.append(argument)
        return self.function(*arguments, **keywords)


def url_of(place: str | os.PathLike[str]) -> str:
    """A string with a scheme is a URL. Any other names a file, and may hold a # or a %."""
    if not isinstance(place, str):
        return host.absolute(place)
    return place if re.match(r"(https?|data|blob):", place) else quote(place)


def _as_urls(examples: Any) -> list[str]:
    is_list = isinstance(examples, Iterable) and not isinstance(examples, str)
    places: list[Any] = list(examples) if is_list else [None]
    if not all(isinstance(place, str | os.PathLike) for place in places):
        raise TypeError(f'{describe("examples", examples)}; expected a list, as ["sample.jpg"]')
    return [url_of(place) for place in places]
