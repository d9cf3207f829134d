"""A model that a runtime has loaded."""

import asyncio
import copy
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self
from weakref import WeakSet

import numpy as np

from pixlift.core import Array, check_limit, type_name, warn
from pixlift.core.arguments.scalars import as_flag, as_integer, describe
from pixlift.formats.onnx.description import Tensor, name_of
from pixlift.host import host
from pixlift.host.engine import (
    Engine,
    ModelFiles,
    Reductions,
    RefusedError,
    Settings,
    StartEngine,
    UnavailableError,
)
from pixlift.onnx.model_files import fetch
from pixlift.preprocess.prepared import Prepared

_MOST_THREADS = 64
_OUR_OPTIONS = {
    "executionProviders": "pass providers",
    "externalData": "pass external_data",
    "intraOpNumThreads": "pass threads",
    "preferredOutputLocation": "outputs are ndarrays",
}

# So that a generated page can say where its models run.
open_sessions: WeakSet["Session"] = WeakSet()


class Session:
    """A loaded model. Make one with `await Session.load(...)`.

    Attributes:
        inputs, outputs: from each name to its (dtype, shape). A free dimension is its name, or
            None. Strings have the dtype object.
        metadata: the model's own, from string to string.
        provider: the one that runs it. On the desktop, "cpu" stands for "wasm".
        threads: how many it has.
    """

    def __init__(self, engine: Engine, files: ModelFiles, settings: Settings) -> None:
        description = files.description
        self._engine, self._settings, self._size = engine, settings, _size_of(files)
        self._closing: asyncio.Future[None] | None = None
        self.provider, self.threads = engine.provider, engine.threads
        self.metadata = description.metadata
        self.inputs, self.outputs = (
            {name: description.tensors.get(name, told) for name, told in tensors.items()}
            for tensors in (engine.inputs, engine.outputs)
        )
        open_sessions.add(self)

    @classmethod
    async def load(
        cls,
        model: Any,
        *,
        runtime: Any = None,
        providers: Sequence[str] = ("wasm",),
        threads: int | None = None,
        worker: bool = False,
        external_data: Mapping[str, Any] | None = None,
        on_progress: Callable[[int, int | None], object] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Self:
        """Load a model from a URL, "hf://owner/name/path", bytes, a Blob, or a desktop's path.

        Args:
            runtime: an onnxruntime-web module, in place of the site's. It cannot go with `worker`.
                On the desktop, pass onnxruntime to load a model that is too new for a site.
            providers: in order of preference. Falling back to a later one warns.
            threads: by default one for each core, up to four. A page has more than one only if it
                is cross-origin isolated. Sessions without `worker` share those of the first.
            worker: run it in a worker of its own, so that Python goes on meanwhile.
            external_data: from the name of each file of weights to a URL, bytes or a Blob. Any
                that is not here is fetched from beside the model.
            on_progress: called with the bytes so far, and their total or None.
            options: onnxruntime's session options, by their names in JavaScript.
        """
        providers = as_providers(providers)
        threads = None if threads is None else as_integer("threads", threads, 1, _MOST_THREADS)
        settings = Settings(runtime, threads, as_flag("worker", worker), _as_options(options))
        given = _as_dict("external_data", external_data)
        if on_progress is not None and not callable(on_progress):
            raise TypeError(f"on_progress is {type_name(on_progress)}; expected a function")
        start = host.model_runtime(settings)
        files = await fetch(model, given, on_progress)
        engine = await _first_to_start(start, files, providers, settings)
        return cls(engine, files, settings)

    async def run(
        self, inputs: Mapping[str, Array | Prepared], outputs: Sequence[str] | None = None
    ) -> dict[str, Array]:
        """Run the model on an array for each input, and return the outputs named, or else all.

        A Prepared may stand for its batch.
        """
        return await self._run(inputs, outputs, {})

    async def _run(
        self,
        inputs: Mapping[str, Array | Prepared],
        outputs: Sequence[str] | None,
        reductions: Reductions,
    ) -> dict[str, Any]:
        if self._closing:
            raise ValueError("this session has been closed")
        feeds, names = self._as_feeds(inputs), self._as_outputs(outputs)
        try:
            return dict(zip(names, await self._engine.run(feeds, names), strict=True))
        except RefusedError as error:
            raise ValueError(f"the model failed on inputs: {error}. {self._wants()}") from None

    async def close(self) -> None:
        """Free the model, once the runs that were asked for end. A second call does nothing."""
        open_sessions.discard(self)
        if self._closing is None:
            self._closing = asyncio.ensure_future(self._engine.close())
        await asyncio.shield(self._closing)

    def _wants(self) -> str:
        return "The model wants " + ", ".join(f"{n!r}: {_shown(t)}" for n, t in self.inputs.items())

    def _as_feeds(self, inputs: Any) -> dict[str, Array]:
        if not isinstance(inputs, Mapping):
            raise TypeError(f"inputs is {type_name(inputs)}; expected a dict. {self._wants()}")
        if inputs.keys() != self.inputs.keys():
            raise ValueError(f"inputs has the names {list(inputs)}. {self._wants()}")
        inputs = {n: one.batch if isinstance(one, Prepared) else one for n, one in inputs.items()}
        for name, array in inputs.items():
            what, (dtype, shape) = f"inputs[{name!r}]", self.inputs[name]
            if not isinstance(array, np.ndarray | np.generic):
                raise TypeError(f"{what} is {type_name(array)}, not an ndarray. {self._wants()}")
            if dtype is None or name_of(array.dtype) != name_of(dtype):
                raise TypeError(f"{what} has dtype {array.dtype}. {self._wants()}")
            if shape and not _fits(array.shape, shape):  # the runtime lets anything be a scalar
                raise ValueError(f"{what} has shape {array.shape}. {self._wants()}")
            check_limit(what, array.shape, array.itemsize)
            if array.dtype.kind in "OT" and not all(isinstance(item, str) for item in array.flat):
                raise TypeError(f"{what} holds what is no string. {self._wants()}")
        return {name: np.asarray(array) for name, array in inputs.items()}

    def _as_outputs(self, outputs: Any) -> list[str]:
        known = list(self.outputs)
        names = known if outputs is None else _as_names("outputs", outputs, repr(known[:1]))
        if not names or not set(names) <= set(known):
            raise ValueError(f"{describe('outputs', names)}; expected some of {known}")
        if odd := [name for name in names if self.outputs[name].dtype is None]:
            raise TypeError(
                f"the model's output {odd[0]!r} is nothing that an ndarray can hold; "
                "name the others in outputs"
            )
        return list(dict.fromkeys(names))


async def load_copies(
    session: Session, model: Any, external_data: Mapping[str, Any] | None, count: int
) -> list[Session]:
    """Sessions of this one's model, which all run at once. It fails only if none can start."""
    engines: list[Any] = [session._engine.shared() for _ in range(count)]
    if not all(engines):
        settings = session._settings._replace(worker=True, threads=1)
        start = host.model_runtime(settings)
        files = await fetch(model, external_data or {}, None)
        if (_size_of(files), files.description.metadata) != (session._size, session.metadata):
            raise OSError(f"{files.name} has changed since it was loaded")
        starts = (_first_to_start(start, files, [session.provider], settings) for _ in engines)
        engines = await asyncio.gather(*starts, return_exceptions=True)
    started = [engine for engine in engines if not isinstance(engine, BaseException)]
    if not started:
        raise engines[0]
    copies = [copy.copy(session) for _ in started]
    for one, engine in zip(copies, started, strict=True):
        one._engine, one._closing = engine, None
        one.threads = engine.threads
    open_sessions.update(copies)
    return copies


def _size_of(files: ModelFiles) -> int:
    return len(files.content) + sum(map(len, files.external.values()))


def as_providers(value: Any) -> list[str]:
    return _as_names("providers", value, "('wasm',)") or ["wasm"]


async def _first_to_start(
    start: StartEngine, files: ModelFiles, providers: list[str], settings: Settings
) -> Engine:
    failures, refusal = [], None
    for provider in providers:
        try:
            engine = await start(files, provider, settings)
        except (UnavailableError, RefusedError) as error:
            failures.append(f"{provider!r}: {error}")
            refusal = error if isinstance(error, RefusedError) else refusal
            continue
        if failures:
            warn(f"{files.name} runs on {engine.provider!r}, and not on {'; or '.join(failures)}")
        return engine
    if refusal is None:
        raise RuntimeError(f"none of the providers can start. {'; '.join(failures)}")
    too_new = files.too_new if settings.runtime is None else None
    cause = files.damage or too_new or refusal
    raise OSError(f"cannot load {files.name} as an ONNX model: {cause}") from refusal


def _as_names(name: str, value: Any, example: str) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(one, str) for one in value):
        raise TypeError(f"{describe(name, value)}; expected names, as {example}")
    return list(value)


