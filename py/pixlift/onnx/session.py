"""A model that onnxruntime-web has loaded."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np

from pixlift.arguments.arrays import Array
from pixlift.browser import heap
from pixlift.browser.files import read_file
from pixlift.browser.runtime import (
    JsException,
    brief,
    is_js,
    js,
    js_object,
    js_text,
    settled,
    to_js,
    type_name,
)
from pixlift.limits import check_limit
from pixlift.onnx.damage import what_is_wrong

_DTYPES = {*heap.TYPED_ARRAYS, "bool", "float16"}


class _Input(NamedTuple):
    dtype: str
    shape: tuple[int | str, ...]  # a name stands for a length that is free

    def __str__(self) -> str:
        return f"{self.dtype} ({', '.join(str(length or '?') for length in self.shape)})"

    def takes(self, shape: tuple[int, ...]) -> bool:
        # The runtime reports a scalar and an unknown rank alike, so it has to judge those.
        return not self.shape or (
            len(shape) == len(self.shape)
            and all(
                isinstance(n, str) or n < 0 or n == m
                for n, m in zip(self.shape, shape, strict=True)
            )
        )


class Session:
    """A loaded model. Make one with `await Session.load(...)`."""

    def __init__(self, runtime: Any, session: Any) -> None:
        self._runtime, self._session = runtime, session
        self._inputs = {
            entry.name: _Input(entry.type, tuple(entry.shape))
            if entry.isTensor
            else _Input("a non-tensor", ())
            for entry in session.inputMetadata
        }
        self._lock = asyncio.Lock()  # the runtime takes one run at a time

    @classmethod
    async def load(
        cls, model: Any, *, runtime: Any = None, providers: Sequence[str] = ("wasm",)
    ) -> Self:
        """Load a model from a URL, bytes or a Blob.

        Args:
            runtime: the onnxruntime-web module. By default it is `globalThis.ort`, which the worker
                sets in a site that was built with `--onnx`.
            providers: the runtime's execution providers, in order of preference.
        """
        if not isinstance(providers, list | tuple) or not all(
            isinstance(p, str) for p in providers
        ):
            raise TypeError(f"providers is {brief(providers)}; expected names, as ('wasm',)")
        if runtime is None and not (runtime := getattr(js, "ort", None)):
            raise RuntimeError(
                "onnxruntime-web is not loaded: build the site with `pixlift build --onnx`, "
                "or import it in JavaScript and pass it as runtime="
            )
        if not (is_js(runtime) and js.Object.hasOwn(runtime, "InferenceSession")):
            raise TypeError(f"runtime is {type_name(runtime)}; expected the onnxruntime-web module")
        name, data = await read_file("model", model, lambda size: check_limit("model", (size,), 1))
        # Looked at first, as the runtime may take the bytes away. Only the runtime refuses a file.
        damage = what_is_wrong(
            lambda start, stop: heap.from_typed_array(data.subarray(start, stop)).tobytes(),
            data.byteLength,
        )
        try:
            options = js_object({"executionProviders": list(providers)})
            return cls(runtime, await settled(runtime.InferenceSession, "create", data, options))
        except JsException as error:
            if "no available backend" in str(error):
                raise RuntimeError(f"none of providers {providers} can start: {error}") from None
            raise OSError(f"cannot load {name} as an ONNX model: {damage or error}") from None

    async def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run the model on an array for each of its inputs, and return all of its outputs."""
        self._check(inputs)
        with ExitStack() as tensors:
            feeds = js.Object.new()
            for name, array in inputs.items():
                data = heap.to_typed_array(np.asarray(array))
                tensor = self._runtime.Tensor.new(array.dtype.name, data, to_js(array.shape))
                tensors.callback(tensor.dispose)
                js.Reflect.set(feeds, js_text(name), tensor)
            async with self._lock:
                if self._session is None:
                    raise ValueError("this session has been closed")
                try:
                    results = await settled(self._session, "run", feeds)
                except JsException as error:
                    raise ValueError(
                        f"the model failed on inputs: {error}. {self._wants()}"
                    ) from None
            outputs = dict(js.Object.entries(results))
            for tensor in outputs.values():
                tensors.callback(tensor.dispose)
            return {name: _to_array(name, tensor) for name, tensor in outputs.items()}

    async def close(self) -> None:
        """Free the model, once any run has finished. A second call does nothing."""
        async with self._lock:
            session, self._session = self._session, None
            if session is not None:
                await settled(session, "release")

    def _wants(self) -> str:
        return "The model wants " + ", ".join(f"{n!r}: {spec}" for n, spec in self._inputs.items())

    def _check(self, inputs: Any) -> None:
        if not isinstance(inputs, Mapping):
            raise TypeError(f"inputs is {type_name(inputs)}; expected a dict. {self._wants()}")
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"inputs has the names {list(inputs)}. {self._wants()}")
        for name, array in inputs.items():
            if not isinstance(array, np.ndarray | np.generic):
                raise TypeError(
                    f"inputs[{name!r}] is {type_name(array)}, not an ndarray. {self._wants()}"
                )
            if array.dtype.name != self._inputs[name].dtype or array.dtype.name not in _DTYPES:
                raise TypeError(f"inputs[{name!r}] has dtype {array.dtype}. {self._wants()}")
            if not self._inputs[name].takes(array.shape):
                raise ValueError(f"inputs[{name!r}] has shape {array.shape}. {self._wants()}")
            check_limit(f"inputs[{name!r}]", array.shape, array.itemsize)


def _to_array(name: str, tensor: Any) -> Array:
    if tensor.type not in _DTYPES:
        raise TypeError(
            f"the model's output {name!r} is of type {tensor.type}; we read {sorted(_DTYPES)}"
        )
    shape = tuple(tensor.dims)
    check_limit(f"output {name!r}", shape, np.dtype(tensor.type).itemsize)
    return heap.from_typed_array(heap.bytes_of_member(tensor, "data"), tensor.type).reshape(shape)
