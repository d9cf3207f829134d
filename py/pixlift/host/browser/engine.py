"""A model in onnxruntime-web, in this thread or in a worker that worker/models.js stands in for."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pixlift.core import Array, check_limit, foreign_class, type_name, warn
from pixlift.formats.onnx.description import DTYPES, STRINGS, Tensor, as_tensor, name_of
from pixlift.host.browser import heap, site
from pixlift.host.browser.runtime import JsException, has, js, js_text, settled, to_js
from pixlift.host.engine import (
    GpuError,
    ModelFiles,
    RefusedError,
    Settings,
    StartEngine,
    UnavailableError,
)

# A runtime does one thing at a time, across all of its sessions: its WebGPU build corrupts itself
# otherwise. The key is the runtime's js_id, which stays its own while the runtime is held here.
_locks: dict[int, tuple[Any, asyncio.Lock]] = {}
# Work that its caller has given up. The event loop keeps no task alive.
_abandoned: set[asyncio.Task[Any]] = set()
# A worker holds the runtime, and its model as a file, as weights, and as weights laid out to run.
_RUNTIME_BYTES, _COPIES_IN_A_RUNTIME = 64 << 20, 3
# A system's own software driver need not count as a fallback adapter.
_SOFTWARE = re.compile("swiftshader|llvmpipe|lavapipe|software|basic render|\\bwarp\\b", re.I)
_NOT_THE_MODELS_FAULT = ("WorkerError", "NotSupportedError")  # from models.js and gpu/model.js
_USUAL_GIB = 4  # only Chromium tells how much memory a device has


def model_runtime(settings: Settings) -> StartEngine:
    runtime = settings.runtime
    if runtime is not None:
        if settings.worker:
            raise ValueError("runtime cannot go with worker=True, which loads the site's own")
        if not (foreign_class(runtime) and js.Object.hasOwn(runtime, "InferenceSession")):
            raise TypeError(f"runtime is {type_name(runtime)}; expected the onnxruntime-web module")
    elif settings.worker and not site.url_of("onnx"):
        raise RuntimeError("worker=True needs a site that pixlift built, and without --no-onnx")
    elif not site.url_of("onnx"):
        raise RuntimeError(
            "onnxruntime-web is not loaded: build the site with pixlift, and without --no-onnx, "
            "or import it in JavaScript and pass it as runtime="
        )
    return _start


async def _start(files: ModelFiles, provider: str, settings: Settings) -> "WebEngine":
    if provider == "webgpu":  # asked first, to spare the download
        await _adapter(settings.runtime, settings.names_webgpu)
    runtime = settings.runtime or await _runtime_for(provider, settings.worker)
    lock = asyncio.Lock()
    if not settings.worker:
        _, lock = _locks.setdefault(runtime.js_id, (runtime, lock))
    flags = runtime.env.wasm
    if not getattr(flags, "numThreads", None):  # its first session fixes them
        wanted = settings.threads_on(js.navigator.hardwareConcurrency)
        flags.numThreads = 1 if _why_no_threads() else wanted
    options = via_json(settings.options | {"executionProviders": [provider]})
    options.externalData = js.Array.new()
    for name, content in files.external.items():
        entry = via_json({"path": name.removeprefix("./")})
        entry.data = heap.js_bytes(content)
        options.externalData.push(entry)

    def create() -> Awaitable[Any]:
        return settled(runtime.InferenceSession, "create", heap.js_bytes(files.content), options)

    # A model shares its device with us unless it is in a worker, be that ours or onnxruntime's.
    is_here = site.services() and not (settings.worker or getattr(flags, "proxy", False))
    try:
        if provider == "webgpu" and is_here:
            from pixlift.host.webgpu.engine import GpuEngine

            return await GpuEngine.create(runtime, lock, files, options)
        session = await with_lock(lock, create, undo=lambda unwanted: settled(unwanted, "release"))
    except OSError as error:
        raise UnavailableError(str(error)) from None
    except JsException as error:
        if "no available backend" in error.message or error.name in _NOT_THE_MODELS_FAULT:
            raise UnavailableError(error.message) from None
        raise RefusedError(explained(error.message)) from None
    engine = WebEngine(runtime, session, lock, provider)
    if provider != "webgpu" and settings.threads not in (None, engine.threads):
        why = _why_no_threads() or "it shares the first session's; pass that one threads instead"
        warn(f"threads is {settings.threads}, but the model has {engine.threads}, as {why}")
    return engine


def _why_no_threads() -> str | None:
    if not getattr(js, "crossOriginIsolated", False):
        return "the page is not cross-origin isolated; serve or build it with --isolate"
    return None if has("SharedArrayBuffer") else "this browser has no SharedArrayBuffer"


async def _runtime_for(provider: str, in_worker: bool) -> Any:
    url = str(site.url_of("webgpu" if provider == "webgpu" else "onnx"))
    try:
        if not in_worker:
            return await site.import_module(url)
        stand_in = await site.import_module(f"{site.url_of('worker')}models.js")
        return stand_in.runtimeInWorker(js_text(url))
    except OSError as error:
        raise UnavailableError(str(error)) from None


async def _adapter(runtime: Any, may_be_software: bool) -> Any:
    """The one that onnxruntime will get, or else an UnavailableError."""
    if not (runtime or site.url_of("webgpu")):
        raise UnavailableError("the site was built with --no-webgpu")
    adapter, wish = None, via_json({"powerPreference": "high-performance"})
    with suppress(JsException):
        gpu = getattr(js.navigator, "gpu", None)
        adapter = gpu and await settled(gpu, "requestAdapter", wish)
    if not adapter:
        raise UnavailableError("this browser has no WebGPU adapter")
    info = getattr(adapter, "info", None)
    is_fallback = any(getattr(one, "isFallbackAdapter", False) for one in (info, adapter))
    words = (getattr(info, key, "") for key in ("vendor", "architecture", "description"))
    if (is_fallback or _SOFTWARE.search(" ".join(words))) and not may_be_software:
        raise UnavailableError("this browser's WebGPU adapter is software, and slower than wasm")
    return adapter


def pool_size(settings: Settings, model_bytes: int) -> int:
    """Each worker has a copy of its own, and together they may take half of the memory."""
    if settings.runtime is not None:  # which a worker cannot be handed
        return 1
    memory = (getattr(js.navigator, "deviceMemory", None) or _USUAL_GIB) * 2**30
    room = memory / 2 // (_RUNTIME_BYTES + _COPIES_IN_A_RUNTIME * model_bytes)
    return int(min(settings.threads or js.navigator.hardwareConcurrency, room))


async def fastest_precision(providers: Sequence[str], runtime: Any) -> str:
    for provider in providers or ("webgpu", "wasm"):
        if provider != "webgpu":
            return "int8" if provider in ("wasm", "cpu") else "fp32"
        with suppress(UnavailableError):
            adapter = await _adapter(runtime, bool(providers))
            return "fp16" if adapter.features.has("shader-f16") else "fp32"
    return "fp32"


async def with_lock(
    lock: asyncio.Lock,
    work: Callable[[], Awaitable[Any]],
    undo: Callable[[Any], Awaitable[Any]] | None = None,
) -> Any:
    """The runtime cannot be interrupted, so cancelled work keeps the lock until it has ended."""

    async def finish(task: Awaitable[Any]) -> None:
        try:
            with suppress(JsException):
                result = await task
                if undo:
                    await undo(result)
        finally:
            lock.release()

    await lock.acquire()
    task = asyncio.ensure_future(work())
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        _abandoned.add(rest := asyncio.ensure_future(finish(task)))
        rest.add_done_callback(_abandoned.discard)
        raise
    lock.release()
    return task.result()


class WebEngine:
    def __init__(self, runtime: Any, session: Any, lock: asyncio.Lock, provider: str) -> None:
        self._runtime, self._session, self._lock = runtime, session, lock
        self.provider, self.threads = provider, int(runtime.env.wasm.numThreads)
        self.inputs, self.outputs = (_tensors(session, kind) for kind in ("input", "output"))

    async def run(self, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        feeds, names = js.Object.new(), via_json(outputs)
        for name, array in inputs.items():
            js.Reflect.set(feeds, js_text(name), self._tensor(array))
        try:
            found = await with_lock(self._lock, lambda: settled(self._session, "run", feeds, names))
        except JsException as error:
            if error.name == "WorkerError":
                kind = GpuError if self.provider == "webgpu" else RuntimeError
                raise kind(error.message) from None
            raise RefusedError(explained(error.message)) from None
        return [to_array(name, js.Reflect.get(found, js_text(name))) for name in outputs]

    def shared(self) -> None:
        """A worker cannot share a model."""

    async def close(self) -> None:
        await with_lock(self._lock, lambda: settled(self._session, "release"))

    def _tensor(self, array: Array) -> Any:
        kind = name_of(array.dtype)
        data = via_json(array.ravel().tolist()) if kind == "string" else heap.to_typed_array(array)
        return self._runtime.Tensor.new(kind, data, to_js(array.shape))


def via_json(value: Any) -> Any:
    """Unlike `to_js`, this is right for long strings wherever they lie."""
    return js.JSON.parse(js_text(json.dumps(value)))


def explained(message: str) -> str:
    """The runtime may fail with a bare number."""
    is_code = message.isdecimal()
    return f"it gave only the code {message}, and may lack memory" if is_code else message


def _tensors(session: Any, kind: str) -> dict[str, Tensor]:
    """The session's inputs or outputs. The webgl provider gives only their names."""
    tensors = dict.fromkeys(getattr(session, f"{kind}Names"), as_tensor(None, None))
    for entry in getattr(session, f"{kind}Metadata", None) or ():
        tensors[entry.name] = as_tensor(getattr(entry, "type", None), getattr(entry, "shape", None))
    return tensors


def to_array(name: str, tensor: Any) -> Array:
    if tensor.type not in map(name_of, DTYPES):
        raise TypeError(f"the model's output {name!r} is of type {tensor.type}, which NumPy lacks")
    shape = tuple(tensor.dims)
    if tensor.type == "string":
        return np.array(json.loads(js.JSON.stringify(tensor.data)), STRINGS).reshape(shape)
    check_limit(f"output {name!r}", shape, np.dtype(tensor.type).itemsize)
    return heap.from_typed_array(heap.bytes_of_member(tensor, "data"), tensor.type).reshape(shape)
