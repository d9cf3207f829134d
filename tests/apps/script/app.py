import asyncio
import contextlib
import ctypes
import dataclasses
import enum
import gc
import os
import time
import weakref
import zlib

import js
import numpy as np
import pyodide_js

import pixlift

kept = []
events = []
watched = []
barriers = {}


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


async def middle_of(video):
    frame = video if isinstance(video, pixlift.Frame) else await anext(pixlift.frames(video))
    return np.asarray(frame)[48, 32].tolist()


def read_kept():
    return colour_of(kept[0])


def colours_of(sources):
    return [pixlift.from_pixels(source)[0, 0].tolist() for source in sources]


def runs_of(source):
    """Its shape, and the colour and the length of each run of equal pixels."""
    pixels = pixlift.from_pixels(source)
    flat = pixels.reshape(-1, 3)
    runs = np.split(flat, np.flatnonzero(np.diff(flat, axis=0).any(axis=1)) + 1)
    return pixels.shape, [(run[0].tolist(), len(run)) for run in runs]


async def texts_of(files):
    return [await file.text() for file in files]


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
    """Each frame's shape, index and first value."""
    async for frame in pixlift.frames(video):
        pixels = pixlift.from_pixels(frame)
        watched.append({"shape": pixels.shape, "index": frame.index, "red": pixels[0, 0, 0]})
        time.sleep(pause)
        if len(watched) == count:
            break
    seen, watched[:] = watched[:], []
    return seen


def count_watched():
    return len(watched)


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


def snapshots():
    return pixlift.diagnostics()["snapshots"]


def class_of(value):
    return type(value).__name__ if isinstance(value, pixlift.Frame) else value.constructor.name


def block(seconds, *event):
    events.extend(event)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        pass


def doze(seconds, event):
    """Unlike `block`, this lets messages in where the browser can suspend wasm."""
    events.append(event)
    time.sleep(seconds)


async def hold(frame, count):
    """Keep a frame until `count` calls hold one, and then tell it from the others."""
    await barriers.setdefault(count, asyncio.Barrier(count)).wait()
    return f"{frame.time} {zlib.crc32(pixlift.from_pixels(frame))}"


def frame_in_full(frame):
    return [frame.shape, frame.time, frame.index], np.asarray(frame)


def with_left_half_hidden(frame):
    return {"plain": frame, "edited": frame.redact([[0, 0, 16, 16]], style="fill", shape="box")}


def sum_of(source):
    return pixlift.from_pixels(source).sum()


async def watch_twice(video):
    async def count(most, pause):
        seen = 0
        async for frame in pixlift.frames(video):
            await asyncio.sleep(pause)
            pixlift.from_pixels(frame)
            seen += 1
            if seen == most:
                break
        return seen

    return await asyncio.gather(count(6, 0), count(3, 0.2))


async def leave_loops_behind(video):
    """One is running when the call ends, and one begins afterwards."""
    begun = asyncio.Event()

    async def loop():
        async for _ in pixlift.frames(video):
            begun.set()

    kept[:] = [asyncio.ensure_future(loop()), loop]
    await begun.wait()


async def how_loops_ended():
    running, loop = kept
    both = asyncio.gather(running, loop(), return_exceptions=True)
    return [str(error) for error in await asyncio.wait_for(both, 20)]


def knotted(kind):
    holder = {"dataclass": Detection("", 0, None), "array": np.empty(1, object)}.get(kind, [None])
    if kind == "dataclass":
        holder.box = {"again": holder}
    elif kind == "deep":
        for _ in range(3000):
            holder = [holder]
    else:
        holder[0] = holder
    return holder


def fail_obscurely(method):
    def refuse(*_):
        raise KeyError

    def refuse_the_cause(self, name):
        return refuse() if name == "__cause__" else Exception.__getattribute__(self, name)

    methods = {"__str__": refuse, "__getattribute__": refuse_the_cause}
    raise type("ObscureError", (Exception,), {method: methods[method]})("the cause")


def awkward():
    shared = [1]
    table = np.array([(1, 2), (3, 4)], [("x", "u1"), ("y", "f4")])
    return {
        "keys": {1: "a", "1": "b"},
        "bool": {True: "a", "true": "b"},
        "distinct": {1: "a", "2": "b"},
        "masked": np.ma.masked_array(np.float32([1, 2]), [True, False]),
        "unmasked": np.ma.masked_array(np.uint8([1, 2])),
        "mean": np.ma.masked_array([1], [True]).mean(),
        "words": np.ma.masked_array(["a", "b"], [True, False]),
        "fields": np.ma.masked_array(table, [(False, False), (False, True)]),
        "row": table[0],
        "twice": [shared, shared],
    }


def lossy(kind):
    return {
        "enum": {enum.Enum("Size", {"HALF": 0.5}).HALF: "a", 0.5: "b"},
        "mask": np.ma.masked_array(np.uint8([1, 2]), [True, False]),
    }[kind]


notes = []


def taken_notes():
    taken, notes[:] = notes[:], []
    return taken


def each(picture, count):
    try:
        for number in range(count):
            notes.append(number)
            yield pixlift.from_pixels(picture) + number
    finally:
        notes.append("closed")


async def each_async(picture, count):
    with contextlib.closing(each(picture, count)) as items:
        try:
            for item in items:
                await asyncio.sleep(0)
                yield item
        finally:
            await asyncio.sleep(0.005)


def is_kept():
    gc.collect()
    return kept[0]() is not None


def keep_and_count(picture):
    kept[:] = [weakref.ref(picture)]
    return (picture for _ in range(3))


def counting_for_a_minute():
    from pixlift import ui

    try:
        yield "begun"
        for _ in ui.progress(range(6000)):
            end = time.monotonic() + 0.01
            while time.monotonic() < end:
                pass
        notes.append("finished")
    finally:
        notes.append("closed")


async def stubborn():
    try:
        yield "begun"
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(60)
        yield "unwanted"
    finally:
        notes.append("closed")


def spoilt(how):
    try:
        yield 1
        if how == "raise":
            raise ValueError("on purpose")
        yield js.fetch if how == "js" else object()
        yield 2
    finally:
        notes.append("closed")
