"""`pipeline` on WebGPU: its library's answers, and the bytes that come back for them."""

import asyncio
import pickle
from collections import deque
from contextlib import asynccontextmanager

import numpy as np
import pytest

import pixlift
from pixlift.backends import webgpu
from pixlift.formats.images import png_writer
from tests.conformance.test_families import CHECKS
from tests.conformance.test_yolo import FILES, assert_equals
from tests.conformance.test_yolo import answers as yolo_answers
from tests.harness.families import PHOTOS, answers, folder_of, scene
from tests.harness.gpu_tools import WEBGPU_IN_FIREFOX, WEBGPU_ONCE, webgpu_runtime
from tests.harness.samples import assert_same


@asynccontextmanager
async def loaded(source):
    model = await pixlift.pipeline(source, runtime=await webgpu_runtime(), providers=["webgpu"])
    try:
        yield model
        assert model.session.provider == "webgpu"
    finally:
        await model.close()


async def counted(call):
    """An answer, and how many bytes came back for it."""
    counts = webgpu.running().gpu.counts
    before = counts()["downloaded"]
    return await call, counts()["downloaded"] - before


@WEBGPU_IN_FIREFOX
@pytest.mark.parametrize(
    ("family", "count"),
    [
        ("vit", 7 * 4),
        ("detr", 20 * (8 + 4) * 4),
        ("dpt_segmentation", 1024 + 97 * 256),  # areas, and labels in padded rows
        ("dpt", 32 * 32 * 4),
        ("u2net", 40 * 40 * 4),  # only its first output
        ("vit_msn", 16 * 4),  # only the first token
    ],
)
async def test_a_family_gives_its_own_librarys_answer_from_a_file(family, count):
    async with loaded(folder_of(family)) as model:
        found, downloaded = await counted(model(png_writer.encode(PHOTOS[0])))
    for answer in (found, pickle.loads(pickle.dumps(found))):
        CHECKS[model.task](answer, answers(family)[0], PHOTOS[0], model.labels)
    assert downloaded == count


@WEBGPU_IN_FIREFOX
@pytest.mark.parametrize(
    ("variant", "rows", "prototypes"),
    [
        ("detect batch of two", 4 + 252 * 7 * 4, 0),
        ("segment", 4 + 252 * 16 * 4, 8 * 24 * 32 * 4),
        ("segment end-to-end", 252 * 14 * 4, 8 * 24 * 32 * 4),
    ],
)
async def test_objects_equal_ultralytics_and_prototypes_are_read_only_for_objects(
    variant, rows, prototypes
):
    photo, options, expected = yolo_answers(variant)[0]
    async with loaded(FILES[variant]) as model:
        found, count = await counted(model(pixlift.Frame(photo), **options))
        nothing, fewer = await counted(model(pixlift.Frame(photo), threshold=1))
    assert_equals(pickle.loads(pickle.dumps(found)), expected)
    assert (count, len(nothing), fewer) == (rows + prototypes, 0, rows)


@WEBGPU_ONCE
async def test_each_overlaps_frames_and_keeps_their_textures_until_they_are_drawn():
    from pixlift.backends.webgpu import pictures

    backend, photos = webgpu.running(), [scene(40, 56, seed) for seed in range(7)]
    waiting, running, most = deque(), 0, 0

    def frames():
        for photo in photos:
            waiting.append(pixlift.Frame(photo))
            yield waiting[-1]

    async with loaded(folder_of("dpt_segmentation")) as model:
        # An array's batch is made on the CPU.
        expected = [np.asarray(await model(photo)) for photo in photos[::3]]
        run = model.session._run

        async def watched(inputs, *rest):
            nonlocal running, most
            most = max(most, running := running + 1)
            try:
                return await run(inputs, *rest)
            finally:
                running -= 1
                assert "batch" not in vars(inputs["pixel_values"])

        model.session._run, masks = watched, []
        async for mask in model.each(frames()):
            while running:  # so that as many as can are ahead
                await asyncio.sleep(0.02)
            assert len(waiting) <= 4
            assert pictures.kept(backend, mask._classes().values)
            before = backend.gpu.counts()["uploaded"]
            assert pictures.uploaded(backend, waiting.popleft()._pixels)
            backend.gpu.js.submit()
            assert backend.gpu.counts()["uploaded"] == before
            masks.append(mask)
    assert most == 2
    assert_same(np.array(masks[::3]), np.array(expected))
