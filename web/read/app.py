from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import pixlift

# Class 0 is the blank between characters, and the last is a space.
alphabet = ["", *Path("alphabet.txt").read_text("utf-8").rstrip("\n").split("\n"), " "]
detector = await pixlift.onnx.Session.load("det.onnx")
recogniser = await pixlift.onnx.Session.load("rec.onnx")

PADDLE: dict[str, Any] = {"like": "opencv", "channel_order": "BGR", "mean": 0.5, "std": 0.5}
for_detector = pixlift.Preprocessor(1280, fit="longest_edge", resize_to_multiple=32, **PADDLE)
for_recogniser = pixlift.Preprocessor(48, fit="height", longest_edge=3200, **PADDLE)


async def find_lines(photo: np.ndarray) -> np.ndarray:
    """The four corners of each line of text, from the top down."""
    prepared = for_detector(photo)
    (output,) = (await detector.run({"x": prepared.batch})).values()
    chances = output[0, 0]
    regions = pixlift.find_regions(chances > 0.3, values=chances, min_area=16, grow=1.6)
    quads = prepared.points_to_source(regions.quads[regions.means > 0.5])
    return quads[np.argsort(quads[:, 0, 1])]


async def read_line(photo: np.ndarray, quad: np.ndarray) -> str:
    """Straighten one line and read it. A doubtful reading gives no text."""
    batch = for_recogniser(photo, quads=[quad], turn_tall=1.5).batch
    ((steps,),) = (await recogniser.run({"x": batch})).values()
    if steps.shape[1] != len(alphabet):
        raise ValueError(
            f"alphabet.txt has {len(alphabet) - 2} lines; rec.onnx needs {steps.shape[1] - 2}"
        )
    best = steps.argmax(axis=1)
    text = "".join(alphabet[i] for i, _ in groupby(best)).strip()
    return text if text and steps.max(axis=1)[best > 0].mean() > 0.5 else ""


async def read(file: object, canvas: object) -> list[dict[str, Any]]:
    """Draw the photo with its lines outlined, and list them."""
    photo = await pixlift.read_image(file)
    lines = [
        {"text": text, "quad": quad.tolist()}
        for quad in await find_lines(photo)
        if (text := await read_line(photo, quad))
    ]
    pixlift.draw(photo, canvas)
    pixlift.annotate(canvas, polygons=[line["quad"] for line in lines])
    return lines
