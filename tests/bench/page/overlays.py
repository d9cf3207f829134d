"""`draw` of a frame with a model's result over it, beside `draw` of the frame alone.

Each result is decoded by its pipeline's own task, from outputs that stand in for a model's.
"""

import asyncio
import statistics
import time

import js
import numpy as np
from pyodide.ffi import to_js

import pixlift
from pixlift.tasks.segmentation import Segmentation
from pixlift.tasks.ultralytics.export import Export
from pixlift.tasks.ultralytics.segment import Segment

WARM_UP, PAUSE_SECONDS = 10, 0.01
CLASSES = ("road", "building", "sky", "tree", "person", "car")
INSTANCES, PROTOTYPES = 30, 32

random = np.random.default_rng(0)
canvas = js.OffscreenCanvas.new(1, 1)


def blobs(channels, side, cells):
    coarse = random.normal(0, 1, (cells, cells, channels)).astype(np.float32)
    return np.ascontiguousarray(pixlift.resize(coarse, (side, side), "bicubic").transpose(2, 0, 1))


def yolo_outputs():
    """Boxes span 10 to 30% of each side of the picture, and masks fill about half of each."""
    sides = random.uniform(0.1, 0.3, (INSTANCES, 2))
    corners = random.uniform(0, 1 - sides)
    boxes = np.hstack([corners, corners + sides]) * (640, 360, 640, 360) + (0, 140, 0, 140)
    scores, classes = random.uniform(0.5, 1, INSTANCES), random.integers(0, 6, INSTANCES)
    rows = np.column_stack([boxes, scores, classes, random.normal(0, 1, (INSTANCES, PROTOTYPES))])
    return {"output0": np.float32(rows), "output1": blobs(PROTOTYPES, 160, 20)}


config = {"model_type": "segformer", "id2label": dict(enumerate(CLASSES))}
TASKS = {
    "alone": None,
    "classes": (
        Segmentation(config, pixlift.Preprocessor((512, 512))),
        {"logits": blobs(6, 128, 8)},
    ),
    "instances": (
        Segment(Export({"end2end": "True"}, [*CLASSES], (640, 640), False, "RGB")),
        yolo_outputs(),
    ),
}


def new_result(frame, task, outputs):
    return task.decode(outputs, task.prepare(frame), frame.shape[:2], **task.options)


async def new_frame(camera_frame):
    picture = camera_frame()
    try:
        return await pixlift.snapshot(picture)
    finally:
        picture.close()


async def time_one(camera_frame, name):
    frame = await new_frame(camera_frame)
    result = new_result(frame, *TASKS[name]) if TASKS[name] else None
    await asyncio.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    pixlift.draw(frame if result is None else frame.annotate(result), canvas)
    canvas.getContext("2d").getImageData(0, 0, 1, 1)  # a browser may put its drawing off
    return (time.perf_counter() - start) * 1000


async def check(camera_frame):
    """The results are what the rows say, and the canvas shows them."""
    frame = await new_frame(camera_frame)
    mask, found = (new_result(frame, *TASKS[name]) for name in ("classes", "instances"))
    assert len(found.masks) == INSTANCES
    for result in (mask, found):
        pixlift.draw(frame.annotate(result), canvas)
        shown = pixlift.from_pixels(canvas).astype(np.int16)
        assert np.abs(shown - np.asarray(frame.annotate(result))).mean() < 1
        assert (np.abs(shown - np.asarray(frame)).max(axis=2) > 10).mean() > 0.25
    assert len(np.unique(mask)) == len(CLASSES)


async def measure(camera_frame, rounds):
    """The median milliseconds of each of TASKS. They take turns, in random order."""
    await check(camera_frame)
    times = {name: [] for name in TASKS}
    for _ in range(WARM_UP + rounds):
        for name in random.permutation([*TASKS]).tolist():
            times[name].append(await time_one(camera_frame, name))
    medians = {name: statistics.median(found[WARM_UP:]) for name, found in times.items()}
    return to_js(medians, dict_converter=js.Object.fromEntries)
