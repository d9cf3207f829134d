"""What tests/apps/test_webgpu.py calls. `spy` is tests/harness/gpu_spy.js."""

import asyncio
import warnings
from contextlib import contextmanager

import numpy as np
from js import BroadcastChannel, OffscreenCanvas, Reflect, spy
from pyodide.http import pyfetch

import pixlift
from pixlift.onnx import Session

POOL = "models/pool.onnx"
ONES = np.ones((1, 3), "f4")
RED = pixlift.Frame(np.full((20, 30, 3), (250, 10, 10), np.uint8))


def state():
    return pixlift.diagnostics()["backends"]["webgpu"]


@contextmanager
def warning(*expected):
    """There is one warning for each of these words, and no other."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    messages = [str(one.message) for one in caught]
    assert len(messages) == len(expected), messages
    assert all(words in message for words, message in zip(expected, messages, strict=True)), (
        messages
    )


async def level(session, value, x=None):
    """pool.onnx gives back the value of a flat picture. A run takes `x` as it begins."""
    x = np.empty((1, 3, 14, 14), "f4") if x is None else x
    x[:] = value
    return float((await session.run({"pixel_values": x, "gain": ONES}))["scaled"].mean())


async def provider_on(adapter, options):
    spy.looksLike = adapter
    with warning():
        session = await Session.load(POOL, **options)
        assert await level(session, 3) == 3
    found = [session.provider, state()]
    await session.close()
    spy.looksLike = "hardware"
    return found


async def a_loss_between_calls_loses_none():
    content = bytearray(await (await pyfetch(f"/{POOL}")).bytes())
    by_url, by_bytes, idle = [await Session.load(model) for model in (POOL, content, POOL)]
    content[:] = bytes(len(content))
    assert await level(by_url, 1) == 1
    spy.lose()
    for session in (by_url, by_bytes):
        with warning("goes on on 'wasm'"):
            assert [await level(session, 2), await level(session, 3)] == [2, 3]
        assert session.provider == "wasm"
    assert "lost" in state()["reason"]
    # The idle one still has the lost device.
    with warning():
        later = await Session.load(POOL)
        assert (await level(later, 4), later.provider, state()["state"]) == (4, "webgpu", "ready")
    with warning("was lost"):
        assert await level(idle, 5) == 5
    assert (await level(later, 6), later.provider) == (6, "webgpu")
    await asyncio.gather(*(one.close() for one in (by_url, by_bytes, idle, later)))


async def a_failure_during_a_call_loses_none(method, event):
    session = await Session.load(POOL)
    assert await level(session, 9) == 9
    Reflect.set(spy.next, method, event)
    shared = np.empty((1, 3, 14, 14), "f4")
    with warning("goes on on 'wasm'"):
        runs = (level(session, value, shared) for value in range(1, 7))
        *found, _ = await asyncio.gather(*runs, session.close())
    assert (found, session.provider) == ([1, 2, 3, 4, 5, 6], "wasm")


async def weights_that_do_not_fit_load_on_wasm():
    other = await Session.load(POOL)
    Reflect.set(spy.next, "createBuffer", "fail")
    with warning("runs on 'wasm', and not on 'webgpu'"):
        session = await Session.load("models/two files.onnx", providers=["webgpu"])
    outputs = await session.run({"x": np.full(64, 2, "f4")})
    assert outputs["y"].tolist() == [2 * i + 0.5 for i in range(64)]
    await asyncio.gather(session.close(), other.close())


async def bad_input_leaves_a_model_on_the_gpu():
    session, good = await Session.load(POOL), np.ones((2, 3), "f4")

    async def scaled(gain):
        inputs = {"pixel_values": np.full((2, 3, 4, 4), 2, "f4"), "gain": gain}
        return (await session.run(inputs))["scaled"].tolist()

    with warning():
        runs = map(scaled, (good, *[np.ones((5, 3), "f4")] * 2, 2 * good))
        first, *bad, last = await asyncio.gather(*runs, return_exceptions=True)
        assert (first, last) == ([[2] * 3] * 2, [[4] * 3] * 2)
        assert [*map(type, bad)] == [ValueError] * 2
        unseen = asyncio.ensure_future(scaled(np.ones((5, 3), "f4")))
        await asyncio.sleep(0)
        unseen.cancel()
        assert await scaled(3 * good) == [[6] * 3] * 2
    assert (session.provider, state()["state"]) == ("webgpu", "ready")
    await session.close()


async def a_model_in_a_worker_outlives_its_device():
    session = await Session.load(POOL, worker=True)
    assert (await level(session, 1), session.provider) == (1, "webgpu")
    BroadcastChannel.new("lose the device").postMessage(0)
    with warning("goes on on 'wasm'"):
        async with asyncio.timeout(30):
            while session.provider == "webgpu":
                assert await level(session, 2) == 2
    await session.close()


async def colours(options):
    """A pipeline's providers, before and after its device is lost under `each`."""
    model = await pixlift.pipeline("colours", **options)
    before = model.session.provider

    def frames():
        for number in range(8):
            if number == 4:
                spy.lose()
            yield RED

    with warning(*["goes on on 'wasm'"] * (before == "webgpu")):
        assert [found.labels[0] async for found in model.each(frames())] == ["red"] * 8
    await model.close()
    return [before, model.session.provider]


async def fp16_that_does_not_compile():
    """Several calls are under way when it shows."""
    model = await pixlift.pipeline("colours")
    Reflect.set(spy.next, "createComputePipelineAsync", "fail")
    with warning():
        assert [found.labels[0] async for found in model.each([RED] * 4)] == ["red"] * 4
    assert (model.session.provider, state()["state"]) == ("webgpu", "ready")
    await model.close()


async def gpu_memory():
    """After every 200 of 2,000 frames: how many buffers and textures exist, and the bytes held."""
    model, canvas, marks = await pixlift.pipeline("matting"), OffscreenCanvas.new(1, 1), []
    frames = [pixlift.Frame(np.full((16, 16, 3), n % 256, np.uint8)) for n in range(2000)]
    number = 0
    with warning():
        async for matte in model.each(frames):
            pixlift.draw(frames[number].blend(RED, matte), canvas)
            if (number := number + 1) % 200 == 0:
                marks.append([spy.alive, state()["bytes"]["held"]])
    assert (model.session.provider, state()["state"]) == ("webgpu", "ready")
    await model.close()
    return marks
