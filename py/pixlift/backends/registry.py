"""Backends, and the table that leads from (op, backend) to a kernel.

A built-in backend is a package in `pixlift.backends` with a `start(**options)` function, and a
module for each op that it serves. Nothing is imported until it is needed.
"""

import importlib
import importlib.util
import inspect
import numbers
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from pixlift.core import warn
from pixlift.core.kernels import Op
from pixlift.host import host

Kernel = Callable[..., Any]

_BUILT_IN = {"wasm": 2, "numpy": 1, "webgl": 0}
_FALLBACKS = ("wasm", "numpy")


@dataclass
class Backend:
    name: str
    factory: Callable[..., Any]
    priority: float
    options: dict[str, Any] = field(default_factory=dict)
    started: bool = False
    instance: Any = None
    failure: str | None = None
    declined: Counter[str] = field(default_factory=Counter)

    def start(self, options: dict[str, Any]) -> None:
        """Run the factory. If it fails, an instance that is already running stays."""
        try:
            instance = self.factory(**options)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            if not self.started:
                self.failure = reason
            raise RuntimeError(f"backend {self.name!r} cannot start: {reason}") from error
        if instance is not self.instance:
            self.dispose()
        self.started, self.instance, self.options, self.failure = True, instance, options, None

    def available(self) -> bool:
        """Whether it runs, after starting it if that has never been tried."""
        if not self.started and self.failure is None:
            try:
                self.start({})
            except RuntimeError as error:
                if self.name == "wasm" and host.runs_wasm:
                    warn(f"{error}. Using NumPy, which is many times slower")
        return self.started

    def dispose(self) -> None:
        if hasattr(self.instance, "dispose"):
            self.instance.dispose()


def _start_of(name: str) -> Callable[..., Any]:
    start: Callable[..., Any] = importlib.import_module(f"pixlift.backends.{name}").start
    return start


backends = {
    name: Backend(name, lambda name=name, **options: _start_of(name)(**options), priority)
    for name, priority in _BUILT_IN.items()
}
_kernels: dict[tuple[str, str], Kernel | None] = {}
_chosen: str | None = None
_active: Backend | None = None


def _require_names(**names: object) -> None:
    for argument, name in names.items():
        if not isinstance(name, str):
            raise TypeError(
                f"{argument} is of type {type(name).__name__}; expected a name, as a string"
            )


def register_backend(name: str, factory: Callable[..., Any], *, priority: float = 0) -> None:
    """Add a backend, or replace one of your own.

    `factory(**options)` runs on first use, and what it returns is the first argument of the
    backend's kernels. Until `set_backend` is called, the active backend is the one of highest
    priority that starts: wasm has 2, NumPy 1 and WebGL 0.
    """
    global _active
    _require_names(name=name)
    if not callable(factory):
        raise TypeError(f"factory is of type {type(factory).__name__}; expected a function")
    if not isinstance(priority, numbers.Real | np.bool_):
        raise TypeError(f"priority is of type {type(priority).__name__}; expected a number")
    if priority != priority:
        raise ValueError("priority is NaN, which has no place in an order; expected a number")
    if name in _BUILT_IN:
        raise ValueError(f"name {name!r} is taken by a built-in backend; choose another")
    if name in backends:
        backends[name].dispose()
    backends[name] = Backend(
        name, factory, priority if isinstance(priority, int) else float(priority)
    )
    _active = None


def set_backend(name: str, **options: Any) -> None:
    """Make a backend the active one. If it cannot start, raise RuntimeError and change nothing.

    "webgpu" is a ValueError: that one [works beside the active one](models.md#webgpu), by itself.
    """
    global _active, _chosen
    _require_names(name=name)
    if name == "webgpu" and name not in backends:
        raise ValueError(
            "'webgpu' cannot be the active backend, as a GPU gives no ndarray at once. It starts "
            "by itself when a model runs there; to choose where that is, pass the model providers="
        )
    if name not in backends:
        raise ValueError(f"name {name!r} is not a backend; expected one of {sorted(backends)}")
    backend = backends[name]
    if name in _BUILT_IN:
        known = inspect.signature(_start_of(name)).parameters
        for option, value in options.items():
            if option not in known:
                raise TypeError(f"backend {name!r} has no option {option!r}; it has {list(known)}")
            if not isinstance(value, bool):
                raise TypeError(
                    f"{option} is of type {type(value).__name__}; expected True or False"
                )
    if not backend.started or options != backend.options:
        backend.start(options)
    _active, _chosen = backend, name


