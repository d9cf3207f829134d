"""Tests on WebGPU's software adapters."""

import pytest

from tests.harness.js_tools import evaluate

WEBGPU = pytest.mark.environments("chromium-webgpu-page", "firefox-webgpu-worker")
WEBGPU_ONCE = pytest.mark.environments("chromium-webgpu-page")
# Its adapter compiles a model's shaders sooner, and has an accurate sine.
WEBGPU_IN_FIREFOX = pytest.mark.environments("firefox-webgpu-worker")

_kept = []


async def webgpu_runtime():
    return await evaluate("import(new URL('/onnx/ort.webgpu.bundle.min.mjs', location.href))")


async def start_backend():
    """As an app does, by loading a model there."""
    from pixlift.backends import webgpu
    from pixlift.onnx import Session
    from tests.harness.model_folders import graph

    runtime = await webgpu_runtime()
    _kept.append(await Session.load(graph("pool"), runtime=runtime, providers=["webgpu"]))
    assert webgpu.running(), webgpu.diagnostics()
