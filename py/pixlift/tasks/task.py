"""What every task has: how a picture goes into a model, and how its outputs become an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core import Array, Floats
from pixlift.core.arguments.scalars import as_integer, as_number_within
from pixlift.geometry.plans import Size
from pixlift.host.engine import Reductions
from pixlift.onnx import Session
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor

# Each of the model's outputs that the task asked for, as float32, and without the batch's axis.
# What a reduction gave stands in its place, and is left as it is unless it is an array.
Outputs = Mapping[str, Floats]
Feeds = dict[str, Array | Prepared]

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "top_k": lambda name, value: None if value is None else as_integer(name, value, 1),
    "threshold": partial(as_number_within, least=0, most=1),
    "iou_threshold": partial(as_number_within, least=0, most=1),
    "max_boxes": partial(as_integer, least=1),
}


class UnknownModelError(ValueError):
    """We do not know how to read this model. The message follows its name and a colon."""


class Task(ABC):
    """It holds no session, so it can be made, and can refuse a model, before any download."""

    name: ClassVar[str]
    prepare: Preprocessor
    labels: list[str] | None = None
    outputs: tuple[str, ...] = ()  # those that `decode` needs
    options: Mapping[str, Any] = {}  # those that a call may pass, with their defaults

    @abstractmethod
    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Any:
        """The answer for a picture of this size. It is given every one of the options."""

    def reductions(self, size: Size, options: Mapping[str, Any]) -> Reductions:
        """For one call on WebGPU, how to read each large output. See `Session._run`."""
        return {}

    def bind(self, session: Session) -> None:
        """Refuses a graph that lacks what the task needs. A task may choose its outputs here."""
        if len(session.inputs.keys() - {"pixel_mask"}) != 1:
            raise UnknownModelError(
                f"it has the inputs {list(session.inputs)}; expected one, for a picture"
            )
        if not set(self.outputs) <= session.outputs.keys():
            raise UnknownModelError(
                f"it has the outputs {list(session.outputs)}, and {self.name} needs "
                f"{list(self.outputs)}"
            )

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the options of a call."""
        for name in given.keys() - self.options.keys():
            known = f"expected {', '.join(self.options)}" if self.options else "it has none"
            raise TypeError(f"{name} is not an option of this model's {self.name}; {known}")
        return {**self.options} | {name: _CHECKS[name](name, given[name]) for name in given}

    def feeds(self, prepared: Prepared, session: Session) -> Feeds:
        """The model's inputs, in its own dtypes. A batch of fixed size is filled with copies."""
        feeds: Feeds = {}
        for name, (dtype, shape) in session.inputs.items():
            count = shape[0] if shape and isinstance(shape[0], int) else 1
            if name == "pixel_mask":
                array = _pixel_mask(prepared, shape, np.int64 if dtype is None else dtype)
            elif dtype is not None and dtype.kind == "f" and dtype != prepared._dtype:
                array = prepared.batch.astype(dtype)
            elif count == 1:
                feeds[name] = prepared  # so that a GPU may make its batch
                continue
            else:
                array = prepared.batch
            feeds[name] = array if count == 1 else array.repeat(count, axis=0)
        return feeds


def _pixel_mask(
    prepared: Prepared, shape: tuple[int | str | None, ...] | None, dtype: DTypeLike
) -> Array:
    """Some graphs want it at a fixed size, whatever the picture's, and only that is made."""
    sides = (*(shape or ())[1:3], None, None)
    inside = []
    for side, length, span in zip(
        sides, prepared._canvas, prepared._items[0].window(), strict=False
    ):
        places = np.arange(side) * length // side if isinstance(side, int) else np.arange(length)
        inside.append((span.start <= places) & (places < span.stop))
    return np.asarray(np.outer(*inside)[None], dtype)


def require_shape(name: str, output: Array, *expected: int | str) -> None:
    """A string stands for any length. The batch's axis is left out."""
    pairs = zip(output.shape, expected, strict=False)
    if output.ndim != len(expected) or any(n != m for n, m in pairs if isinstance(m, int)):
        raise UnknownModelError(
            f"its output {name!r} has shape {(1, *output.shape)}; "
            f"expected (1, {', '.join(map(str, expected))})"
        )
