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
from pixlift.host.browser.engine import WebEngine, message_of, to_array, via_json, with_lock
from pixlift.host.browser.runtime import JsException, js, js_text, settled
from pixlift.host.engine import GpuError, GpuTensor, ModelFiles, Reductions, RefusedError
from pixlift.host.webgpu.device import Gpu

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
        reductions = reductions or {}
        async with self._room:
            call = await with_lock(
                self._lock,
                lambda: self._submit(inputs, {"names": outputs, "kept": [*reductions]}),
                undo=lambda unwanted: settled(unwanted, "free"),
            )
            try:
                return await self._results(call, outputs, reductions)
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

    async def _submit(self, inputs: Mapping[str, Array | GpuTensor], wanted: object) -> Any:
        if self._is_spoiled:
            raise SpoiledError
        feeds = js.Object.new()
        for name, value in inputs.items():
            if isinstance(value, GpuTensor):
                tensor = self._model.input(
                    value.buffer, json.dumps((value.dtype.name, value.shape))
                )
            else:
                tensor = self._tensor(value)
            js.Reflect.set(feeds, js_text(name), tensor)
        try:
            return await settled(self._model, "run", feeds, via_json(wanted))
        except JsException as error:
            if failure := self.gpu.failure:
                raise GpuError(failure) from None
            self._is_spoiled = True
            raise RefusedError(message_of(error)) from None

    async def _results(
        self, call: Any, outputs: Sequence[str], reductions: Reductions
    ) -> list[Any]:
        found, copied = {}, []
        try:
            for name, kind, shape, offset in json.loads(call.layout):
                dtype = np.dtype(kind)
                check_limit(f"output {name!r}", shape, dtype.itemsize)
                if offset is not None:
                    found[name] = np.empty(shape, dtype)
                    copied.append((found[name], offset))
                    continue
                buffer = js.Reflect.get(call.tensors, js_text(name)).gpuBuffer
                tensor = GpuTensor(buffer, dtype, tuple(shape))
                value = await reductions[name](tensor)
                found[name] = await self.gpu.read(tensor) if value is NotImplemented else value
        except Exception:
            await self.gpu.wait(call, "read")  # if the run failed, that is the cause
            raise
        copy = await self.gpu.wait(call, "read")
        for array, offset in copied:
            heap.copy_from_js(array, copy, offset)
        for name in outputs:
            if name not in found:
                found[name] = to_array(name, js.Reflect.get(call.tensors, js_text(name)))
        return [found[name] for name in outputs]
