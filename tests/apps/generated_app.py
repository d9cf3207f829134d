"""The app of test_generated.py. The samples of docs/pages.md are added to it as further tabs."""

from __future__ import annotations

import asyncio
import enum
import time
from typing import Annotated, Literal

import numpy as np

import pixlift
from pixlift import ui

MARKUP = "<img src=x id=injected>"
runs = []


class Channel(enum.Enum):
    RED, GREEN = 0, 1


@ui.page(examples=["my photo.png", "lost.png"])
def photo(frame: pixlift.Frame, point: ui.Click = None, level: int | None = None):
    """<img src=x id=injected> stays text."""
    if level == 13:
        return 1 / 0
    picture = None if level is None else np.full((*frame.shape[:2], 4), level, np.uint8)
    return picture, f"{frame.shape} {point and tuple(point)} index {frame.index}"


@ui.page(title=MARKUP)
def controls(
    share: Annotated[float, ui.Slider(0, 1)] = 0.125,
    count: int = 2,
    loud: bool = False,
    word: str = MARKUP,
    side: Literal["left", "right"] = "right",
    channel: Channel = Channel.GREEN,
):
    classes = pixlift.Classes(np.float32([0.75, 0.25]), np.int32([1, 0]), [MARKUP, "dog"])
    found = pixlift.Detections([[1, 2, 30, 40]], [0.5], labels=[MARKUP])
    text = repr((share, count, loud, word, side, channel))
    return text, classes, found, {MARKUP: 0.5}, ui.Download(f"{MARKUP}.txt", word)


@ui.page
def slow(value: Annotated[int, ui.Slider(0, 100)] = 0):
    runs.append(value)
    end = time.monotonic() + 0.4
    while time.monotonic() < end:
        pass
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
async def slow_video(frame: pixlift.Frame, seconds: float = 0.3):
    await asyncio.sleep(seconds)
    return 255 - np.asarray(frame), f"frame {frame.index}"
