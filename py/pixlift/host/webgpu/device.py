"""onnxruntime's device, as worker/gpu/device.js wraps it."""

import asyncio
import math
from typing import Any

import numpy as np

from pixlift.core import Array
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import Exports, create_once_callable, js, resolver
from pixlift.host.engine import GpuError, GpuTensor


class Gpu:
    """`js` is the script's Gpu. `module` is worker/gpu/index.js, and `scripts` its functions."""

    def __init__(self, scripts: Any, gpu: Any) -> None:
        self.module, self.scripts, self.js = scripts, Exports(scripts), gpu

    @property
    def failure(self) -> str | None:
        """Why it can no longer be used, if that is so."""
        return self.js.failure or None

    def adapter(self) -> dict[str, Any]:
        info = getattr(self.js.device, "adapterInfo", None)
        keys = ("vendor", "architecture", "device", "description", "isFallbackAdapter")
        return {key: getattr(info, key, None) for key in keys}

    def counts(self) -> dict[str, int]:
        """The bytes that were uploaded and downloaded, and those that are held now."""
        counts = self.js.counts
        return {name: int(getattr(counts, name)) for name in ("uploaded", "downloaded", "held")}

    def upload(self, array: Array) -> Any:
        """A buffer, for the caller to release. The array is contiguous, in whole words."""
        return heap.with_view(array, self.js.upload)

    def release(self, *resources: Any) -> None:
        self.js.release(*resources)

    async def read(self, tensor: GpuTensor) -> Array:
        size = math.prod(tensor.shape) * tensor.dtype.itemsize
        copy = js.Uint8Array.new(size)
        await self.wait(self.js, "read", tensor.buffer, size, copy.set.bind(copy))
        return np.reshape(heap.from_typed_array(copy, tensor.dtype.name), tensor.shape)

    async def wait(self, owner: Any, method: str, *arguments: Any) -> Any:
        """What an asynchronous function of the scripts gives, which is no string."""
        outcome: asyncio.Future[Any] = asyncio.Future()
        self.scripts.call(create_once_callable(resolver(outcome)), owner, method, *arguments)
        if isinstance(found := await outcome, str):
            raise GpuError(self.failure or found)
        return found
