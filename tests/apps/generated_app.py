"""The app of test_generated.py. The samples of docs/pages.md are added to it as further tabs."""

from __future__ import annotations

import asyncio
import enum
import gc
import time
from typing import Annotated, Literal

import js
import numpy as np
import pyodide_js

import pixlift
from pixlift import ui

MARKUP = "<img src=x id=injected>"
runs = []
messages = js.Array.new()  # every one that the worker gets, once the tab Memory has been opened
keep = messages.push.bind(messages)


class Channel(enum.Enum):
    RED, GREEN = 0, 1


@ui.page(examples=["my photo.png", "lost.png"])
def photo(frame: pixlift.Frame, point: ui.Click = None, level: int | None = None):
    """<img src=x id=injected> stays text."""
    if level == 13:
        return 1 / 0
    picture = None if level is None else np.full((20, 30, 4), level, np.uint8)
    return picture, f"{frame.shape} {point and tuple(point)} index {frame.index}"


@ui.page(title=f"{MARKUP} 控件 🎛")
def 控件(
    share: Annotated[float, ui.Slider(0, 1)] = 0.125,
    count: int = 2,
    loud: bool = False,
    word: str = MARKUP,
    side: Literal["left", "right"] = "right",
    channel: Channel = Channel.GREEN,
):
    classes = pixlift.Classes(np.float32([0.75, 0.25]), np.int32([1, 0]), [MARKUP, "dog"])
    found = pixlift.Detections([[-0.3, 2, 30, 40]], [0.5], labels=[MARKUP])
    text = repr((share, count, loud, word, side, channel))
    return text, classes, found, {MARKUP: 0.5}, ui.Download(f"{MARKUP}.txt", word)


@ui.page
def slow(value: Annotated[int, ui.Slider(0, 100)] = 0):
    runs.append(value)
    time.sleep(2 if value == 100 else 0.2)
    return f"value {value} after {len(runs)} runs"


@ui.page
async def endless():
    try:
        yield "first"
        yield f"second, closed {runs.count('closed')} times"
        async for _ in ui.progress(range(10_000)):
            time.sleep(0.01)
    finally:
        runs.append("closed")


@ui.page
async def slow_video(frame: pixlift.Frame, seconds: float = 0.2):
    await asyncio.sleep(seconds)
    return 255 - np.asarray(frame), f"frame {frame.index}"


@ui.page
async def fetching(what: Literal["nothing", "a model", "a photo"] = "nothing"):
    if what == "a model":
        await pixlift.pipeline("detr")
    return (await pixlift.read_image("my photo.png")).shape if what == "a photo" else None


@ui.page
def edits(frame: pixlift.Frame):
    return frame.annotate(boxes=[[2, 2, 20, 20]]), np.ones((8, 8)), f"frame {frame.index}"


@ui.page
def memory(turn: int = 0):
    js.addEventListener("message", keep)
    taken = [getattr(message.data, "taken", None) for message in messages]
    still_open = sum(bool(one.picture.codedWidth) for one in taken if one)
    seen, heap = sum(map(bool, taken)), pyodide_js._module.HEAPU8.length
    del taken
    gc.collect()
    frames = sum(isinstance(one, pixlift.Frame) for one in gc.get_objects())
    proxies = pyodide_js._module.hiwire.num_keys()
    return f"turn {turn}: {seen} {still_open} {heap} {proxies} {frames}"
