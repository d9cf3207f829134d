"""What tests/apps/test_store.py calls, in a worker or on a page."""

import asyncio
import os
from pathlib import Path

import js
import numpy as np

import pixlift
from pixlift.host.browser import store

steps = []


async def _answer(source):
    steps.clear()
    options = {"on_progress": lambda *step: steps.append(step)}
    if ".onnx" in str(source):
        model = await pixlift.onnx.Session.load(source, **options)
        found = (await model.run({"pixel_values": np.zeros((1, 1, 1, 1), "f4")}))["pooler_output"]
    else:
        model = await pixlift.pipeline(source, **options)
        found = await model(np.zeros((4, 4, 3), "u1"))
    await model.close()
    return found.flat[0].item()


async def answers(*sources):
    """Of models that load at once. It ends when they have been written to the store."""
    try:
        return await asyncio.gather(*map(_answer, sources))
    finally:
        await asyncio.gather(*store._writes.values())


async def beside_the_script(name):
    return await answers(Path(__file__).with_name(name))


async def each(source):
    model = await pixlift.pipeline(source)
    found = [float(one[0]) async for one in model.each(np.zeros((3, 4, 4, 3), "u1"))]
    await model.close()
    return found


def progress():
    return steps


def use_hub(url):
    os.environ["HF_ENDPOINT"] = url


async def with_member(owner, name, body, *sources):
    """The answers, while a member of JavaScript's is `body`'s value. `original` is in its scope."""
    owner = js.eval(owner)
    original = js.Reflect.get(owner, name)

    def define(value):
        js.Function("o, n, value", "Object.defineProperty(o, n, { value, configurable: true })")(
            owner, name, value
        )

    define(js.Function("original", f"return {body}")(original))
    try:
        return await asyncio.wait_for(asyncio.gather(*map(_answer, sources)), 30)
    finally:
        define(original)
