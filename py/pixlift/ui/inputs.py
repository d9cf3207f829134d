"""What a function's parameters ask of the visitor. worker/ui/controls.js shows each kind."""

import enum
import inspect
import math
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    Protocol,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pixlift.core import Frame, brief
from pixlift.core.arguments.scalars import as_flag, as_integer, as_number

_EXPECTED = (
    "annotate it as pixlift.Frame, ui.File, list[ui.File], ui.Click, float, int, bool, str, "
    "a Literal or an Enum"
)


@dataclass(frozen=True)
class Slider:
    """Makes a number a slider, as in `threshold: Annotated[float, ui.Slider(0, 1)] = 0.5`.

    Args:
        low, high: its ends.
        step: by default 1 for an int. For a float, it is a power of ten that gives at least
            100 steps.
    """

    low: float
    high: float
    step: float | None = None

    def __post_init__(self) -> None:
        if not 0 < as_number("high", self.high) - as_number("low", self.low) < math.inf:
            raise ValueError(f"{self} has no length; expected finite ends, with low below high")
        if self.step is not None and not 0 < as_number("step", self.step) <= self.high - self.low:
            raise ValueError(f"step is {self.step}; expected more than 0, and high - low at most")


class File(Protocol):
    """A file that the visitor chose, for `read_image`, `read_video` or a pipeline.

    It is the browser's own File. On the desktop, pass a `Path`.
    """

    @property
    def name(self) -> str:
        """Its name, without any folder."""


class Click(NamedTuple):
    """The last place clicked on the picture, as whole `(x, y)` in that picture's pixels.

    The parameter is None until the first click, and again when the picture is changed.
    """

    x: int
    y: int


_KINDS: list[tuple[Any, str]] = [
    *[(Frame, "frame"), (File, "file"), (list[File], "files"), (Click, "click")],
    *[(float, "float"), (int, "int"), (bool, "bool"), (str, "str")],
]


@dataclass(frozen=True)
class Input:
    """One parameter. The page holds its value, which for a choice is a place among `choices`."""

    name: str
    kind: str
    is_optional: bool
    default: Any = None
    slider: dict[str, float] | None = None
    choices: Sequence[Any] = ()

    def described(self) -> dict[str, Any]:
        return {
            "label": in_words(self.name),
            "kind": self.kind,
            "isOptional": self.is_optional,
            "value": self.default,
            "slider": self.slider,
            "choices": [_label_of(choice) for choice in self.choices],
        }

    def argument(self, value: Any) -> Any:
        if value is None:
            return None
        if self.kind == "choice":
            return self.choices[value]
        if self.kind == "click":
            return Click(*value)
        return {"float": float, "int": int}.get(self.kind, lambda same: same)(value)


def in_words(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def _label_of(choice: Any) -> str:
    if not isinstance(choice, enum.Enum):
        return str(choice)
    name = str(choice.name)
    return in_words(name.lower() if name.isupper() else name)


def _annotation_of(parameter: inspect.Parameter, names: dict[str, Any]) -> Any:
    if parameter.annotation is parameter.empty:
        return Frame if parameter.default is parameter.empty else type(parameter.default)
    # One at a time, as the return annotation may name what only a type checker imports.
    holder = types.SimpleNamespace(__annotations__={"only": parameter.annotation})
    try:
        return get_type_hints(holder, names, include_extras=True)["only"]
    except (NameError, AttributeError, SyntaxError) as error:
        raise TypeError(f"its annotation cannot be evaluated: {error}") from None


def _unwrapped(annotation: Any) -> tuple[Any, bool, list[Any]]:
    """The type itself, whether it may be None, and what Annotated adds to it."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if type(annotation).__name__ == "TypeAliasType":
        return _unwrapped(annotation.__value__)
    if origin is Annotated:
        inner, is_optional, extras = _unwrapped(parts[0])
        return inner, is_optional, [*extras, *parts[1:]]
    if origin in (Union, types.UnionType) and len(parts) == 2 and types.NoneType in parts:
        inner, _, extras = _unwrapped(next(part for part in parts if part is not types.NoneType))
        return inner, True, extras
    return (list[parts[0]] if origin is list and parts else annotation), False, []  # type: ignore[valid-type]


def _choices_of(annotation: Any, is_optional: bool) -> list[Any]:
    choices: list[Any] = []
    if get_origin(annotation) is Literal:
        choices = list(get_args(annotation))
    elif isinstance(annotation, enum.EnumType):
        choices = list(annotation)
    elif annotation is bool and is_optional:
        choices = [True, False]
    return [None, *choices] if choices and is_optional and None not in choices else choices


def _slider_for(kind: str, slider: Any, default: Any) -> dict[str, float]:
    if slider is Slider or kind not in ("float", "int"):
        raise TypeError(
            "a slider is written as Annotated[float, ui.Slider(low, high)], or with int"
        )
    low, high = float(slider.low), float(slider.high)
    usual = 1 if kind == "int" else 10.0 ** math.floor(math.log10(high - low) - 2)
    step = float(slider.step or usual)
    if kind == "int" and (low % 1 or step % 1):
        raise ValueError(f"it is an int, and {slider} has fractions; annotate it as float")
    if default is not None and not low <= default <= high:
        raise ValueError(f"its default is {default}, which is outside {slider}")
    return {"min": low, "max": high, "step": step}


def _checked_default(kind: str, default: Any) -> Any:
    if kind == "float":
        return as_number("its default", default)
    if kind == "int":
        return as_integer("its default", default, -(2**53) + 1, 2**53 - 1)
    if kind == "bool":
        return as_flag("its default", default)
    if kind == "str" and isinstance(default, str):
        return default
    expected = {"str": "a str", "click": "None"}.get(kind, "None, and any files in examples=[...]")
    raise TypeError(f"its default is {brief(default)}; expected {expected}")


def input_of(parameter: inspect.Parameter, names: dict[str, Any]) -> Input:
    """`names` are the function's globals. An error's message follows the parameter's name."""
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        raise TypeError("it takes any number of arguments; give each a name of its own")
    annotation, is_optional, extras = _unwrapped(_annotation_of(parameter, names))
    has_default = parameter.default is not parameter.empty
    default = parameter.default if has_default else None
    is_optional |= has_default and default is None
    choices = _choices_of(annotation, is_optional)
    kind = "choice" if choices else next((k for known, k in _KINDS if annotation == known), None)
    if kind is None:
        raise TypeError(f"its type is {inspect.formatannotation(annotation)}; {_EXPECTED}")
    if choices and has_default and default not in choices:
        raise ValueError(f"its default is {brief(default)}; expected one of {brief(choices)}")
    if choices:
        default = choices.index(default) if has_default else 0
    elif default is not None:
        default = _checked_default(kind, default)
    slider = None
    for extra in extras:
        if extra is Slider or isinstance(extra, Slider):
            slider = _slider_for(kind, extra, default)
    if default is None and not is_optional:
        start = slider["min"] if slider else 0
        default = {"float": start, "int": start, "bool": False, "str": ""}.get(kind)
    return Input(parameter.name, kind, is_optional, default, slider, choices)
