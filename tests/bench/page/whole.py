"""pixlift's side of whole.js. Each answer is given in full, at the photo's size."""

import time

import numpy as np
from pyodide.ffi import to_js

import pixlift

loaded, last = {}, []


async def load(name):
    while loaded:
        await loaded.popitem()[1].close()
    loaded["model"] = await pixlift.pipeline(name, precision="fp32")


async def run(photo):
    model = loaded["model"]
    found = await model(photo, **{"threshold": 0.7} if model.task == "object-detection" else {})
    last[:] = [np.asarray(found) if isinstance(found, pixlift.Mask) else found]


def answer():
    """The last one, in the form that whole.js compares."""
    (found,) = last
    if isinstance(found, pixlift.Classes):
        return to_js([*zip(found.labels, found.scores.tolist(), strict=True)])
    if isinstance(found, pixlift.Detections):
        return to_js([*zip(found.labels, found.boxes.tolist(), strict=True)])
    return to_js(found.astype("f4").ravel())


async def loop_and_each(photo, count):
    """The milliseconds a photo. The time of `each` includes the start of its workers."""
    model, times = loaded["model"], [time.perf_counter()]
    for _ in range(count):
        await model(photo)
    times.append(time.perf_counter())
    async for _ in model.each([photo] * count):
        pass
    times.append(time.perf_counter())
    return to_js((np.diff(times) * 1000 / count).tolist())
