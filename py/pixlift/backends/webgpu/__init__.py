"""The WebGPU backend: the way into a model and onto the screen, on onnxruntime's own device.

A GPU answers only later, so this serves no function that gives an ndarray.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pixlift.host.webgpu.device import Gpu


class Backend:
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.declined: Counter[str] = Counter()  # what was left to the CPU, by the op's name
        self.failure: str | None = None  # why it stood down


_backend: Backend | None = None
_absence = "no model has run on WebGPU in this thread"
_starting = asyncio.Lock()


def running() -> Backend | None:
    is_running = _backend and not (_backend.failure or _backend.gpu.failure)
    return _backend if is_running else None


async def attach(gpu: Gpu) -> None:
    """Start on a session's device, unless that has been done."""
    from pixlift.backends.webgpu import prepare  # which imports this module

    global _backend
    async with _starting:
        if _backend is None or _backend.gpu.js != gpu.js:
            backend = Backend(gpu)
            try:
                await prepare.check(backend)
            except Exception as error:  # the model can do without the backend
                backend.failure = str(error)
            _backend = backend


def note_absence(reason: str) -> None:
    """Why a model did not start on WebGPU."""
    global _absence
    _absence = reason


def diagnostics() -> dict[str, Any]:
    if _backend is None:
        return {"state": "unavailable", "reason": _absence, "declined": {}}
    reason = _backend.failure or _backend.gpu.failure
    return {
        "state": "unavailable" if reason else "ready",
        "reason": reason,
        "declined": dict(_backend.declined),
        "adapter": _backend.gpu.adapter(),
        "bytes": _backend.gpu.counts(),
    }
