"""Calls of worker/gpu/reduce.js. A plan is the Job of its shaders, as `as_plan` gives it."""

from typing import Any

from pixlift.core import Array, Bytes
from pixlift.core.addresses import address
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import js, pyodide_js
from pixlift.host.webgpu.device import Gpu


def as_plan(words: Array) -> Any:
    return heap.to_typed_array(words, "Uint32Array")


def can_bind(gpu: Gpu, output: Any, scratch_bytes: int) -> bool:
    """Whether a shader can take this buffer, and one of our own, which the pool rounds up."""
    limit = gpu.js.device.limits.maxStorageBufferBindingSize
    return bool(max(output.size, scratch_bytes * 9 / 8) <= limit)


def label_texture(gpu: Gpu, height: int, width: int) -> Any:
    return gpu.js.texture(width, height, "r8uint")


async def find_labels(gpu: Gpu, logits: Any, plan: Any, texture: Any, out: Bytes) -> None:
    """Fills `out` with 256 areas as int32, and then the labels. So too any texture, with those."""
    target = js.Object.new()
    target.module, target.address = pyodide_js._module, address(out)
    try:
        await gpu.wait(gpu.module, "findLabels", gpu.js, logits, plan, texture, target)
    finally:
        target.address = None  # a call that is cancelled lets go of `out`


async def find_anchors(gpu: Gpu, output: Any, plan: Any, usual: int) -> Array:
    """Flat uint32 rows, in any order: an anchor's number, and then the bits of its fields."""
    rows = await gpu.wait(gpu.module, "findAnchors", gpu.js, output, plan, usual)
    return heap.from_typed_array(rows, "uint32")
