"""What a file from ultralytics says of itself. Its metadata is parsed, and never evaluated."""

import ast
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pixlift.core import brief
from pixlift.geometry.plans import Size
from pixlift.onnx import Session
from pixlift.tasks.task import UnknownModelError

# ultralytics predicts at this size with any dynamic export, whatever imgsz it was exported with.
_DYNAMIC_SIZE = 640, 640


class Export(NamedTuple):
    metadata: Mapping[str, str]
    labels: list[str]
    size: Size
    is_dynamic: bool
    channel_order: str


def export_of(session: Session) -> Export:
    dtype, shape = next(iter(session.inputs.values()), (None, None))
    if not (dtype is not None and dtype.kind == "f" and shape and len(shape) == 4):
        shape = (None,) * 4
    _, channels, height, width = shape
    if channels not in (1, 3):
        given = {name: (str(one.dtype), one.shape) for name, one in session.inputs.items()}
        raise UnknownModelError(
            f"it has the inputs {given}; expected floats of shape (batch, 1 or 3, height, width)"
        )
    names = literal(session.metadata, "names", _is_numbered, "a dict from 0, 1, 2... to names")
    size = (height, width) if isinstance(height, int) and isinstance(width, int) else None
    return Export(
        session.metadata,
        labels=[str(names[number]) for number in range(len(names))],
        size=size or _DYNAMIC_SIZE,
        is_dynamic=size is None,
        channel_order="RGB" if channels == 3 else "L",
    )


def literal(
    metadata: Mapping[str, str], key: str, is_valid: Callable[[Any], bool], expected: str
) -> Any:
    try:
        if is_valid(value := ast.literal_eval(metadata.get(key, ""))):
            return value
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        pass
    found = brief(metadata[key]) if key in metadata else "missing"
    raise UnknownModelError(f"its metadata's {key} is {found}; expected {expected}")


def is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_numbered(names: Any) -> bool:
    return isinstance(names, dict) and bool(names) and names.keys() == {*range(len(names))}
