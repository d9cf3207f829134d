import itertools
import json
from contextlib import contextmanager

import numpy as np
import pytest

from pixlift import annotate, draw
from tests.harness.js_tools import bytes_of, evaluate, js, painted, replaced, shown_on
from tests.harness.samples import assert_same, noise, with_alpha

pytestmark = [
    pytest.mark.browser,
    pytest.mark.backends("wasm"),
    pytest.mark.environments(
        "chromium-page", "firefox-worker", "webkit-page", "webkit-worker", "chromium-high-heap"
    ),
    pytest.mark.usually_in("chromium-page", "webkit-worker"),
]

GREY, BOX = 40, [20, 30, 70, 60]


def blank(height=80, width=100, level=GREY):
    canvas = js.OffscreenCanvas.new(1, 1)
    draw(np.full((height, width), level, np.uint8), canvas)
    return canvas


def annotated(height=80, width=100, level=GREY, **what):
    canvas = blank(height, width, level)
    annotate(canvas, **what)
    rgba = shown_on(canvas)
    assert (rgba.shape, rgba[..., 3].min()) == ((height, width, 4), 255)
    return rgba[..., :3].astype(int)


def changed(picture):
    return (picture != GREY).any(axis=2)


def colour_of(kind):
    return annotated(boxes=[BOX], classes=[kind])[45, 20]


@contextmanager
def texts_drawn():
    """Gives a list, which gets each text with the left, top, right and bottom of its ink."""
    spy = """function (text, x, y) {
      const { actualBoundingBoxLeft: left, actualBoundingBoxRight: right,
        actualBoundingBoxAscent: up, actualBoundingBoxDescent: down } = this.measureText(text);
      drawnTexts.push([text, x - left, y - up, x + right, y + down]);
      original.call(this, text, x, y);
    }"""
    texts = []
    with (
        replaced("globalThis", "drawnTexts", "[]"),
        replaced("OffscreenCanvasRenderingContext2D.prototype", "fillText", spy),
    ):
        yield texts
        texts += json.loads(evaluate("JSON.stringify(drawnTexts)"))


def test_a_box_a_polygon_and_points_are_drawn_where_they_lie():
    outline = np.zeros((80, 100), bool)
    outline[29:61, 19:71], outline[31:59, 21:69] = True, False
    corners = [[20, 30], [70, 30], [70, 60], [20, 60]]
    for what in ({"boxes": [BOX]}, {"polygons": [corners]}):
        assert_same(changed(annotated(**what)), outline)
    distances = np.linalg.norm(np.indices((80, 100)).T[:, :, None, ::-1] + 0.5 - corners, axis=3)
    nearest = distances.min(axis=2).T
    for points in (corners, np.reshape(corners, (2, 2, 2))):
        dots = changed(annotated(points=points))
        assert dots[nearest < 2].all()
        assert not dots[nearest > 6].any()


@pytest.mark.parametrize("missing", [np.nan, -np.inf])
def test_what_has_no_place_is_left_out_and_the_rest_keep_their_labels(missing):
    corners = [[20, 30], [70, 30], [70, 60]]
    for name, first, second in (
        ("boxes", [5, 5, missing, 9], BOX),
        ("polygons", [[5, 5], [9, 70], [missing, 9]], corners),
        ("points", [missing, 9], [50, 50]),
    ):
        expected = annotated(**{name: [second]}, labels=["b"], classes=[2])
        assert changed(expected).any()
        assert_same(
            annotated(**{name: [first, second]}, labels=["a", "b"], classes=[1, 2]), expected
        )
    pose = annotated(points=[[[5, missing], *corners]], labels=["a"])
    assert_same(pose, annotated(points=[corners], labels=["a"]))


def test_nothing_to_draw_changes_nothing():
    empty = {"boxes": [], "polygons": [], "points": [], "labels": [], "classes": []}
    far = {"boxes": [[1e6, 1e6, 3e38, 3e38], [-3e38, -3e38, 3e38, 3e38]], "points": [[-1e30, 5]]}
    masks = [np.zeros((0, 0)), np.zeros((3, 3), bool), np.full((3, 3), np.nan), [[-1, -300]]]
    hollow = {"polygons": [[]], "labels": ["a"]}
    for what in ({}, empty, far, hollow, *({"mask": mask} for mask in masks)):
        assert not changed(annotated(**what)).any(), what