def active_backend() -> Backend:
    global _active
    if _active is None:
        ranked = sorted(backends.values(), key=lambda b: (b.name != _chosen, -b.priority))
        _active = next(backend for backend in ranked if backend.available())
    return _active


def get_backend() -> str:
    """The name of the active backend, which is started if none is yet."""
    return active_backend().name


def register_kernel(op: str, backend: str, kernel: Kernel) -> None:
    """Make `kernel(backend, **arguments)` serve `op` on `backend`, in place of any other.

    docs/kernels.md lists the ops and their arguments.
    """
    _require_names(op=op, backend=backend)
    if not callable(kernel):
        raise TypeError(f"kernel is of type {type(kernel).__name__}; expected a function")
    _kernels[op, backend] = kernel


def get_kernel(op: str, backend: str) -> Kernel | None:
    """The kernel that serves `op` on `backend`, or None."""
    _require_names(op=op, backend=backend)
    kernel = _find_kernel(op, backend)
    if op == "Resize" and kernel is not None and kernel is _built_in_kernel(op, backend):
        return _planning_again(kernel)
    return kernel


@cache
def _planning_again(kernel: Kernel) -> Kernel:
    """A built-in Resize follows its job, which is stale if a user's kernel changed an argument."""
    from pixlift.geometry.plans import Size
    from pixlift.geometry.resizes import check_method, check_sampling, plan_resize

    def resize(
        first: object, *, image: Any, size: Size, method: str, like: str, sampling: str, **rest: Any
    ) -> object:
        check_method(method, like)
        check_sampling(sampling, like)
        rest["job"], rest["dtype"] = plan_resize(image, (size[0], size[1]), method, like, sampling)
        return kernel(first, image=image, **rest)

    return resize


def unregister_kernel(op: str, backend: str) -> None:
    """Remove a kernel, so that `op` passes to the next backend."""
    if get_kernel(op, backend) is None:
        raise ValueError(f"op {op!r} has no kernel on backend {backend!r}")
    _kernels[op, backend] = None


def _find_kernel(op: str, backend: str) -> Kernel | None:
    if (op, backend) not in _kernels:
        _kernels[op, backend] = _built_in_kernel(op, backend)
    return _kernels[op, backend]


def _built_in_kernel(op: str, backend: str) -> Kernel | None:
    if backend not in _BUILT_IN or op not in Op.places:
        return None
    module, function = Op.places[op]
    name = f"pixlift.backends.{backend}.{module}"
    return (
        getattr(importlib.import_module(name), function) if importlib.util.find_spec(name) else None
    )


def try_kernel(op: str, backend: Backend, arguments: dict[str, Any]) -> Any:
    """What the backend's kernel returns, or NotImplemented if it has none or declines."""
    if not backend.available() or (kernel := _find_kernel(op, backend.name)) is None:
        return NotImplemented
    result = kernel(backend.instance, **arguments)
    if result is NotImplemented:
        backend.declined[op] += 1
    return result


def _dispatch(op: str, arguments: dict[str, Any]) -> Any:
    """Run `op` on the active backend, or else on wasm, or else on NumPy."""
    active = _active or active_backend()
    if (result := try_kernel(op, active, arguments)) is not NotImplemented:
        return result
    for name in _FALLBACKS:
        if name != active.name:
            result = try_kernel(op, backends[name], arguments)
            if result is not NotImplemented:
                return result
    raise RuntimeError(f"no kernel took {op}: NumPy's has been unregistered or replaced")


Op.dispatch = _dispatch
