"""pixlift.ui without a browser: what a function asks of its page, and what its result becomes."""

import asyncio
import enum
import inspect
from typing import Annotated, Literal, Optional

import numpy as np
import pytest
from PIL import Image

import pixlift
from pixlift import ui
from pixlift.ui.pages import Page, declared
from pixlift.ui.views import View

Share = Annotated[float, ui.Slider(0, 1)]


class Style(enum.Enum):
    SOFT_BLUR = "blur"
    FILL = "fill"


def page_with(annotation=inspect.Parameter.empty, default=inspect.Parameter.empty):
    def find(*arguments):
        return arguments[0]

    kind = inspect.Parameter.POSITIONAL_ONLY
    knob = inspect.Parameter("the_knob", kind, annotation=annotation, default=default)
    find.__signature__ = inspect.Signature([knob])
    return Page(find)


def test_the_function_stays_as_it_is_and_progress_only_iterates():
    async def count(files: list[ui.File]):
        async def letters():
            yield "a"

        return [*ui.progress(files), *[one async for one in ui.progress(letters(), total=1)]]

    assert ui.page(count) is ui.page(title="Count", examples=["a.jpg"])(count) is count
    assert asyncio.run(count([1, 2])) == [1, 2, "a"]
    assert declared == []


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((pixlift.Frame,), {"kind": "frame", "isOptional": False}),
        ((), {"kind": "frame"}),
        (("pixlift.Frame | None",), {"kind": "frame", "isOptional": True}),
        ((ui.File, None), {"kind": "file", "isOptional": True}),
        ((list["ui.File"],), {"kind": "files", "isOptional": False}),
        ((ui.Click, None), {"kind": "click", "value": None}),
        ((float, 2), {"kind": "float", "value": 2, "slider": None, "label": "The knob"}),
        ((int,), {"kind": "int", "value": 0}),
        ((Optional[int], None), {"kind": "int", "value": None, "isOptional": True}),  # noqa: UP045
        ((inspect.Parameter.empty, True), {"kind": "bool", "value": True}),
        ((Annotated[str, "a note"], "<b>"), {"kind": "str", "value": "<b>"}),
        (("Share", 0.7), {"value": 0.7, "slider": {"min": 0, "max": 1, "step": 0.01}}),
        ((Share | None, None), {"value": None, "slider": {"min": 0, "max": 1, "step": 0.01}}),
        (
            (Annotated[int, ui.Slider(3, 9)],),
            {"value": 3, "slider": {"min": 3, "max": 9, "step": 1}},
        ),
        ((Literal["a", 2], 2), {"choices": ["a", "2"], "value": 1}),
        ((Style | None, Style.FILL), {"choices": ["None", "Soft blur", "Fill"], "value": 2}),
        ((bool | None, None), {"choices": ["None", "True", "False"], "value": 0}),
    ],
)
def test_an_annotation_makes_a_control(given, expected):
    (control,) = page_with(*given).described()["inputs"]
    assert {key: control[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("annotation", "sent", "expected"),
    [
        (float, 1, 1.0),
        (int, 1e21, 10**21),
        (Style, 1, Style.FILL),
        (ui.Click, [3, 4], ui.Click(3, 4)),
    ],
)
def test_a_value_arrives_with_the_type_that_was_annotated(annotation, sent, expected):
    got = page_with(annotation).call([sent], None)
    assert (got, type(got)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((np.ndarray,), "numpy.ndarray; annotate it as pixlift.Frame"),
        ((int | str,), "int | str"),
        ((inspect.Parameter.empty, [1]), "its type is list"),
        (("Missing",), "name 'Missing' is not defined"),
        ((Share, 7), "7.0, which is outside"),
        ((Annotated[str, ui.Slider(0, 1)],), "a slider is written as"),
        ((Annotated[int, ui.Slider(0, 1, 0.5)],), "annotate it as float"),
        ((int, 0.5), "0.5; expected an integer"),
        ((Literal["a"], "b"), "'b'; expected one of ['a']"),
        ((ui.File, "cat.jpg"), "examples=[...]"),
    ],
)
def test_a_parameter_that_cannot_be_shown_is_named(given, words):
    with pytest.raises((TypeError, ValueError), match="parameter 'the_knob' of find") as raised:
        page_with(*given)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: ui.page(lambda frame, other: 0), "'other'.*'frame' is the page's one Frame"),
        (lambda: ui.page(lambda **options: 0), "'options'.*any number"),
        (lambda: ui.page("Title"), "as in title="),
        (lambda: ui.page(examples="a.jpg")(lambda frame: 0), "expected a list"),
        (lambda: ui.page(examples=["a.jpg"])(lambda size=1: 0), "no Frame or ui.File"),
        (lambda: ui.Slider(1, 1), "low below high"),
        (lambda: ui.Slider(0, 1, 0), "step is 0"),
        (lambda: ui.Download("a.png", np.zeros((2, 2))), "encode_image"),
        (lambda: ui.Gallery([1, 2], ["one"]), "one per image"),
        (lambda: ui.progress(5), "expected an iterable"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake()


def test_a_page_has_its_functions_name_and_docstring():
    def find_objects(frame, *, size: int = 3) -> "OnlyForTypeCheckers":  # noqa: F821
        """One line,
        wrapped.

        Another.
        """
        return frame, size

    page = Page(find_objects, examples=["my cat #1.jpg", "https://example.com/a%20b.jpg"])
    described = page.described()
    assert described["title"] == "Find objects"
    assert described["paragraphs"] == ["One line, wrapped.", "Another."]
    assert described["examples"] == ["my%20cat%20%231.jpg", "https://example.com/a%20b.jpg"]
    assert page.call([None, 5], "the frame") == ("the frame", 5)


def view_of(result):
    asyncio.run((view := View("find")).add(result))
    return view


def test_the_first_picture_is_the_main_one_and_an_array_keeps_its_alpha():
    frame, rgba = pixlift.Frame(np.zeros((2, 2))), np.uint8([[[1, 2, 3, 4]]])
    view = view_of((None, np.float32(0.1), (frame, rgba)))
    assert view.picture.image is frame  # it is neither read nor copied
    text, picture = view.parts
    assert (text["text"], picture["picture"].image.tolist()) == ("0.1", rgba.tolist())


def test_a_table_has_every_key_and_says_how_many_rows_it_left_out():
    rows = [{"a": 1 / 3}, {"b": np.int32([[1, 2], [3, 4]])}, *[{"a": None}] * 1500]
    (table,) = view_of(rows).parts
    assert table["columns"] == ["a", "b"]
    assert table["rows"][:3] == [["0.333333", ""], ["", "(1, 2), (3, 4)"], ["", ""]]
    assert (len(table["rows"]), table["count"]) == (1000, 1502)


def test_a_gallery_sends_small_pictures(tmp_path):
    Image.new("RGB", (100, 800), "red").save(path := tmp_path / "tall.png")
    images = [path, pixlift.Frame(np.ones((480, 640))), np.ones((5, 7), bool)]
    (gallery,) = view_of(ui.Gallery(images, [0.5, "b", 3])).parts
    assert [one.image.shape[:2] for one in gallery["images"]] == [(320, 40), (240, 320), (5, 7)]
    assert gallery["images"][0].image[0, 0].tolist() == [255, 0, 0, 255]
    assert gallery["captions"] == ["0.5", "b", "3"]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (("fine", {1}), "it is of type set"),
        (["cat"], "a list with an item of type str"),
        (np.zeros(384), r"shape \(384,\)"),
        (np.zeros((3, 32, 32)), r"shape \(3, 32, 32\)"),
        (np.full((4, 4), 200.0), "cast it to uint8"),
        (pixlift.Mask([[1]]), r"frame.annotate\(mask\)"),
        ({"photo": pixlift.Frame([[1]])}, "a cell of its table is of type Frame"),
        (ui.Gallery([5]), "an image of its Gallery is of type int"),
    ],
)
def test_a_result_that_cannot_be_shown_is_named(result, words):
    with pytest.raises(TypeError, match=f"the result of find: .*{words}"):
        view_of(result)