def test_each_class_has_a_steady_colour_of_its_own():
    colours = [colour_of(kind) for kind in range(8)]
    for one, other in itertools.combinations(colours, 2):
        assert abs(one - other).max() > 40
    boxes = [BOX, [80, 30, 95, 60]]
    for classes in ([5, 2], np.float32([5, 2]), evaluate("new Int32Array([5, 2])")):
        picture = annotated(boxes=boxes, classes=classes)
        assert_same(picture[45, [20, 80]], np.array([colours[5], colours[2]]))
    picture = annotated(boxes=boxes, classes=["dog", "cat"])
    assert_same(picture[45, 80], colour_of("cat"))
    assert (picture[45, 20] != picture[45, 80]).any()
    assert_same(annotated(points=[[50, 50]], classes=[3])[50, 50], colours[3])
    assert_same(colour_of(10**400), colour_of(10**400 % 2**20))


def test_lines_and_text_scale_with_the_picture():
    lines, heights = [], []
    for side in (500, 1500):
        canvas = blank(side, side)
        with texts_drawn() as texts:
            annotate(canvas, boxes=[np.array([1, 1, 4, 4]) * side / 5], labels=["Hello"])
        row = bytes_of(canvas.getContext("2d").getImageData(0, side // 2, side // 2, 1))
        lines.append((row[0, :, 1] != GREY).sum())
        heights.append(texts[0][4] - texts[0][2])
    assert 2 <= lines[0] <= lines[1] / 2
    assert 8 <= heights[0] <= heights[1] / 2.5


def test_labels_stay_text_and_inside_the_picture():
    boxes = [[0, 0, 30, 30], [190, 0, 260, 20], [190, 115, 200, 120], [-1e9, 1e9, -1e8, 2e9]]
    for label in ("cat 97%", "<b>&amp;", "naïve 猫"):
        with texts_drawn() as texts:
            annotate(blank(120, 200), boxes=boxes, labels=[label] * 4)
        assert [text for text, *_ in texts] == [label] * 4
        for _, left, top, right, bottom in texts:
            assert (left >= 0, top >= 0, right <= 200, bottom <= 120) == (True,) * 4
    with texts_drawn() as texts:
        annotate(blank(), boxes=[BOX], labels=["word " * 9999])
        annotate(blank(1, 1), boxes=[BOX], labels=["word"])
    text, left, _, right, _ = texts[0]
    assert (text[:9], text[-1], left >= 0, right <= 100) == ("word word", "…", True, True)


def test_labels_of_one_place_do_not_hide_each_other():
    with texts_drawn() as texts:
        annotate(blank(200, 300), boxes=[[50, 50, 250, 150]] * 4, labels=list("abcd"))
    for (_, *one), (_, *other) in itertools.combinations(texts, 2):
        assert (np.maximum(one, other)[:2] > np.minimum(one, other)[2:]).any()


def test_a_label_stands_out_on_any_class_and_any_picture():
    def light(picture):
        return (picture / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722) + 0.05

    for kind, level in zip(range(10), itertools.cycle((0, 255))):
        with texts_drawn() as texts:
            picture = annotated(level=level, boxes=[BOX], labels=["HELLO"], classes=[kind])
        left, top, right, bottom = map(round, texts[0][1:])
        ink, tag = light(picture[top:bottom, left:right]), light(colour_of(kind))
        assert max(ink.max() / tag, tag / ink.min()) > 3.5, kind


def test_a_mask_is_translucent_and_has_its_classes_colours():
    labels = np.array([[0, -1], [7, 1030]])
    for level in (0, 200):
        picture = annotated(level=level, mask=labels)
        shown = picture[::40, ::50]
        assert_same(picture, shown.repeat(40, 0).repeat(50, 1))
        for kind, colour in zip(labels.ravel(), shown.reshape(4, 3), strict=True):
            expected = level if kind < 0 else 0.55 * level + 0.45 * colour_of(kind)
            assert abs(colour - expected).max() <= 3
    shares, expected = np.array([[0, 0.5, 1, 1.2]]), colour_of(0) - GREY
    found = annotated(1, 4, mask=shares)[0]
    assert abs(found - GREY - np.outer([0, 0.225, 0.45, 0.45], expected)).max() <= 3


def test_a_mask_may_have_any_dtype_and_layout():
    levels = noise((80, 100)) % 2
    for kind, dtypes in ((levels == 1, "? f2 f4 f8 >f4"), (levels.astype(int), "u1 i1 u8 >i2")):
        expected = annotated(mask=kind)
        assert_same(changed(expected), (levels == 1) | (kind.dtype != bool))
        for dtype in dtypes.split():
            mask = kind.astype(dtype)
            for view in (np.asfortranarray(mask), mask[::-1].copy()[::-1], mask[..., None]):
                assert_same(annotated(mask=view), expected)


def test_the_callers_settings_and_path_neither_show_nor_change():
    what = {"boxes": [BOX], "labels": ["cat"], "points": [[80, 20]], "mask": [[0.0, 1.0]]}
    canvas = blank()
    settings = evaluate(
        """(canvas) => {
          const context = canvas.getContext("2d");
          const chosen = {
            globalAlpha: 0.25, globalCompositeOperation: "xor", lineWidth: 9, lineJoin: "bevel",
            fillStyle: "#010203", strokeStyle: "#040506", font: "3px serif", textAlign: "right",
            textBaseline: "top", shadowColor: "#ff0000", shadowOffsetX: 5, filter: "blur(2px)",
            imageSmoothingEnabled: false, letterSpacing: "9px", direction: "rtl",
          };
          for (const key in chosen) if (key in context) context[key] = chosen[key];
          context.setLineDash([2, 5]);
          context.rect(1, 1, 5, 5);
          context.scale(3, 2);
          return () => JSON.stringify([
            Object.keys(chosen).map((key) => context[key]),
            context.getLineDash(), context.getTransform(), context.isPointInPath(3, 3),
          ]);
        }""",
        canvas,
    )
    before = settings()
    annotate(canvas, **what)
    assert settings() == before
    assert_same(shown_on(canvas)[..., :3].astype(int), annotated(**what))


@pytest.mark.page
def test_on_a_canvas_element():
    canvas = painted(with_alpha(np.full((80, 100, 3), GREY, np.uint8)), element=True)
    annotate(canvas, boxes=[BOX], classes=[2])
    assert_same(shown_on(canvas)[45, 20, :3].astype(int), colour_of(2))


def test_refusals_say_why_and_leave_the_canvas_alone():
    canvas = blank()
    for kind, what, message in (
        (ValueError, {"labels": ["a", "b"]}, "labels has .* expected 1"),
        (ValueError, {"classes": []}, "classes has 0 items"),
        (ValueError, {"classes": range(10**30)}, "classes has"),
        (TypeError, {"labels": "a"}, "labels is .* expected a list"),
        (TypeError, {"labels": {"a"}}, "labels is .* expected a list"),
        (TypeError, {"labels": [3]}, r"labels\[0\] is 3"),
        (TypeError, {"classes": [0.5]}, r"classes\[0\] is 0.5"),
        (TypeError, {"classes": [np.nan]}, r"classes\[0\] is nan"),
        (ValueError, {"polygons": [[1, 2], [3, 4]]}, r"pass \[polygon\]"),
        (ValueError, {"polygons": range(10**30)}, r"polygons\[0\]"),
        (ValueError, {"boxes": [[0.1, 0.1, 0.6, 0.7], [np.nan] * 4]}, "boxes .* expected pixels"),
        (ValueError, {"polygons": [[[0.1, 0.1], [0.9, 0], [1, 1]]]}, "polygons .* expected pixels"),
        (ValueError, {"points": [[0.1, 0.2], [0.5, 0.6]]}, "points .* expected pixels"),
        (ValueError, {"boxes": BOX}, "boxes has shape"),
        (ValueError, {"mask": np.ones((2, 3, 3))}, "mask has shape"),
    ):
        with pytest.raises(kind, match=message):
            annotate(canvas, **{"boxes": [BOX], "mask": [[True]]} | what)
    assert not changed(shown_on(canvas)[..., :3]).any()
    with pytest.raises(ValueError, match="canvas has no pixels"):
        annotate(js.OffscreenCanvas.new(0, 0), boxes=[BOX])
    with pytest.raises(TypeError, match="canvas is"):
        annotate(noise((4, 4, 3)), boxes=[BOX])


def test_a_label_hides_no_line_of_text_and_a_box_on_the_edge_shows_whole():
    lines = [[150, top, 450, top + 20] for top in range(40, 180, 24)]
    with texts_drawn() as texts:
        annotated(300, 600, boxes=lines, labels=["a line"] * len(lines))
    assert len(texts) == len(lines)
    assert all(right < 150 or bottom < 40 or top > 180 for _, _, top, right, bottom in texts)
    on_the_edge, inside = (annotated(boxes=[box]) for box in ([0, 0, 100, 80], BOX))
    assert changed(on_the_edge)[45].sum() == changed(inside)[45].sum() == 4
