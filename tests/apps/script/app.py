import asyncio
import ctypes
import dataclasses
import gc
import os
import time

import js
import numpy as np
import pyodide_js

import pixlift

kept = []
events = []


@dataclasses.dataclass
class Detection:
    label: str
    score: np.float32
    box: np.ndarray


def echo(value):
    return value


def describe(*values):
    return [repr(value) for value in values]


def colour_of(source):
    kept[:] = [source]
    pixels = pixlift.from_pixels(source)
    return [*pixels.shape, *pixels[0, 0]]


def read_kept():
    return colour_of(kept[0])


async def text_of(blob):
    return await blob.text()


def paint(canvas, level):
    pixlift.draw(np.full((3, 5), level, np.uint8), canvas)


def results():
    return {
        "nested": [(np.arange(6, dtype=">i2").reshape(2, 3).T,)],
        "scalars": [np.float32(0.5), np.int64(7), np.bool_(True), None],
        "found": Detection("cat", np.float32(0.25), np.array([1.0, 2.0])),
        "image": pixlift.to_pixels(np.array([[7, 9]], np.uint8)),
        "bytes": b"ab",
        "labels": np.array(["a", "b"]),
        "by_class": {3: "dog"},
    }


def unsendable(javascript):
    return js.Object if javascript else object()


def fail():
    def inner():
        pixlift.crop_and_resize(np.zeros((2, 2, 1)), [[0, 0, 1]], crop_size=(1, 1))

    inner()


def leave():
    raise SystemExit(3)


async def wait(seconds):
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        events.append("cancelled")
        raise


def note(event, *_):
    events.append(event)


def take_events():
    taken, events[:] = events[:], []
    return taken


async def die(how):
    await asyncio.sleep(0.01)
    {
        "trap": lambda: ctypes.string_at(2**32 - 8, 4),
        "exit": lambda: os._exit(1),
        "close": js.close,
    }[how]()


async def watch(video, count, pause=0):
    """Each frame's shape and first value, and whether the one before it had been closed."""
    seen, last = [], None
    async for frame in pixlift.frames(video):
        closed = last is None or not (getattr(last, "codedWidth", 0) or getattr(last, "width", 0))
        pixels = pixlift.from_pixels(frame)
        seen.append({"shape": pixels.shape, "closed": closed, "red": pixels[0, 0, 0]})
        last = frame
        time.sleep(pause)
        if len(seen) == count:
            break
    return seen


def crop_and_draw(source, canvas):
    crops = pixlift.crop_and_resize(source, [[0, 0, 1, 1]], crop_size=(16, 16))
    pixlift.draw(crops[0], canvas, max_value=255)
    return crops


def footprint():
    """The heap's size, and how many JavaScript objects Python holds."""
    gc.collect()
    return [pyodide_js._module.HEAPU8.length, pyodide_js._module.hiwire.num_keys()]


def use_heap(megabytes):
    """Hold this much more, or less if the heap fills first. With 0, let go of it all."""
    if not megabytes:
        kept.clear()
    try:
        for _ in range(megabytes):
            kept.append(np.empty(1 << 20, np.uint8))
    except MemoryError:
        del kept[-2:]  # room to report back


def format_and_colour(frame):
    return [frame.format, *pixlift.from_pixels(frame)[0, 0]]


def snapshots():
    return pixlift.diagnostics()["snapshots"]
