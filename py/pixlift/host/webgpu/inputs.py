"""The calls to worker/gpu/pictures.js and prepare.js."""

from collections.abc import Sequence
from typing import Any

from pixlift.core import Array
from pixlift.host.browser import heap
from pixlift.host.webgpu.device import Gpu


def write(gpu: Gpu, buffer: Any, at: int, spans: Sequence[int]) -> None:
    """Copy parts of the heap, one after another. Each has an address, and a size in whole words."""
    heap.on_heap(lambda memory: gpu.scripts.write(gpu.js, buffer, at, memory, *spans))


def new_buffer(gpu: Gpu, size: int) -> Any:
    return gpu.js.buffer(size)


def shown(gpu: Gpu, picture: Any, height: int, width: int) -> Any:
    return gpu.scripts.shown(gpu.js, picture, height, width)


def prepare(gpu: Gpu, job: Array, buffers: Sequence[Any], sizes: Sequence[int]) -> None:
    gpu.scripts.prepare(gpu.js, gpu.upload(job), *buffers, *sizes)
