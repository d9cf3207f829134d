"""What models.js times. slow.onnx is six convolutions, and pool is next to no work."""

import asyncio
import itertools
import statistics
import time

import numpy as np

import pixlift
from pixlift.onnx import Session

SLOW = {"x": np.ones((1, 3, 200, 200), np.float32)}
QUICK = {"pixel_values": np.ones((1, 3, 640, 640), np.float32), "gain": np.ones((1, 3), np.float32)}


async def race(sessions, inputs, rounds):
    """The median milliseconds of each. They take turns, and are then closed."""
    times = [[] for _ in sessions]
    for _, (session, found) in itertools.product(range(rounds), zip(sessions, times, strict=True)):
        start = time.perf_counter()
        await session.run(inputs)
        found.append(1000 * (time.perf_counter() - start))
    await asyncio.gather(*(session.close() for session in sessions))
    return [statistics.median(found[rounds // 4 :]) for found in times]


async def times():
    threaded = [await Session.load("slow.onnx", worker=True, threads=n) for n in (1, 2)]
    threads = await race(threaded, SLOW, 20)
    placed = [await Session.load("pool", worker=worker, threads=1) for worker in (False, True)]
    return {"threads": threads, "places": await race(placed, QUICK, 200)}


async def preview(video, canvas):
    """Frames a second alone, and then beside a model that never rests."""

    async def rate():
        shown = []
        async for frame in pixlift.frames(video):
            pixlift.draw(frame, canvas)
            shown.append(time.perf_counter())
            if len(shown) == 130:
                return 119 / (shown[-1] - shown[10])
        raise RuntimeError("the camera stopped")

    session, runs, alone = await Session.load("slow.onnx", worker=True), [], await rate()
    beside = asyncio.ensure_future(rate())
    while not beside.done():
        start = time.perf_counter()
        await session.run({"x": np.ones((1, 3, 300, 300), np.float32)})
        runs.append(1000 * (time.perf_counter() - start))

    run, ticks = asyncio.ensure_future(session.run(SLOW)), [time.perf_counter()]
    while not run.done():
        await asyncio.sleep(0.005)
        ticks.append(time.perf_counter())
    gap = 1000 * float(np.diff(ticks).max())
    return {"rates": [alone, beside.result()], "run": statistics.median(runs), "gap": gap}
