"""What the scanner's and the reader's Python work out, on the desktop, which needs no browser."""

import asyncio
import io
import shutil
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

import pixlift
from tests.apps.printed import printed
from tests.desktop.users_tests import apps_forgotten
from tests.harness.model_folders import graph
from tools.toolchain import ROOT

A4 = 297 / 210
SIZE = np.array([1200, 1600])
# Clockwise from the page's top left.
COLOURS = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]
# Every text starts with "<" and ends otherwise, which is how `Literate` tells the right way up.
RECEIPT = [("<b", "<é"), ("<bb", "<éb"), ("<bé", "<<b"), ("<<é", "<éé")]


@pytest.fixture(scope="module", autouse=True)
def _isolated():
    with apps_forgotten():
        yield


@pytest.fixture(scope="module")
def scanner():
    return asyncio.run(pixlift.testing.load(ROOT / "web/scan/app.py"))


def photographed(shape, lean, swing, roll, millimetres):
    """The corners of a page in a pinhole camera's picture, as fractions. Angles are in degrees."""
    points = np.array([[-1, -shape, 0], [1, -shape, 0], [1, shape, 0], [-1, shape, 0]]) / 2
    for axes, degrees in (([1, 2], lean), ([0, 2], swing), ([0, 1], roll)):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        points[:, axes] = points[:, axes] @ [[cos, -sin], [sin, cos]]
    focal = millimetres / np.hypot(36, 24) * np.hypot(*SIZE)
    points += 0.03, -0.02, 1.2 * max(shape, 1) * millimetres / 26
    return (focal * points[:, :2] / points[:, 2:] / SIZE + 0.5).round(3)


def scan(scanner, picture, corners, turns=0):
    asyncio.run(scanner.take(pixlift.testing.Canvas(picture)))
    png = asyncio.run(scanner.save(np.asarray(corners).tolist(), "png", turns))
    return np.asarray(Image.open(io.BytesIO(png)))


@pytest.mark.parametrize(
    ("shape", "lean", "swing", "roll", "millimetres"),
    [
        (A4, 0, 0, 0, 26),
        *((A4, 30, 0, 0, lens) for lens in (24, 26, 35)),
        (A4, 45, 0, 10, 26),
        (A4, 0, 30, 0, 26),
        *((A4, 30, 20, -5, lens) for lens in (16, 26, 52)),
        (1 / A4, 30, 0, 0, 26),
        (1, 35, -15, 0, 26),
        (3, 30, 0, 0, 26),
    ],
)
def test_a_tilted_page_gets_its_true_shape(scanner, shape, lean, swing, roll, millimetres):
    corners = photographed(shape, lean, swing, roll, millimetres)
    height, width, _ = scan(scanner, np.zeros((*SIZE[::-1], 3), np.uint8), corners).shape
    assert height / width == pytest.approx(shape, rel=0.05)
    top, right, bottom, left = np.linalg.norm((corners - np.roll(corners, -1, 0)) * SIZE, axis=1)
    assert width + 1 > max(top, bottom)
    assert height + 1 > max(left, right)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 3, 2, 1], [1, 0, 3, 2], [3, 2, 1, 0]])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_page_is_never_mirrored(scanner, order, turns):
    picture = np.uint8(COLOURS)[[[0, 1], [3, 2]]].repeat(40, 0).repeat(30, 1)
    corners = np.array([[0.2, 0.1], [0.8, 0.15], [0.9, 0.9], [0.1, 0.85]])[order]
    page = scan(scanner, picture, corners, turns)
    assert page[[0, 0, -1, -1], [0, -1, -1, 0]].tolist() == np.roll(COLOURS, turns, 0).tolist()


class Literate:
    """A recogniser that is less sure of what is upside down, as a real one is."""

    def __init__(self, session):
        self._session = session

    async def run(self, inputs):
        ((name, steps),) = (await self._session.run(inputs)).items()
        first = next((i for i in steps[0].argmax(axis=1) if i), None)
        return {name: steps if first == 1 else 0.7 * steps}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("read")
    (folder / "det.onnx").write_bytes(graph("text detector"))
    (folder / "rec.onnx").write_bytes(graph("text recogniser"))
    (folder / "alphabet.txt").write_text("<\nb\né\n", "utf-8")
    app = asyncio.run(pixlift.testing.load(shutil.copy(ROOT / "web/read/app.py", folder)))
    app.recogniser = Literate(app.recogniser)
    return app


def rows_in(reader, page):
    lines = asyncio.run(reader.lines_in(np.asarray(page)))
    rows = groupby(lines, lambda line: line["row"])
    return [tuple(line["text"] for line in row) for _, row in rows], lines


@pytest.mark.parametrize("degrees", [0, 2, -2, 15, 90, 180, 182, -88])
def test_a_receipt_is_read_in_rows_whichever_way_it_lies(reader, degrees):
    places = [
        (text, (x, 200 + 36 * number), 0)
        for number, row in enumerate(RECEIPT)
        for text, x in zip(row, (110, 850), strict=True)
    ]
    page = printed(places).rotate(degrees, Image.BILINEAR, expand=True, fillcolor="white")
    rows, lines = rows_in(reader, page)
    assert rows == RECEIPT
    centres = np.mean([line["quad"] for line in lines], axis=1) - np.divide(page.size, 2)
    expected = [complex(x - 480, y - 320) for _, (x, y), _ in places]
    assert abs(centres @ [1, 1j] * np.exp(1j * np.radians(degrees)) - expected).max() < 2


@pytest.mark.parametrize("degrees", [90, -90])
def test_a_line_up_or_down_the_margin_is_read_too(reader, degrees):
    page = printed(
        [("<bbbb", (400, 100), 0), ("<éb", (800, 300), degrees), ("<béé", (400, 500), 0)]
    )
    assert rows_in(reader, page)[0] == [("<bbbb",), ("<éb",), ("<béé",)]


def test_a_row_is_one_line_of_the_text_and_another_models_alphabet_is_named(reader, monkeypatch):
    page = printed([("<b", (150, 100), 2), ("<é", (800, 123), 2), ("<bb", (150, 136), 2)])
    frame = pixlift.Frame(np.asarray(page))
    assert asyncio.run(reader.read(frame))[1] == "<b\t<é\n<bb"
    monkeypatch.setattr(reader, "alphabet", ["", *"abcd", " "])
    with pytest.raises(ValueError, match=r"alphabet.txt has 4 lines; rec.onnx needs 3"):
        asyncio.run(reader.read(frame))
