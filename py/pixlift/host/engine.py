"""What a Session needs of a runtime. Each host has an `engine.py` that gives it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pixlift.core import Array
from pixlift.formats.onnx.description import Description, Tensor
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
    names_webgpu: bool  # if it does not, WebGPU starts only on a browser's hardware adapter

    def threads_on(self, cores: int) -> int:
        """Beyond four, few models gain, and phones go on to their slow cores."""
        return self.threads or min(cores, 4)


class UnavailableError(Exception):
    """A provider cannot start, whatever the model."""


class RefusedError(Exception):
    """The runtime would not take this model, or these inputs."""


class GpuError(Exception):
    """The GPU failed, or was lost. The CPU then does that work."""


class GpuTensor(NamedTuple):
    """Contiguous values from the start of a GPUBuffer, which may be longer."""

    buffer: Any
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


# By an output's name. If that output lies on the GPU, the function's value takes its array's place,
# unless it is NotImplemented. They are awaited in the outputs' order, and do not keep the tensor.
Reductions = Mapping[str, Callable[[GpuTensor], Awaitable[Any]]]


class Engine(Protocol):
    provider: str
    threads: int
    # As far as the runtime tells.
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]

    async def run(self, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        """The inputs are taken before the first await."""

    def shared(self) -> "Engine | None":
        """One that runs this very model on another thread, if the host can do that."""

    async def close(self) -> None:
        """Runs that have been asked for end first."""


StartEngine = Callable[[ModelFiles, str, Settings], Awaitable[Engine]]  # on one provider
