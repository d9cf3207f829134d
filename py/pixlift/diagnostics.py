"""What to paste into a bug report."""

import platform
from typing import Any

import numpy as np

from pixlift._version import __version__
from pixlift.backends import registry, webgpu
from pixlift.host import host

_FEATURES = (
    "document ImageData OffscreenCanvas HTMLCanvasElement HTMLImageElement HTMLVideoElement "
    "ImageBitmap createImageBitmap VideoFrame WebGLRenderingContext WebGL2RenderingContext"
)


def diagnostics() -> dict[str, Any]:
    """Versions, the browser features found, how snapshots were read, and each backend's state.

    It is all JSON. Backends that have not been tried are started, so as to tell whether they can
    be. That does not change which one is active. WebGPU's starts only with a model.

    >>> diagnostics()["backends"]["numpy"]["state"] in ("active", "ready")
    True
    """
    active, report = registry.active_backend(), host.report()
    states = {name: _state(backend, active) for name, backend in registry.backends.items()}
    return {
        "versions": {
            "pixlift": __version__,
            "numpy": np.__version__,
            "python": platform.python_version(),
            "pyodide": report.pyodide,
            "browser": report.browser,
        },
        "features": {name: report.has(name) for name in _FEATURES.split()},
        "canvas_noise": report.canvas_noise,
        "snapshots": report.snapshots,
        "backend": active.name,
        "backends": {"webgpu": webgpu.diagnostics()} | states,
    }


def _state(backend: registry.Backend, active: registry.Backend) -> dict[str, Any]:
    state = "active" if backend is active else "ready" if backend.available() else "unavailable"
    details: dict[str, Any] = getattr(backend.instance, "diagnostics", dict)()
    return {
        "state": state,
        "reason": backend.failure,
        "priority": backend.priority,
        "declined": dict(backend.declined),
        **details,
    }
