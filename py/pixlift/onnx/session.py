"""A model that a runtime has loaded."""

import asyncio
import copy
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self
from weakref import WeakSet

import numpy as np

from pixlift.core import Array, check_limit, type_name
from pixlift.core.arguments.scalars import as_flag, as_integer, describe
from pixlift.formats.onnx.description import Tensor, name_of
from pixlift.host.engine import Engine, ModelFiles, Reductions, RefusedError, Settings
from pixlift.onnx.loader import Identity, Loader
from pixlift.preprocess.prepared import Prepared

_MOST_THREADS = 64
_OUR_OPTIONS = {
    "enableGraphCapture": "it would run on the first call's buffers for ever",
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
        provider: the one that runs it now. On the desktop, "cpu" stands for "wasm".
        threads: how many it has on the CPU.
    """

    def __init__(self, engine: Engine, files: ModelFiles, settings: Settings) -> None:
        description = files.description
        self._engine, self._settings, self._size = engine, settings, Identity.of(files).size
        self._closing: asyncio.Future[None] | None = None
        self.metadata = description.metadata
        self.inputs, self.outputs = (
            {name: description.tensors.get(name, told) for name, told in tensors.items()}
            for tensors in (engine.inputs, engine.outputs)
        )
        open_sessions.add(self)

    @property
    def provider(self) -> str:
        return self._engine.provider

    @property
    def threads(self) -> int:
        return self._engine.threads

    @classmethod
    async def load(
        cls,
        model: Any,
        *,
        runtime: Any = None,
        providers: Sequence[str] | None = None,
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
            providers: in order of preference. Falling back to a later one warns. By default it is
                "webgpu" if the browser has a GPU for that, and otherwise "wasm".
            threads: on the CPU. By default one for each core, up to four. A page has more than one
                only if it is cross-origin isolated. Sessions without `worker` share the first's.
            worker: run it in a worker of its own, so that Python goes on meanwhile. On WebGPU its
                inputs and outputs then pass through the CPU.
            external_data: from the name of each file of weights to a URL, bytes or a Blob. Any
                that is not here is fetched from beside the model.
            on_progress: called with the bytes so far, and their total or None.
            options: onnxruntime's session options, by their names in JavaScript.
        """
        providers = as_providers(providers)
        threads = None if threads is None else as_integer("threads", threads, 1, _MOST_THREADS)
        worker, options = as_flag("worker", worker), _as_options(options)
        settings = Settings(runtime, threads, worker, options, "webgpu" in providers)
        given = _as_dict("external_data", external_data)
        if on_progress is not None and not callable(on_progress):
            raise TypeError(f"on_progress is {type_name(on_progress)}; expected a function")
        loader = Loader(model, given, settings, on_progress=on_progress)
        engine, files = await loader.first_to_start(providers)
        if engine.provider == "webgpu":
            from pixlift.onnx.gpu_first import GpuFirst

            engine = await GpuFirst.around(engine, loader, files.name)
        return cls(engine, files, settings)

    async def run(
        self, inputs: Mapping[str, Array | Prepared], outputs: Sequence[str] | None = None
    ) -> dict[str, Array]:
        """Run the model on an array for each input, and return the outputs named, or else all.

        A Prepared may stand for its batch, which on WebGPU is then made there.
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
        engine: Any = self._engine
        try:
            if engine.provider == "webgpu":  # a GpuFirst
                found = await engine.run(feeds, names, reductions)
            else:
                found = await engine.run(as_arrays(feeds), names)
            return dict(zip(names, found, strict=True))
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

    def _as_feeds(self, inputs: Any) -> dict[str, Array | Prepared]:
        if not isinstance(inputs, Mapping):
            raise TypeError(f"inputs is {type_name(inputs)}; expected a dict. {self._wants()}")
        if inputs.keys() != self.inputs.keys():
            raise ValueError(f"inputs has the names {list(inputs)}. {self._wants()}")
        for name, value in inputs.items():
            what, (dtype, shape) = f"inputs[{name!r}]", self.inputs[name]
            if isinstance(value, Prepared):
                its_dtype, its_shape = value._dtype, value._shape
            elif isinstance(value, np.ndarray | np.generic):
                its_dtype, its_shape = value.dtype, value.shape
            else:
                raise TypeError(f"{what} is {type_name(value)}, not an ndarray. {self._wants()}")
            if dtype is None or (its_dtype != dtype and name_of(its_dtype) != name_of(dtype)):
                raise TypeError(f"{what} has dtype {its_dtype}. {self._wants()}")
            if shape and not _fits(its_shape, shape):  # the runtime lets anything be a scalar
                raise ValueError(f"{what} has shape {its_shape}. {self._wants()}")
            check_limit(what, its_shape, its_dtype.itemsize)
            if its_dtype.kind in "OT" and not all(isinstance(one, str) for one in np.ravel(value)):
                raise TypeError(f"{what} holds what is no string. {self._wants()}")
        return {
            n: one if isinstance(one, Prepared) else np.asarray(one) for n, one in inputs.items()
        }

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
        identity = Identity(session._size, session.metadata)
        loader = Loader(model, external_data or {}, settings, identity=identity)
        await loader.files(session.provider)  # once, for all
        starts = (loader.first_to_start([session.provider]) for _ in engines)
        results = await asyncio.gather(*starts, return_exceptions=True)
        engines = [one if isinstance(one, BaseException) else one[0] for one in results]
    started = [engine for engine in engines if not isinstance(engine, BaseException)]
    if not started:
        raise engines[0]
    copies = [copy.copy(session) for _ in started]
    for one, engine in zip(copies, started, strict=True):
        one._engine, one._closing = engine, None
    open_sessions.update(copies)
    return copies


def as_providers(value: Any) -> list[str]:
    """It is empty for the default."""
    return [] if value is None else _as_names("providers", value, "('wasm',)")


def as_arrays(inputs: Mapping[str, Array | Prepared]) -> dict[str, Array]:
    return {name: one.batch if isinstance(one, Prepared) else one for name, one in inputs.items()}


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
