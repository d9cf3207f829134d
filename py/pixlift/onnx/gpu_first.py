"""A model on WebGPU, which goes on on wasm if it fails there."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from pixlift.backends import webgpu
from pixlift.core import Array, warn
from pixlift.host.engine import (
    Engine,
    GpuError,
    GpuTensor,
    Reductions,
    RefusedError,
    UnavailableError,
)
from pixlift.host.webgpu.engine import GpuEngine, SpoiledError
from pixlift.onnx.loader import Loader
from pixlift.onnx.session import as_arrays
from pixlift.preprocess.prepared import Prepared


class GpuFirst:
    """An Engine that also takes Prepareds and reductions."""

    def __init__(self, engine: Engine, loader: Loader, name: str) -> None:
        self._engine, self._loader, self._name = engine, loader, name
        self.provider, self.threads = engine.provider, engine.threads
        self.inputs, self.outputs = engine.inputs, engine.outputs
        self._spare: Engine | None = None  # on wasm, until it has shown that it does better
        self._mending, self._calls, self._idle = asyncio.Lock(), 0, asyncio.Event()

    @classmethod
    async def around(cls, engine: Engine, loader: Loader, name: str) -> Self:
        loader.let_go()
        try:
            await _attach(engine)
        except BaseException:
            await asyncio.shield(engine.close())
            raise
        return cls(engine, loader, name)

    async def run(
        self,
        inputs: Mapping[str, Array | Prepared],
        outputs: Sequence[str],
        reductions: Reductions | None = None,
    ) -> list[Any]:
        own = dict(inputs)
        self._calls += 1
        try:
            while (engine := self._engine).provider == "webgpu":
                try:
                    return await _run_on_gpu(engine, own, outputs, reductions)
                except (GpuError, RefusedError, SpoiledError) as error:
                    failure = error
                async with self._mending:
                    if engine is not self._engine:  # another call has seen to it
                        continue
                    if found := await self._mend(failure, own, outputs):
                        return found
            return await engine.run(as_arrays(own), outputs)
        finally:
            self._calls -= 1
            if not self._calls:
                self._idle.set()

    def shared(self) -> None:
        """Neither provider can share a model."""

    async def close(self) -> None:
        while self._calls:
            self._idle.clear()
            await self._idle.wait()
        await asyncio.gather(*(one.close() for one in (self._engine, self._spare) if one))

    async def _mend(
        self, failure: Exception, inputs: Mapping[str, Array | Prepared], outputs: Sequence[str]
    ) -> list[Array] | None:
        """The outputs from wasm, or None if the GPU is to be tried again.

        Only wasm can tell whether the GPU or the inputs were at fault.
        """
        # Some of onnxruntime's shaders compile only in fp32.
        has_other_file = isinstance(failure, RefusedError) and self._loader.take_next_for_gpu()
        try:
            if has_other_file or isinstance(failure, SpoiledError):
                with suppress(UnavailableError, RefusedError, OSError):
                    await self._change_to(await self._loader.start("webgpu"))
                    await _attach(self._engine)
                    return None
            spare = self._spare = self._spare or await self._start_on_wasm(failure)
        finally:
            self._loader.let_go()
        try:
            found = await spare.run(as_arrays(inputs), outputs)
        except RefusedError:
            self._spare = None
            await asyncio.shield(spare.close())
            raise
        self._spare = None
        try:
            await self._change_to(spare)
        finally:
            why = str(failure).strip() or "it could not be loaded there again"
            warn(f"{self._name} goes on on {self.provider!r}, as it failed on 'webgpu': {why}")
        return found

    async def _start_on_wasm(self, failure: Exception) -> Engine:
        try:
            return await self._loader.start("wasm")
        except (UnavailableError, RefusedError, OSError) as error:
            raise RuntimeError(
                f"{self._name} failed on 'webgpu' ({failure}), and cannot start on 'wasm': {error}"
            ) from None

    async def _change_to(self, engine: Engine) -> None:
        old, self._engine = self._engine, engine
        self.provider, self.threads = engine.provider, engine.threads
        await asyncio.shield(old.close())


async def _attach(engine: Engine) -> None:
    if isinstance(engine, GpuEngine):  # a worker's device cannot be shared
        await webgpu.attach(engine.gpu)


async def _run_on_gpu(
    engine: Engine,
    inputs: dict[str, Array | Prepared],
    outputs: Sequence[str],
    reductions: Reductions | None,
) -> list[Any]:
    """Before its first await, it puts copies in `inputs` of all that the caller may change."""
    backend = webgpu.running()
    if not (isinstance(engine, GpuEngine) and backend and backend.gpu.js == engine.gpu.js):
        inputs |= {name: array.copy() for name, array in as_arrays(inputs).items()}
        return await engine.run(as_arrays(inputs), outputs)
    made: dict[str, GpuTensor] = {}
    feeds: dict[str, Array | GpuTensor] = {}
    try:
        for name, value in inputs.items():
            if isinstance(value, Prepared) and (tensor := value._on_gpu()):
                feeds[name] = made[name] = tensor
            else:
                array = value.batch if isinstance(value, Prepared) else value
                feeds[name] = inputs[name] = array.copy()
        return await engine.run(feeds, outputs, reductions)
    finally:
        if made:
            backend.gpu.release(*(tensor.buffer for tensor in made.values()))
