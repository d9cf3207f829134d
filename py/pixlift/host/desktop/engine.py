"""A model in onnxruntime, on the desktop. It takes what a browser's session takes."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pixlift.core import Array, type_name
from pixlift.formats.onnx.description import STRINGS, Tensor, as_tensor, name_of
from pixlift.host.desktop import library
from pixlift.host.engine import ModelFiles, RefusedError, Settings, StartEngine, UnavailableError

_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_NAMES = {"float": "float32", "double": "float64"}
_LEVELS = {"disabled": "DISABLE_ALL"} | {
    name: f"ENABLE_{name.upper()}" for name in ("basic", "extended", "layout", "all")
}


def model_runtime(settings: Settings) -> StartEngine:
    if not hasattr(_runtime(settings), "InferenceSession"):
        raise TypeError(
            f"runtime is {type_name(settings.runtime)}; expected the onnxruntime module"
        )
    return _start


def _runtime(settings: Settings) -> Any:
    return library("onnxruntime", "Session") if settings.runtime is None else settings.runtime


def _full_name(runtime: Any, provider: str) -> str | None:
    known = {name.lower(): name for name in runtime.get_available_providers()}
    return known.get(f"{provider}executionprovider")


async def fastest_precision(providers: Sequence[str], runtime: Any) -> str:
    for provider in providers or ["cpu"]:
        if provider in ("wasm", "cpu"):
            return "int8"
        if _full_name(runtime or library("onnxruntime", "pipeline"), provider):
            break
    return "fp32"


def pool_size(settings: Settings, model_bytes: int) -> int:
    return settings.threads or _cores()


def _cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


async def _start(files: ModelFiles, provider: str, settings: Settings) -> "NativeEngine":
    if files.too_new and settings.runtime is None:
        raise OSError(
            f"browsers cannot load {files.name}: {files.too_new}. "
            "To run it on the desktop alone, pass runtime=onnxruntime"
        )
    if provider == "webgpu" and not settings.names_webgpu:
        raise UnavailableError("it is the default only in a browser")
    runtime, provider = _runtime(settings), "cpu" if provider == "wasm" else provider
    if not (full_name := _full_name(runtime, provider)):
        known = ", ".join(runtime.get_available_providers())
        raise UnavailableError(f"this onnxruntime has only {known}")
    options = _session_options(runtime, settings)
    if files.external:
        contents = [np.frombuffer(bytes(content), np.uint8) for content in files.external.values()]
        sizes = [*map(len, contents)]
        # It drops one "./" from these names. Some releases keep that of a name in the model.
        names = [f"./{name}" for name in files.external]
        options.add_external_initializers_from_files_in_memory(names, contents, sizes)
    try:
        session = runtime.InferenceSession(
            files.content, options, [full_name], enable_fallback=False
        )
    except Exception as error:  # its errors share no base class
        raise RefusedError(str(error)) from None
    if session.get_providers()[0] != full_name:
        raise UnavailableError(f"onnxruntime could not start {full_name}")
    return NativeEngine(session, provider, options.intra_op_num_threads, settings.worker)


def _session_options(runtime: Any, settings: Settings) -> Any:
    """From their names in JavaScript. As there, one that is not known is ignored."""
    options = runtime.SessionOptions()
    # Where it looks for weights that it was not handed. By default that is the working directory.
    options.add_session_config_entry(_WEIGHTS_FOLDER, os.devnull)
    for key, value in settings.options.items():
        name = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", key)
        if key == "freeDimensionOverrides":
            for override in value.items():
                options.add_free_dimension_override_by_name(*override)
        elif key == "extra":
            for entry in _flattened(value):
                options.add_session_config_entry(*entry)
        elif key == "graphOptimizationLevel":
            setattr(
                options,
                name,
                _member(runtime.GraphOptimizationLevel, key, _LEVELS.get(value, value)),
            )
        elif key == "executionMode":
            setattr(options, name, _member(runtime.ExecutionMode, key, value))
        elif hasattr(options, name):
            setattr(options, name, value)
    options.intra_op_num_threads = settings.threads_on(_cores())
    return options


def _member(kind: Any, key: str, value: Any) -> Any:
    if (member := kind.__members__.get(f"ORT_{value}".upper())) is None:
        raise RefusedError(f"unsupported {key}: {value}")
    return member


def _flattened(entries: Mapping[str, Any], prefix: str = "") -> list[tuple[str, str]]:
    found = []
    for key, value in entries.items():
        if isinstance(value, Mapping):
            found += _flattened(value, f"{prefix}{key}.")
        else:
            found.append((prefix + key, str(int(value) if isinstance(value, bool) else value)))
    return found


class NativeEngine:
    def __init__(self, session: Any, provider: str, threads: int, in_thread: bool) -> None:
        self._session, self._in_thread = session, in_thread
        self.provider, self.threads = provider, threads
        self.inputs, self.outputs = map(_tensors, (session.get_inputs(), session.get_outputs()))

    async def run(self, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        feeds = {name: _own_copy(array) for name, array in inputs.items()}
        run = self._session.run  # which keeps the model alive, if it is closed meanwhile
        try:
            results = (
                await asyncio.to_thread(run, outputs, feeds)
                if self._in_thread
                else run(outputs, feeds)
            )
        except Exception as error:
            raise RefusedError(str(error)) from None
        return list(results)

    def shared(self) -> "NativeEngine":
        return NativeEngine(self._session, self.provider, self.threads, in_thread=True)

    async def close(self) -> None:
        self._session = None


def _own_copy(array: Array) -> Array:
    """The runtime reads an array where it lies, and may give it back as an output."""
    dtype = STRINGS if name_of(array.dtype) == "string" else array.dtype.newbyteorder("=")
    return array.astype(dtype, order="C")


def _tensors(values: Sequence[Any]) -> dict[str, Tensor]:
    kinds = (value.type.removeprefix("tensor(").removesuffix(")") for value in values)
    return {
        value.name: as_tensor(_NAMES.get(kind, kind), value.shape)
        for value, kind in zip(values, kinds, strict=True)
    }
