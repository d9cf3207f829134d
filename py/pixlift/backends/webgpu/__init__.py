"""The WebGPU backend: the way into a model and onto the screen, on onnxruntime's own device.

A GPU answers only later, so this serves no function that gives an ndarray.
"""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from pixlift.host.engine import GpuError
from pixlift.host.webgpu.device import Gpu


class Backend:
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.declined: Counter[str] = Counter()  # what was left to the CPU, by the op's name
        self.failure: str | None = None  # why it stood down


_backend: Backend | None = None


def running() -> Backend | None:
    is_running = _backend and not (_backend.failure or _backend.gpu.failure)
    return _backend if is_running else None


def _checks() -> list[Callable[[Backend], Awaitable[None]]]:
    """Each works on a tiny known picture, and raises GpuError if the CPU's result differs."""
    return []


async def attach(device: Any) -> Backend:
    """Start on a session's device, unless that has been done."""
    global _backend
    if _backend is None or _backend.gpu.js.device != device:
        backend = Backend(await Gpu.on(device))
        try:
            for check in _checks():
                await check(backend)
        except GpuError as error:
            backend.failure = str(error)
        _backend = backend
    return _backend
