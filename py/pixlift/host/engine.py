"""What a Session needs of a runtime. Each host has an `engine.py` that gives it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from pixlift.core import Array
from pixlift.formats.onnx.description import DTYPES, Description, Tensor, name_of
from pixlift.host.interface import Content


class ModelFiles(NamedTuple):
    name: str
    content: Content
    external: dict[str, Content]
    description: Description
    damage: str | None  # for the message, if the runtime refuses it
    too_new: str | None  # why a site's runtime would refuse it


class Settings(NamedTuple):
    runtime: Any
    threads: int | None
    worker: bool
    options: dict[str, Any]


class UnavailableError(Exception):
    """A provider cannot start, whatever the model."""


class RefusedError(Exception):
    """The runtime would not take this model, or these inputs."""


class Engine(Protocol):
    provider: str
    threads: int
    # As far as the runtime tells.
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]

    async def run(self, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        """The inputs are taken before the first await."""

    async def close(self) -> None:
        """Runs that have been asked for end first."""


StartEngine = Callable[[ModelFiles, str, Settings], Awaitable[Engine]]  # on one provider


def usual_threads(cores: int) -> int:
    """Beyond four, few models gain, and phones go on to their slow cores."""
    return min(cores, 4)


def as_tensor(dtype: str | None, shape: Sequence[Any] | None) -> Tensor:
    """From a runtime's words, in which a scalar and an unknown rank are alike."""
    known = next((kind for kind in DTYPES if name_of(kind) == dtype), None)
    # A length with no name may come as -1, as its bits, or as None.
    lengths = (
        n if isinstance(n, str) or 0 <= (-1 if n is None else n) < 1 << 31 else None
        for n in shape or ()
    )
    return Tensor(known, tuple(lengths) or None)