def _as_dict(name: str, value: Any) -> dict[str, Any]:
    if value is not None and not (
        isinstance(value, Mapping) and all(isinstance(key, str) for key in value)
    ):
        raise TypeError(f"{describe(name, value)}; expected a dict whose keys are strings")
    return dict(value or {})


def _as_options(value: Any) -> dict[str, Any]:
    options = _as_dict("options", value)
    for name in options.keys() & _OUR_OPTIONS.keys():
        raise ValueError(f"options cannot have {name!r}: {_OUR_OPTIONS[name]}")
    for name in options:
        if "_" in name:
            raise ValueError(
                f"options has {name!r}; expected JavaScript's names, as 'logSeverityLevel'"
            )
    try:
        return dict(json.loads(json.dumps(options, allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise TypeError(f"options must hold plain numbers, strings and dicts: {error}") from None


def _fits(shape: tuple[int, ...], wanted: tuple[int | str | None, ...]) -> bool:
    pairs = zip(shape, wanted, strict=False)
    return len(shape) == len(wanted) and all(n == m for n, m in pairs if isinstance(m, int))


def _shown(tensor: Tensor) -> str:
    kind = "what is no array" if tensor.dtype is None else name_of(tensor.dtype)
    if tensor.shape is None:
        return kind
    return f"{kind} ({', '.join('?' if n is None else str(n) for n in tensor.shape)})"
