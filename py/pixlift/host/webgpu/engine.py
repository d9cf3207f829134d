"""A model on WebGPU in this thread, as worker/gpu/model.js runs it."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np

from pixlift.core import Array, check_limit
from pixlift.formats.onnx.description import name_of
from pixlift.host.browser import heap, site
from pixlift.host.browser.engine import WebEngine, explained, to_array, via_json, with_lock
from pixlift.host.browser.runtime import (
    JsException,
    create_once_callable,
    js_text,
    resolver,
    settled,
)
from pixlift.host.engine import GpuError, GpuTensor, ModelFiles, Reductions, RefusedError
from pixlift.host.webgpu.device import Gpu

Report = asyncio.Future[Any]  # a string tells of a failure

# Enough for the GPU to have the next run while one is read. Each holds its outputs there.
_MOST_RUNS = 3


class SpoiledError(Exception):
    """After a run that failed, onnxruntime takes that run's inputs for those of every later one."""


class GpuEngine(WebEngine):
    def __init__(self, scripts: Any, model: Any, lock: asyncio.Lock) -> None:
        super().__init__(model.ort, model.session, lock, "webgpu")
        self.gpu, self._model = Gpu(scripts, model.gpu), model
        self._room, self._is_spoiled = asyncio.Semaphore(_MOST_RUNS), False

    @classmethod
    async def create(
        cls, runtime: Any, lock: asyncio.Lock, files: ModelFiles, options: Any
    ) -> Self:
        scripts = await site.import_module(f"{site.url_of('worker')}gpu/index.js")
        tensors = files.description.tensors.items()
        types = [(name, name_of(dtype)) for name, (dtype, _) in tensors if dtype is not None]
        arguments = runtime, heap.js_bytes(files.content), options, via_json(types)
        model = await with_lock(
            lock,
            lambda: settled(scripts.Model, "create", *arguments),
            undo=lambda unwanted: settled(unwanted, "release"),
        )
        return cls(scripts, model, lock)

    async def run(
        self,
        inputs: Mapping[str, Array | GpuTensor],
        outputs: Sequence[str],
        reductions: Reductions | None = None,
    ) -> list[Any]:
        """The caller keeps the inputs as they are until it ends.

        It holds the runtime only until its commands are submitted, so the next run overlaps it.
        """
        reductions, described, values = reductions or {}, [], []
        for name, value in inputs.items():
            if isinstance(value, GpuTensor):
                described.append([name, value.dtype.type.__name__, value.shape])
                values.append(value.buffer)
            else:
                described.append([name])
                values.append(self._tensor(value))
        request = json.dumps({"inputs": described, "outputs": outputs, "kept": [*reductions]})
        async with self._room:
            call, submitted, read = await self._begin(request, values)
            try:
                await (submitted if reductions else read)  # each turn of the event loop is dear
                if isinstance(layout := submitted.result(), str):
                    lost = self.gpu.failure
                    raise GpuError(lost) if lost else RefusedError(explained(layout))
                found = await self._results(call, layout, reductions, read)
                return [
                    found[name] if name in found else to_array(name, call.tensor(js_text(name)))
                    for name in outputs
                ]
            finally:
                call.free()

    async def close(self) -> None:
        for _ in range(_MOST_RUNS):
            await self._room.acquire()
        try:
            with suppress(JsException):  # the runtime may have failed with its device
                await with_lock(self._lock, lambda: settled(self._model, "release"))
        finally:
            for _ in range(_MOST_RUNS):
                self._room.release()

    async def _begin(self, request: str, values: list[Any]) -> tuple[Any, Report, Report]:
        """The script's call, and its two reports. Even if it is cancelled, it ends its turn."""
        submitted: Report = asyncio.Future()
        read: Report = asyncio.Future()

        def end_turn(outcome: str) -> None:
            layout = json.loads(outcome)
            resolver(submitted)(layout)
            self._is_spoiled = isinstance(layout, str)
            if self._is_spoiled:  # this call must hear of it before the next one does
                resolver(read)(layout)
            self._lock.release()

        await self._lock.acquire()
        try:
            if self._is_spoiled:
                raise GpuError(self.gpu.failure) if self.gpu.failure else SpoiledError
            reports = map(create_once_callable, (end_turn, resolver(read)))
            return self._model.run(js_text(request), *reports, *values), submitted, read
        except BaseException:
            self._lock.release()
            raise

    async def _results(
        self, call: Any, layout: list[Any], reductions: Reductions, read: Report
    ) -> dict[str, Any]:
        """Those of the outputs that lie on the GPU."""
        found, copied = {}, []
        try:
            for name, kind, shape, offset in layout:
                dtype = np.dtype(kind)
                check_limit(f"output {name!r}", shape, dtype.itemsize)
                if offset is not None:
                    found[name] = np.empty(shape, dtype)
                    copied.append((found[name], offset))
                    continue
                tensor = GpuTensor(call.tensor(js_text(name)).gpuBuffer, dtype, tuple(shape))
                value = await reductions[name](tensor)
                found[name] = await self.gpu.read(tensor) if value is NotImplemented else value
        except Exception as error:
            await _copy_from(read)  # if the run failed, that is the cause
            if isinstance(error, JsException):
                raise GpuError(error.message) from None
            raise
        copy = await _copy_from(read)
        for array, offset in copied:
            heap.copy_from_js(array, copy, offset)
        return found


async def _copy_from(read: Report) -> Any:
    if isinstance(copy := await read, str):
        raise GpuError(copy)
    return copy
