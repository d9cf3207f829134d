"""A Session whose inputs and outputs lie on the GPU. tests/apps/test_webgpu.py has its failures."""

import asyncio

import numpy as np
import pytest

import pixlift
from pixlift.backends import webgpu
from pixlift.host.engine import GpuError
from tests.harness.gpu_tools import WEBGPU_ONCE, webgpu_runtime
from tests.harness.js_tools import evaluate, js, replaced
from tests.harness.model_folders import graph
from tests.harness.samples import assert_same, noise

pytestmark = WEBGPU_ONCE

PREPARE = pixlift.Preprocessor((6, 7))
PHOTO, GAIN = noise((20, 20, 3)), np.float32([[1, 2, 4]])


async def load(name):
    runtime = await webgpu_runtime()
    return await pixlift.onnx.Session.load(graph(name), runtime=runtime, providers=["webgpu"])


def inputs():
    return {"pixel_values": PREPARE(pixlift.Frame(PHOTO)), "gain": GAIN}


def peaks():
    return PREPARE(PHOTO).batch.max(axis=(2, 3))


def downloaded():
    return pixlift.diagnostics()["backends"]["webgpu"]["bytes"]["downloaded"]


async def test_hardware_is_passed_over_quietly_by_a_runtime_or_a_site_that_lacks_webgpu():
    url = "new URL('/onnx/ort.wasm.bundle.min.mjs', location.href).href"
    url_of = f"(role) => (role === 'onnx' ? {url} : original(role))"
    runtimes = await webgpu_runtime(), await evaluate(f"import({url})"), None
    with (
        replaced("spy", "looksLike", "'hardware'"),
        replaced("pyodide.pyimport('pixlift_site')", "urlOf", url_of),
    ):
        for runtime, provider in zip(runtimes, ("webgpu", "wasm", "wasm"), strict=True):
            session = await pixlift.onnx.Session.load(graph("pool"), runtime=runtime)
            assert session.provider == provider
            assert_same((await session.run(inputs()))["peaks"], peaks())
            await session.close()
    with pytest.raises(ValueError, match="starts by itself"):
        pixlift.set_backend("webgpu")


async def test_a_batch_is_made_there_and_what_is_asked_for_is_read_in_one_wait():
    session, given = await load("pool"), inputs()
    for names in (["scaled"], ["peaks", "scaled"]):
        before, maps = downloaded(), js.spy.maps
        outputs = await session.run(given, names)
        assert (downloaded() - before, js.spy.maps - maps) == (12 * len(names), 1)
        assert_same(outputs["scaled"], peaks() * GAIN)
    assert "batch" not in vars(given["pixel_values"])
    await session.close()


@pytest.mark.parametrize("rows", [0, 3])
async def test_every_dtype_comes_back(rows):
    session = await load("identities")
    given = {
        name: (noise((rows, 2)) % 100).astype(one.dtype) for name, one in session.inputs.items()
    }
    outputs = await session.run(given)
    for name, array in given.items():
        assert_same(outputs[f"{name} out"], array)
    assert session.provider == "webgpu"
    await session.close()


async def test_a_reduction_takes_an_outputs_place_unless_it_declines_or_fails():
    async def total(tensor):
        return float((await webgpu.running().gpu.read(tensor)).sum())

    async def decline(tensor):
        return NotImplemented

    async def fail(tensor):
        raise GpuError("no room")

    session = await load("pool")
    found = await session._run(inputs(), None, {"peaks": total, "scaled": decline})
    assert found["peaks"] == float(peaks().sum())
    assert_same(found["scaled"], peaks() * GAIN)
    with pytest.warns(pixlift.PixliftWarning, match="goes on on 'wasm'.*no room"):
        found = await session._run(inputs(), None, {"peaks": fail})
    assert_same(found["peaks"], peaks())
    await session.close()


async def test_the_next_run_is_submitted_while_one_is_being_read():
    session, second_is_there = await load("pool"), asyncio.Event()

    async def wait(tensor):
        await second_is_there.wait()
        return NotImplemented

    async def arrive(tensor):
        second_is_there.set()
        return NotImplemented

    doubled = inputs() | {"gain": 2 * GAIN}
    runs = (
        session._run(inputs(), None, {"scaled": wait}),
        session._run(doubled, None, {"scaled": arrive}),
    )
    first, second = await asyncio.wait_for(asyncio.gather(*runs), 20)
    assert_same(first["scaled"], peaks() * GAIN)
    assert_same(second["scaled"], peaks() * GAIN * 2)
    await session.close()


async def test_a_run_that_is_cancelled_at_any_step_leaves_nothing():
    session = await load("pool")

    async def cancel_at_each_step():
        for steps in range(6):
            run = asyncio.ensure_future(session.run(inputs()))
            for _ in range(steps):
                await asyncio.sleep(0)
            run.cancel()
            assert_same((await session.run(inputs()))["peaks"], peaks())

    await cancel_at_each_step()
    before = js.spy.alive
    for _ in range(2):
        await cancel_at_each_step()
    assert js.spy.alive <= before + 2  # a pool may meet a busier moment
    await session.close()
