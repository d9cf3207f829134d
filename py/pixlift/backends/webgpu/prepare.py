"""A model's input, made on the GPU from Frames. It equals the CPU's, bit for bit."""

from typing import Any, NamedTuple

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.registry import get_backend, get_kernel
from pixlift.backends.webgpu import Backend, pictures
from pixlift.backends.webgpu.tables import FullError, Tables, tables_of
from pixlift.core import Array, Normalisation
from pixlift.core.arguments.images import Image
from pixlift.core.colour import BT709
from pixlift.core.yuv import Blocks, YuvPixels, colours_of
from pixlift.geometry.batches import Batch, BatchItem
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.plans import Request
from pixlift.host.engine import GpuError, GpuTensor
from pixlift.host.webgpu import inputs

# Floats round differently from one GPU to the next.
_IN_INTEGERS = ("nearest", "opencv bilinear", "pillow passes", "torchvision passes")
# WebGPU's default limits, on a buffer that a shader binds and on the workgroups along an axis.
_MOST_BYTES, _MOST_ITEMS = 128 << 20, 65535
_RGB, _BGR, _GREY = range(3)
_ONE_STEP = -1
_ITEM_WORDS = 16


class _Work(NamedTuple):
    """What is done with one picture."""

    job: Array  # a Job of worker/gpu/prepare.js
    between_bytes: int
    between_size: tuple[int, int]  # the greatest height, and the greatest width


def takes(backend: Backend, batch: Batch) -> bool:
    """Whether it will make this batch, later. It counts a batch of Frames that it declines."""
    if not (batch.items and all(pictures.never_changes(image) for image, _ in batch.parts)):
        return False
    kernel = get_kernel(kernels.prepare.name, get_backend())
    if kernel and kernel.__module__ != "pixlift.backends.wasm.prepare":
        return False  # the user has chosen another backend, or another kernel
    can = (
        len(batch.items) <= _MOST_ITEMS
        and batch.nbytes <= _MOST_BYTES
        and max(batch.canvas) <= pictures.LONGEST_SIDE
        and all(
            pictures.fits(*image.shape[:2]) and all(map(_can_resize, items))
            for image, items in batch.parts
        )
    )
    if not can:
        backend.declined[kernels.prepare.name] += 1
    return can


def _can_resize(item: BatchItem) -> bool:
    plan, rows, columns = item.job
    return (
        plan.arithmetic in _IN_INTEGERS and not item.warp and pictures.fits(rows.old, columns.old)
    )


def made(backend: Backend, batch: Batch) -> GpuTensor | None:
    """A batch that it `takes`, for the caller to release, or None if that needs too much memory."""
    tables = tables_of(backend)
    works = _planned(tables, batch) or _planned(tables, batch)
    if not works or max(work.between_bytes for work in works) > _MOST_BYTES:
        backend.declined[kernels.prepare.name] += 1
        return None
    out = inputs.new_buffer(backend.gpu, batch.nbytes)
    for (image, items), work in zip(batch.parts, works, strict=True):
        assert pictures.never_changes(image)
        buffers = pictures.sent(backend, image)[0], tables.buffer, out
        sizes = len(items), work.between_bytes, *work.between_size, *batch.canvas
        inputs.prepare(backend.gpu, work.job, buffers, sizes)
    return GpuTensor(out, batch.dtype, batch.shape)


def _planned(tables: Tables, batch: Batch) -> list[_Work] | None:
    """None if the tables ran out of room. They are then empty, for a second try."""
    parts = [(image.shape, items) for image, items in batch.parts]
    # The tables hold the normalisation, so no other has its id.
    request = parts, id(batch.normalisation), batch.shape, batch.planar, batch.dtype
    if tables.last[0] == request:  # as with each frame of a video
        return tables.last[1]
    works, done = [], 0
    try:
        for image, items in batch.parts:
            works.append(_work(tables, batch, image, items, done))
            done += len(items)
    except FullError:
        tables.clear()
        return None
    tables.send()
    tables.last = request, works
    return works


def _work(tables: Tables, batch: Batch, image: Image, items: list[BatchItem], first: int) -> _Work:
    normalisation, (height, width), channels = batch.normalisation, batch.canvas, batch.channels
    background = normalisation.background
    strides = (width, 1, height * width) if batch.planar else (width * channels, channels, 1)
    fields: list[Any] = [
        *((0, 0, 0, 0) if background is None else (*background.tolist(), 255)),
        *(normalisation.pad + 0.5).tolist(),
        _GREY if channels == 1 else _BGR if normalisation.reverse else _RGB,
        *(*strides, height * width * channels, height, width),
        *(first, batch.dtype.itemsize, tables.levels(batch), 0),  # the items begin at an even word
    ]
    words, tallest, widest = 0, 0, 0
    for item in items:
        (plan, rows, columns), (ys, xs) = item.job, item.window()
        if not (ys and xs):
            fields += [0] * _ITEM_WORDS  # it is all padding
            continue
        down, across = (
            tables.weights(plan, plan.down, rows),
            tables.weights(plan, plan.across, columns),
        )
        if not down.extent:
            first_axis, extent = _ONE_STEP, (0, 0)
        elif plan.down_first:
            first_axis, extent = 0, (len(ys), across.extent)
        else:
            first_axis, extent = 1, (down.extent, len(xs))
        fields += (
            *(*item.corner_near(*image.shape[:2]), ys.start, xs.start, len(ys), len(xs)),
            *(down.place, across.place, down.bits, across.bits, down.start, across.start),
            *(*extent, min(words, _MOST_BYTES), first_axis),  # so that it fits int32
        )
        words += extent[0] * extent[1]
        tallest, widest = max(tallest, extent[0]), max(widest, extent[1])
    return _Work(np.array(fields, np.int32), 4 * words, (tallest, widest))


async def check(backend: Backend) -> None:
    """One batch has every arithmetic, both orders of the passes, colours, alpha and padding."""
    samples = (np.arange(9 * 7 * 4) ** 2 % 251).astype(np.uint8).reshape(9, 7, 4)
    planes = samples[..., :1].copy(), samples[::2, ::2, 1:3].copy(), samples[..., 3:].copy()
    image = YuvPixels(*planes, (Blocks(1), Blocks(1)), colours_of(BT709, False))
    items = []
    for like, method, size in (
        ("pillow", "bicubic", (3, 8)),
        ("torchvision", "bicubic", (6, 5)),
        ("opencv", "bilinear", (7, 6)),
    ):
        job = LIBRARIES[like].job(Request((10, 7), size, 3, image.dtype, method))
        items.append(BatchItem((-1, 1), job, (1, 0)))
    normalisation = Normalisation(1 / 255, mean=np.array([0.4, 0.5, 0.6], np.float32))
    batch = Batch([(image, items)], normalisation, (8, 8), 3, True, np.dtype(np.float32))
    tensor = made(backend, batch)
    assert tensor
    expected, out = batch.empty()
    kernels.prepare(image=image, items=items, normalisation=normalisation, out=out)
    try:
        found = await backend.gpu.read(tensor)
    finally:
        backend.gpu.release(tensor.buffer)
    if found.tobytes() != expected.tobytes():
        raise GpuError("it prepared a known picture differently from the CPU")
