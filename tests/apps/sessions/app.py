"""What tests/apps/test_sessions.py calls."""

import asyncio
import tracemalloc
import warnings

import numpy as np

from pixlift.onnx import Session

steps, kept = [], []
tracemalloc.start()
first = await Session.load(
    "models/two files.onnx?v=1", on_progress=lambda *step: steps.append(step)
)
peak = tracemalloc.get_traced_memory()[1]
tracemalloc.stop()


async def at_start():
    outputs = await first.run({"x": np.full(64, 2, "f4")})
    return {
        "steps": steps,
        "peak": peak,
        "y": outputs["y"].tolist(),
        "inputs": first.inputs,
        "threads": first.threads,
    }


async def load(name, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kept.append(session := await Session.load(f"models/{name}", **options))
    return [session.provider, session.threads, [str(warning.message) for warning in caught]]


async def level(session, value, side=14):
    """slow.onnx gives back the value of a flat picture."""
    outputs = await session.run({"x": np.full((1, 3, side, side), value, "f4")})
    return round(float(outputs["y"].mean()), 2)


async def jostle(options, side):
    """Two sessions at once, with runs that are cancelled, and one that is closed meanwhile."""
    loads = [asyncio.ensure_future(Session.load("models/slow.onnx", **options)) for _ in range(3)]
    await asyncio.sleep(0.05)
    loads.pop().cancel()
    one, other = await asyncio.gather(*loads)
    found = []
    for pause in (0, 0.001, 0.02):
        doomed = asyncio.ensure_future(level(one, 9, side))
        await asyncio.sleep(pause)
        doomed.cancel()
        found += await asyncio.gather(level(one, 1), level(other, 2), level(one, 3))
    found += await asyncio.gather(level(one, 4, side), one.close(), level(other, 5))
    await other.close()
    return [one.provider, found]


async def ticks_during_a_run():
    """How many times Python woke, and the run's result."""
    run, ticks = asyncio.ensure_future(level(kept[-1], 7, 300)), 0
    while not run.done():
        await asyncio.sleep(0.005)
        ticks += 1
    return [ticks, run.result()]


async def strings():
    inputs = dict.fromkeys(kept[-1].inputs, np.zeros((1, 2), "f4")) | {
        "text": np.array([["é", "b"]])
    }
    return (await kept[-1].run(inputs, ["text out", "named out"]))["text out"]


async def close():
    await kept.pop().close()
