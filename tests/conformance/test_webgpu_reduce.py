"""Outputs that are made small on the GPU, against NumPy on the whole of them."""

import asyncio
import gc

import numpy as np
import pytest

from pixlift.backends import webgpu
from pixlift.host.engine import GpuTensor
from pixlift.tasks.masks import over_picture
from tests.harness.gpu_tools import WEBGPU, WEBGPU_ONCE
from tests.harness.js_tools import evaluate
from tests.harness.samples import assert_same, noise, on_numpy

AREAS = 1024


async def reduced(name, output, *arguments):
    """What a reduction gives for this output, and how many bytes came back."""
    from pixlift.backends.webgpu import reduce

    gpu = webgpu.running().gpu
    buffer, before = gpu.upload(np.append(output, output.flat[:2] * 0)), gpu.counts()["downloaded"]
    try:
        tensor = GpuTensor(buffer, output.dtype, output.shape)
        return await getattr(reduce, name)(*arguments, tensor), gpu.counts()["downloaded"] - before
    finally:
        gpu.release(buffer)


async def labels_of(logits, size):
    found, count = await reduced("labels", logits[None], len(logits), size)
    assert count == AREAS + size[0] * -(-size[1] // 256) * 256
    assert found.areas.tolist() == np.bincount(found.values.ravel(), None, len(logits)).tolist()
    return found.values


def greatest(logits, size):
    return on_numpy(over_picture, np.float32(logits), size, np.uint8)


@WEBGPU
@pytest.mark.parametrize("dtype", ["float32", "float16"])
async def test_labels_have_the_cpus_ties_nans_and_infinities(dtype):
    """Small whole numbers, stretched by powers of two, are never rounded."""
    logits = (noise((255, 8, 12)) % 9).astype(dtype) - 4
    logits[:, 5:, :3], logits[:, :2, 9:] = -np.inf, 2
    logits[200:, 4:, 4:8] *= 2
    logits[:, 6:, 9:] *= 2.0**-22  # too small for a normal float16
    odd = noise((24, 3), seed=1) % [255, 5, 9]
    logits[*odd.T] = np.resize([np.nan, np.inf, -np.inf, -np.nan, np.inf, -np.inf], len(odd))
    logits[7, 0, :2] = np.inf, -np.inf
    for size in ((32, 96), (8, 12), (4, 48), (16, 3)):
        assert_same(await labels_of(logits, size), greatest(logits, size))


@WEBGPU_ONCE
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((150, 9, 13), (61, 259)),
        ((33, 20, 31), (7, 13)),
        ((2, 1, 3), (70, 129)),
        ((255, 1, 2), (1, 1)),
    ],
)
async def test_labels_differ_from_the_cpus_only_at_a_near_tie(shape, size):
    logits = noise(shape, "float32") / 7 - 20
    logits[1] = logits[0]  # the first of two equal classes wins
    found = await labels_of(logits, size)
    planes = np.stack([on_numpy(over_picture, plane[None], size, "f4") for plane in logits])
    assert (planes.max(axis=0) - np.take_along_axis(planes, found[None], 0)).max() < 1e-5
    assert 1 not in found


@WEBGPU_ONCE
async def test_logits_are_left_to_be_read_for_a_large_photo_or_if_labels_cannot_hold_them():
    for shape, count, size in (
        ((1, 2, 8, 8), 2, (3000, 4000)),
        ((1, 256, 8, 8), 256, (8, 8)),
        ((1, 150, 8, 8), 149, (8, 8)),
        ((150, 8, 8), 8, (8, 8)),
    ):
        assert await reduced("labels", np.zeros(shape, "f4"), count, size) == (NotImplemented, 0)


@WEBGPU_ONCE
async def test_the_labels_stay_on_the_gpu_and_a_cancelled_call_leaves_nothing():
    from pixlift.backends.webgpu import pictures

    backend, logits = webgpu.running(), noise((150, 6, 8), "float32")
    values, gpu = await labels_of(logits, (24, 256)), backend.gpu
    buffer = gpu.js.buffer(values.size)
    evaluate(COPY, gpu.js, pictures.kept(backend, values), buffer)
    assert_same(await gpu.read(GpuTensor(buffer, values.dtype, values.shape)), values)
    gpu.release(buffer)

    held = []
    for _ in range(8):
        call = asyncio.ensure_future(labels_of(logits, (24, 256)))
        await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        del call
        gc.collect()
        others = [np.full(AREAS + values.size, 7, np.uint8) for _ in range(4)]  # where it lay
        again, _ = await reduced("labels", logits[None], 150, (24, 256))
        assert_same(again.values, values)
        assert (np.array(others) == 7).all()
        held.append(gpu.counts()["held"])
    assert held[-1] <= max(held[:4])


COPY = """(gpu, texture, buffer) =>
    gpu.commands.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, [256, 24])"""


@WEBGPU
@pytest.mark.parametrize("dtype", ["float32", "float16"])
async def test_the_anchors_that_pass_come_back_in_their_order(dtype):
    output = (noise((2, 4 + 3 + 2, 2101), "float32") / 255).astype(dtype)
    output[0, 4:7, :5] = 0
    output[0, 5, :4] = 0.25, 2.0**-24, -1, np.inf
    output[0, 0, 3], output[0, 8, 3] = -0.0, -np.inf
    for threshold in (0.99, 0.25, 0, 1):
        expected = np.float32(output[:1, :, (output[0, 4:7] > np.float64(threshold)).any(axis=0)])
        found, count = await reduced("anchors", output, 3, threshold)
        assert (found.shape, found.tobytes()) == (expected.shape, expected.tobytes())
        passed = expected.shape[2]
        assert count == 4 + 512 * 40 + (4 + passed * 40 if passed > 512 else 0)
