"""This needs three files of PP-OCR beside it, such as those in rapidocr's folder `models`.

det.onnx is a text detector, such as PP-OCRv6_det_small.onnx, and rec.onnx is a recogniser, such
as PP-OCRv6_rec_small.onnx. alphabet.txt is that recogniser's dictionary, in UTF-8, with one
character on each line. rapidocr's recogniser holds its own, which this writes out:

    entries = {entry.key: entry.value for entry in onnx.load("rec.onnx").metadata_props}
    open("alphabet.txt", "wb").write(entries["character"].encode())
"""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import pixlift
from pixlift import ui

detector = await pixlift.onnx.Session.load("det.onnx")
recogniser = await pixlift.onnx.Session.load("rec.onnx")
# Class 0 is the blank between characters, and the last is a space.
alphabet = ["", *Path("alphabet.txt").read_text("utf-8-sig").rstrip("\n").split("\n"), " "]

PADDLE: dict[str, Any] = {"like": "opencv", "channel_order": "BGR", "mean": 0.5, "std": 0.5}
for_detector = pixlift.Preprocessor(1280, fit="longest_edge", resize_to_multiple=32, **PADDLE)
for_recogniser = pixlift.Preprocessor(48, fit="height", longest_edge=3200, **PADDLE)


async def find_lines(photo: np.ndarray, turns: int = 0) -> np.ndarray:
    """The corners of each line of text, clockwise. Each is x + yj, which is easy to turn."""
    turned = np.rot90(photo, turns)
    prepared = for_detector(turned)
    (output,) = (await detector.run({"x": prepared.batch})).values()
    chances = output[0, 0]
    regions = pixlift.find_regions(chances > 0.3, values=chances, min_area=16, grow=1.6)
    quads = prepared.points_to_source(regions.quads[regions.means > 0.5]) @ np.array([1, 1j])
    return (quads - centre_of(turned)) * 1j**turns + centre_of(photo)


def centre_of(image: np.ndarray) -> complex:
    return complex(image.shape[1], image.shape[0]) / 2


def sides_of(quads: np.ndarray) -> np.ndarray:
    return np.roll(quads, -1, axis=-1) - quads


def facing(quad: np.ndarray, way: complex) -> np.ndarray:
    """The same corners, from the start of the side that runs most nearly that way."""
    return np.roll(quad, -abs(np.angle(sides_of(quad) / way)).argmin())


async def read_line(photo: np.ndarray, quad: np.ndarray) -> tuple[str, float]:
    """Straighten one line, and give its text and how sure that is."""
    batch = for_recogniser(photo, quads=[np.c_[quad.real, quad.imag]]).batch
    ((steps,),) = (await recogniser.run({"x": batch})).values()
    if steps.shape[1] != len(alphabet):
        raise ValueError(
            f"alphabet.txt has {len(alphabet) - 2} lines; rec.onnx needs {steps.shape[1] - 2}"
        )
    best = steps.argmax(axis=1)
    text = "".join(alphabet[i] for i, _ in groupby(best)).strip()
    return text, steps.max(axis=1)[best > 0].mean() if text else 0.0


async def surer_way(photo: np.ndarray, quads: Any, way: complex) -> complex:
    """That way, or its opposite if these lines are clearly read better in that."""
    lead = 0.0
    for quad in quads:
        lead += (await read_line(photo, facing(quad, way)))[1]
        lead -= (await read_line(photo, facing(quad, -way)))[1]
    return -way if lead < -0.02 * len(quads) else way


async def way_of_text(photo: np.ndarray, quads: np.ndarray) -> complex:
    """The direction in which the page is read, as a number of length 1."""
    # Squaring a side makes opposite ones agree, and those at right angles cancel.
    weights = abs(sides := sides_of(quads)).max(axis=1, keepdims=True)
    way = np.exp(0.5j * np.angle((weights * sides**2).sum()))
    return await surer_way(photo, quads[np.argsort(-weights[:, 0])[:4]], way)


def rows_of(quads: list[np.ndarray], way: complex) -> list[list[int]]:
    """Which lines lie side by side, from the top down and from left to right."""
    centres, heights = np.mean(quads, axis=1), abs(sides_of(np.array(quads))).min(axis=1)
    # Short lines tell the tilt only to a degree or so. Of those near it, take the one that puts the
    # most lines level with another.
    nudges = np.linspace(-2, 2, 41)
    tried = centres / (way * np.exp(1j * np.radians(nudges)))[:, None]
    gaps = np.diff(np.sort(tried.imag)) / np.median(heights)
    centres = tried[np.argmax(np.exp(-((4 * gaps) ** 2)).sum(axis=1) - 0.1 * nudges**2)]
    rows: list[list[int]] = []
    for i in np.argsort(centres.imag):
        if rows and (centres[i] - centres[rows[-1]].mean()).imag < min(heights[[i, *rows[-1]]]) / 2:
            rows[-1].append(i)
        else:
            rows.append([i])
    return [sorted(row, key=lambda i: centres[i].real) for row in rows]


async def lines_in(photo: np.ndarray) -> list[dict[str, Any]]:
    """Each line's text, corners and row, in the order they are read."""
    found = await find_lines(photo)
    way = await way_of_text(photo, found)
    if turns := round(np.angle(way, deg=True) / 90):  # the detector does best on upright text
        found = await find_lines(photo, turns)
    texts, quads = [], []
    for quad in found:
        width, height = abs(sides_of(quad := facing(quad, way)))[:2]
        if height > 2 * width:  # it runs across the other lines
            quad = facing(quad, await surer_way(photo, [quad], way * 1j))
        text, sureness = await read_line(photo, quad)
        if sureness > 0.5:
            texts.append(text)
            quads.append(quad)
    return [
        {"text": texts[i], "quad": np.c_[quads[i].real, quads[i].imag].tolist(), "row": number}
        for number, row in enumerate(rows_of(quads, way) if quads else [])
        for i in row
    ]


@ui.page(title="Text reader", examples=["../page.jpg"])
async def read(frame: pixlift.Frame):
    """PP-OCR finds each line of a page, however it is turned. It is straightened, and then read."""
    lines = await lines_in(np.asarray(frame))
    rows = groupby(lines, lambda line: line["row"])
    text = "\n".join("\t".join(line["text"] for line in row) for _, row in rows)
    return frame.annotate(polygons=[line["quad"] for line in lines]), text or "No text was found."
