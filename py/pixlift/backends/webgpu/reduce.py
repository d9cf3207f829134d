"""A model's large outputs, made small on the GPU before they are read.

Each function is a reduction for `Session._run`. It reads only the batch's first item, and gives
NotImplemented if the output should be read whole. That includes one of the wrong shape, which its
task then refuses.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from pixlift.backends.webgpu import Backend, pictures, running
from pixlift.core import Array
from pixlift.core.mask import MOST_BYTE_CLASSES, HeldClasses
from pixlift.geometry.plans import Pairs, Size
from pixlift.geometry.stretches import stretched_over
from pixlift.host.engine import GpuTensor
from pixlift.host.webgpu import reduce as scripts

_AREAS_BYTES = 1024
_ROW_ALIGNMENT = 256  # of bytes that are copied to a texture
# So many labels, as a camera's frame has, are read far sooner than the CPU could find them.
_CHEAP_BYTES = 4 << 20
_USUAL_ANCHORS = 512  # room for so many is read at first. About ten pass for each object


async def labels(class_count: int, size: Size, logits: GpuTensor) -> Any:
    """HeldClasses: the greatest of (1, K, h, w) logits, once they are stretched to this size."""
    height, width = size
    if not (backend := _backend_for(logits, 4)) or logits.shape[1] != class_count:
        return NotImplemented
    label_bytes = _AREAS_BYTES + height * _pitch(width)
    if class_count > MOST_BYTE_CLASSES or label_bytes > max(_bytes_of(logits), _CHEAP_BYTES):
        return NotImplemented
    plan, choice_bytes = _label_plan(logits.dtype.itemsize, logits.shape[1:], size)
    if not scripts.can_bind(gpu := backend.gpu, logits.buffer, max(label_bytes, choice_bytes)):
        backend.declined["labels"] += 1
        return NotImplemented
    out = np.empty(_AREAS_BYTES + height * width, np.uint8)
    values, texture = out[_AREAS_BYTES:].reshape(size), None
    if pictures.fits(height, width):
        pictures.keep(backend, values, texture := scripts.label_texture(gpu, height, width))
    await scripts.find_labels(gpu, logits.buffer, plan, texture, out)
    return HeldClasses(values, out[: 4 * class_count].view(np.int32))


async def anchors(class_count: int, threshold: float, output: GpuTensor) -> Any:
    """Of YOLO's (1, fields, anchors), only those with a score over the threshold, in order."""
    if not (backend := _backend_for(output, 3)) or output.shape[1] < 4 + class_count:
        return NotImplemented
    _, fields, count = output.shape
    if not scripts.can_bind(backend.gpu, output.buffer, 4 + 4 * count * (fields + 1)):
        backend.declined["anchors"] += 1
        return NotImplemented
    plan = _anchor_plan(output.dtype.itemsize, fields, count, class_count, threshold)
    found = await scripts.find_anchors(backend.gpu, output.buffer, plan, min(count, _USUAL_ANCHORS))
    rows = found.reshape(-1, fields + 1)
    return rows[rows[:, 0].argsort(), 1:].view(np.float32).T[None]


async def first_token(states: GpuTensor) -> Any:
    """(1, 1, D), of (1, tokens, D)."""
    if not (backend := _backend_for(states, 3)):
        return NotImplemented
    return await backend.gpu.read(states._replace(shape=(1, 1, states.shape[2])))


async def whole(output: GpuTensor) -> Any:
    """For an output whose values decide whether another is read."""
    return await backend.gpu.read(output) if (backend := running()) else NotImplemented


def _backend_for(output: GpuTensor, axes: int) -> Backend | None:
    is_known = output.dtype in (np.float32, np.float16) and len(output.shape) == axes
    return running() if is_known and all(output.shape) else None


def _bytes_of(output: GpuTensor) -> int:
    return math.prod(output.shape) * output.dtype.itemsize


def _pitch(width: int) -> int:
    return width + -width % _ROW_ALIGNMENT


@lru_cache(maxsize=4)
def _label_plan(item_size: int, shape: tuple[int, ...], size: Size) -> tuple[Any, int]:
    """The plan, and the bytes that the choices of its cells take."""
    (count, height, width), words = shape, (shape[0] + 31) // 32
    _, rows, columns = stretched_over(np.broadcast_to(0, (height, width)), *size)
    (down, cell_rows), (across, cell_columns) = _cells(rows), _cells(columns)
    sizes = count, height * width, words, *size, _pitch(size[1]), len(cell_rows), len(cell_columns)
    header = np.reshape((item_size, *sizes, 0), (-1, 2))
    plan = np.concatenate([header, down, across, cell_rows * width, cell_columns], dtype=np.int32)
    return scripts.as_plan(plan), 4 * (words + 1) * len(cell_rows) * len(cell_columns)


def _cells(pairs: Pairs) -> tuple[Array, Array]:
    """Along one axis, each pixel's cell and the bits of its weight, and each cell's two ends."""
    _, firsts, cells = np.unique(pairs.low + pairs.high, return_index=True, return_inverse=True)
    ends = np.column_stack([pairs.low, pairs.high])[firsts]
    return np.column_stack([cells, pairs.t.view(np.int32)]), ends


@lru_cache(maxsize=4)
def _anchor_plan(item_size: int, fields: int, count: int, classes: int, threshold: float) -> Any:
    bits = np.float32(threshold).view(np.int32)
    return scripts.as_plan(np.array([item_size, fields, count, classes, bits], np.int32))
