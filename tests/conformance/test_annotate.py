"""annotate, as a Frame's method and on a canvas."""

import itertools
import pickle
import sys
import tracemalloc
from functools import partial
from unittest import mock

import numpy as np
import pytest

import pixlift
from pixlift import Classes, Detections, Frame, Mask, annotate, draw
from pixlift.backends import kernels
from pixlift.core.mask import Logits, mask_of
from pixlift.drawing import layout
from pixlift.tasks.masks import Winners
from tests.harness.js_tools import evaluate, js, painted, replaced, shown_on
from tests.harness.samples import assert_same, noise, with_alpha

pytestmark = [
    pytest.mark.one_backend,
    pytest.mark.environments("desktop", "chromium-page", "firefox-worker", "webkit-worker"),
]
# For what touches the browser's canvases and fonts.
EVERYWHERE = pytest.mark.environments(
    *("desktop", "chromium-page", "chromium-worker", "chromium-high-heap"),
    *("firefox-page", "firefox-worker", "webkit-page", "webkit-worker"),
)

GREY, BOX, RED = 40, [20, 30, 70, 60], [255, 0, 0]
OUTSIDE = [900, 900, 999, 999]
TINT = 115 / 255


def canvas_of(image):
    canvas = (
        js.OffscreenCanvas.new(1, 1) if sys.platform == "emscripten" else pixlift.testing.Canvas()
    )
    draw(image, canvas)
    return canvas


def annotated(height=80, width=100, level=GREY, **what):
    return np.asarray(Frame(np.full((height, width), level, np.uint8)).annotate(**what), int)


def changed(picture):
    return (picture != GREY).any(axis=2)


def colour_of(kind):
    return annotated(boxes=[BOX], classes=[kind])[45, 20]


def tinted(colour, share=1, level=GREY):
    return level + (np.asarray(colour) - level) * TINT * share


def texts_drawn(*size, **what):
    """Each line of text, with the left, top, right and bottom of its tag."""
    spy = mock.create_autospec(layout._Sheet._add_text)
    with mock.patch.multiple(layout._Sheet, _add_text=spy, _add_entry=spy):
        annotated(*size, **what)
    calls = (call.args[1:4] for call in spy.call_args_list)
    return [(" ".join(text.parts), x, y, x + text.width, y + text.height) for text, x, y in calls]


def words(*size, **what):
    return [text for text, *_ in texts_drawn(*size, **what)]


def distances(shape, start, end):
    """From each pixel's centre to a line."""
    places, step = np.dstack(np.indices(shape)[::-1]) + 0.5 - start, np.subtract(end, start)
    along = (places @ step / max(step @ step, 1e-9)).clip(0, 1)
    return np.linalg.norm(places - along[..., None] * step, axis=2)


def everything():
    """Arguments that make every kind of mark, on a picture of 80 by 101."""
    inside = noise((80, 101)) > 99
    found = Detections(
        [BOX], [0.5], [3], ["cat"], masks=[inside], keypoints=[[[88, 9, 1]]], ids=[4]
    )
    return {"result": found, "polygons": [[[2, 70], [99, 78], [60, 64]]], "mask": [[0.0, 0.0, 1.0]]}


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


@pytest.mark.parametrize("width", [97, 98, 99, 100])
def test_a_slanted_line_covers_pixels_by_their_distance_from_it(width):
    corners = [[3, 70], [140, 2], [30, -9], [32, 79]]
    picture, expected = (
        annotated(80, width, polygons=[corners], color=RED),
        np.full((80, width, 3), 40.0),
    )
    for start, end in itertools.pairwise([*corners, corners[0]]):
        cover = (1.5 - distances((80, width), start, end)).clip(0, 1)[..., None]
        expected += (RED - expected) * cover
    assert abs(picture - expected).max() <= 1


def test_nothing_to_draw_changes_nothing():
    empty = {"boxes": [], "polygons": [], "points": [], "labels": [], "classes": []}
    far = {"boxes": [[1e6, 1e6, 3e38, 3e38], [-3e38, -3e38, 3e38, -9]], "points": [[-1e30, 5]]}
    masks = [np.zeros((0, 0)), np.zeros((3, 3), bool), np.full((3, 3), np.nan), [[-1, -300]]]
    hollow = {"polygons": [[]], "labels": ["a"]}
    results = (
        Detections([], [], [], [], masks=[], keypoints=[], quads=[], ids=[]),
        Classes([], [], []),
        Mask([[False]]),
    )
    others = [{"mask": mask} for mask in masks] + [{"result": result} for result in results]
    for what in ({}, empty, far, hollow, *others):
        assert not changed(annotated(**what)).any(), what


def test_each_class_has_a_steady_colour_of_its_own():
    colours = [colour_of(kind) for kind in range(8)]
    for one, other in itertools.combinations(colours, 2):
        assert abs(one - other).max() > 40
    boxes = [BOX, [80, 30, 95, 60]]
    for classes in ([5, 2], np.float32([5, 2])):
        picture = annotated(boxes=boxes, classes=classes)
        assert_same(picture[45, [20, 80]], np.array([colours[5], colours[2]]))
    picture = annotated(boxes=boxes, classes=["dog", "cat"])
    assert_same(picture[45, 80], colour_of("cat"))
    assert (picture[45, 20] != picture[45, 80]).any()
    assert_same(annotated(points=[[50, 50]], classes=[3])[50, 50], colours[3])
    assert_same(colour_of(10**400), colour_of(10**400 % 255))


def test_a_colour_can_be_chosen():
    for color, rgb in (
        ((1, 2, 3), [1, 2, 3]),
        (7, [7] * 3),
        ("#0A80ff", [10, 128, 255]),
        ("Red", RED),
    ):
        picture = annotated(result=Detections([BOX], ids=[5]), mask=[[True]], color=color)
        assert picture[45, 20].tolist() == rgb
        assert abs(picture[70, 90] - tinted(rgb)).max() <= 1


def test_lines_and_text_scale_with_the_picture():
    for side, line, tag in ((560, 2, 22), (1400, 5, 53)):
        box = [side // 5] * 2 + [side * 4 // 5] * 2
        marks = changed(annotated(side, side, boxes=[box], labels=["Hello"]))
        assert marks[side // 2, : side // 2].sum() == line
        assert marks[: side // 5, side // 5 + 20].sum() == tag


def test_detections_have_their_ids_labels_and_scores():
    boxes = [[20, 40, 90, 120], [150, 40, 220, 120]]
    for given, expected in (
        ({}, []),
        ({"scores": [0.976, 0]}, ["98%", "0%"]),
        ({"scores": [12.34, 0.5], "classes": [3, 4]}, ["class 3 12.3", "class 4 0.5"]),
        ({"classes": [3, 4], "labels": ["cat", "dog"]}, ["cat", "dog"]),
        ({"scores": [0.5, 0], "labels": ["cat", "dog"], "ids": [0, 9]}, ["#0 cat 50%", "#9 dog"]),
    ):
        assert words(160, 300, result=Detections(boxes, **given)) == expected
    tracked = Detections(boxes, [0.5, 0], [1, 1], ["cat", "cat"], ids=[6, 2])
    assert words(160, 300, result=tracked, labels=["", "mine"]) == ["mine"]
    row = annotated(160, 300, result=tracked)[80]
    assert_same(row[[19, 20, 150]], np.array([colour_of(6), colour_of(6), colour_of(2)]))
    assert changed(row[None])[0, 120:].sum() == 2  # a held track's line is half as thick
    assert_same(annotated(160, 300, result=tracked, classes=[3, 3])[80, 20], colour_of(3))
    assert_same(annotated(result=Detections([BOX], labels=["cat"]))[45, 20], colour_of("cat"))


def test_an_oriented_box_is_its_quad_and_an_argument_takes_a_parts_place():
    quad, other = [[50, 10], [90, 40], [50, 70], [10, 40]], [5, 5, 40, 40]
    found = Detections([[10, 10, 90, 70]], quads=[quad])
    assert_same(annotated(result=found), annotated(polygons=[quad]))
    assert_same(annotated(result=found, boxes=[other]), annotated(boxes=[other], polygons=[quad]))
    assert_same(annotated(result=Detections([BOX]), boxes=[other]), annotated(boxes=[other]))


@pytest.mark.parametrize(
    ("count", "limbs"),
    [
        (17, "0-1 0-2 1-3 2-4 5-6 5-7 7-9 6-8 8-10 5-11 6-12 11-12 11-13 13-15 12-14 14-16"),
        (
            21,
            "0-1 1-2 2-3 3-4 0-5 5-6 6-7 7-8 5-9 9-10 10-11 11-12 9-13 13-14 14-15 15-16 13-17 17-18 18-19 19-20 0-17",
        ),
        (5, ""),
    ],
)
def test_a_skeleton_joins_its_points_but_not_those_of_low_score(count, limbs):
    turns = np.arange(count) * 2 * np.pi / count
    points = 100 + 85 * np.column_stack([np.cos(turns), np.sin(turns)])
    scores = np.where(np.arange(count) == 3, 0.49, 0.5)
    found = Detections([OUTSIDE], keypoints=[np.column_stack([points, scores])])
    marks = changed(annotated(200, 200, result=found))
    pairs = [[*map(int, limb.split("-"))] for limb in limbs.split()] + [
        [n, n] for n in range(count)
    ]
    lines = [distances((200, 200), points[a], points[b]) for a, b in pairs if 3 not in (a, b)]
    assert marks[np.min(lines, axis=0) < 1].all()
    assert not marks[np.min(lines, axis=0) > 4.5].any()


def test_an_instances_mask_is_painted_in_its_window_alone():
    inside = np.zeros((80, 100), bool)
    inside[33:57, 25:66] = noise((24, 41)) > 99
    # Two cells lie over columns 20 to 60, so that their logits pass 0 at column 35.
    logits = Logits(partial(np.float32, [[-1, 3]]), (20, 0, 60, 80))
    window = slice(35, 50), slice(24, 65)
    from_logits = mask_of((80, 100), bool, None, window=window, logits=logits)
    above_zero = np.zeros_like(inside)
    above_zero[35:50, 35:65] = True
    narrower = [inside & (np.arange(100) < right) for right in (28, 57, 62, 65)]
    for mask, expected in (
        *((Mask(one), one) for one in (inside, *narrower)),
        (from_logits, above_zero),
    ):
        found = Detections([OUTSIDE], masks=[mask])
        picture = annotated(result=found, classes=[2])
        assert_same(changed(picture), expected)
        assert abs(picture[expected] - tinted(colour_of(2))).max() <= 1
        assert_same(changed(annotated(result=mask)), expected)
    assert_same(changed(annotated(160, 300, result=Mask(inside))), inside.repeat(2, 0).repeat(3, 1))


@pytest.mark.environments("desktop", "chromium-page")
def test_masks_take_little_memory_beside_the_picture():
    frame, size = Frame(np.zeros((1080, 1920), np.uint8)), (1080, 1920)
    small = mask_of(size, bool, partial(np.ones, (9, 9), bool), window=(slice(0, 9),) * 2)
    classes = mask_of(size, "i4", Winners(np.float32([[[0, 1]], [[1, 0]]]), size))
    np.asarray(classes)  # which decides the classes, and keeps them as bytes
    for result, most in ((Detections([BOX] * 30, masks=[small] * 30), 1), (classes, 6)):
        tracemalloc.start()
        try:
            assert frame.annotate(result)._pixels.frame.any()
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 1080 * 1920 * 3 + most * 1e6


def test_classes_have_a_name_a_score_and_a_bar():
    found = Classes(np.float32([0.8, 0.2]), np.int32([7, 3]), ["cat", "dog"])
    assert words(200, 300, result=found) == ["cat", "80%", "dog", "20%"]
    assert words(200, 300, result=found, labels=["Katze", "Hund"])[::2] == ["Katze", "Hund"]
    assert words(200, 300, result=found, boxes=[BOX], labels=["here"])[::2] == [
        "cat",
        "dog",
        "here",
    ]
    lengths = (annotated(200, 300, result=found, color=RED) == RED).all(axis=2).sum(axis=1)
    first, *_, second = lengths[lengths > 0]
    assert abs(first - 4 * second) <= 3
    assert words(result=Classes(np.float32([31.25]), np.int32([0]), ["age"]))[1] == "31.2"
    many = Classes(np.zeros(1000), np.arange(1000), ["a long name " * 9] * 1000)
    assert not changed(annotated(200, 300, result=many))[:50].any()


def test_a_legend_names_the_classes_that_are_present_the_largest_first():
    classes = np.full((200, 300), 299)
    classes[100:, :200], classes[199, 299] = 2, 0
    labels = ["sky", "sea", "tree", *"x" * 296, "wall"]
    mask = Mask(classes, labels)
    texts = texts_drawn(200, 300, result=mask)
    assert [text for text, *_ in texts] == ["wall", "tree", "sky"]
    picture = annotated(200, 300, result=mask)
    for (_, left, top, _, _), kind in zip(texts, (299, 2, 0), strict=True):
        assert_same(picture[top, left], colour_of(kind))
    assert abs(picture[150, 250] - tinted(colour_of(299))).max() <= 1
    assert words(200, 300, result=mask, labels=["a", "b", "c"]) == ["c", "a"]
    assert words(200, 300, mask=classes, labels=labels) == ["wall", "tree", "sky"]
    assert words(200, 300, result=mask, labels=[]) == []
    *shown, rest = texts_drawn(200, 300, result=Mask([np.arange(300)], labels))
    assert (rest[0], rest[3] <= 300, rest[4] <= 200 / 3 + 4) == (f"+{300 - len(shown)}", True, True)


def test_depths_go_from_dark_to_light():
    depth = np.float32([[-40, 10, 60, 110, 160]])
    ramp = [[20, 10, 60], [110, 30, 130], [210, 70, 90], [250, 150, 40], [250, 245, 140]]
    of_a_model = mask_of((1, 5), "f4", None, coarse=depth / 999 + 0.5, is_depth=True)
    for mask in (of_a_model, Mask(depth)):
        assert abs(annotated(1, 5, result=mask)[0] - ramp).max() <= 2


def test_labels_stay_text_and_inside_the_picture():
    boxes = [[0, 0, 30, 30], [190, 0, 260, 20], [190, 115, 200, 120], [-1e9, 1e9, -1e8, 2e9]]
    for label in ("cat 97%", "<b>&amp;", "naïve 猫"):
        texts = texts_drawn(120, 200, boxes=boxes, labels=[label] * 4)
        assert [text for text, *_ in texts] == [label] * 4
        for _, left, top, right, bottom in texts:
            assert (left >= 0, top >= 0, right <= 200, bottom <= 120) == (True,) * 4
    [(text, left, _, right, _)] = texts_drawn(boxes=[BOX], labels=["word " * 9999])
    assert (text[:9], text[-1], left >= 0, right <= 100) == ("word word", "…", True, True)
    assert words(boxes=[BOX], labels=["a\n\tb\ud800"]) == ["a b?"]
    ranked = Classes([1], [0], ["word"])
    for size in ((1, 1), (2, 900), (900, 2)):
        annotated(*size, result=ranked, boxes=[BOX], labels=["a\0b"], mask=Mask([[0]], ["sky"]))


@EVERYWHERE
def test_a_label_has_its_own_letters_and_stands_out_on_any_colour():
    def light(picture):
        return (picture / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722) + 0.05

    # Pairs of one length, which would be the same row of placeholders in a font that lacked them.
    labels, inks = ["HE", "OX", "жб", "ющ", "λξ", "ψΩ", "עב", "שם", "éñ", "HE " * 30], set()
    for kind, label in enumerate(labels):
        what = {"boxes": [BOX], "labels": [label], "classes": [kind]}
        [(_, left, top, right, bottom)] = texts_drawn(80, 900, **what)
        tag, plain = (
            light(annotated(80, 900, **what)[top:bottom, left:right]),
            light(colour_of(kind)),
        )
        contrast = np.maximum(tag / plain, plain / tag)
        assert contrast.max() > 3.5, label
        assert (contrast[:, [0, -1]] < 1.001).all(), label
        assert (contrast[:, -12:] > 2).any(), label  # the text reaches the tag's end
        inks.add((contrast > 1.1).tobytes())
    assert len(inks) == len(labels)


def test_labels_of_one_place_do_not_hide_each_other():
    texts = texts_drawn(200, 300, boxes=[[50, 50, 250, 150]] * 4, labels=list("abcd"))
    for (_, *one), (_, *other) in itertools.combinations(texts, 2):
        assert (np.maximum(one, other)[:2] >= np.minimum(one, other)[2:]).any()


def test_a_mask_is_translucent_and_has_its_classes_colours():
    labels = np.array([[0, -1], [7, 1030]])
    for level in (0, 200):
        picture = annotated(level=level, mask=labels)
        shown = picture[::40, ::50]
        assert_same(picture, shown.repeat(40, 0).repeat(50, 1))
        for kind, colour in zip(labels.ravel(), shown.reshape(4, 3), strict=True):
            expected = level if kind < 0 else tinted(colour_of(kind), 1, level)
            assert abs(colour - expected).max() <= 1
    stretched = np.array([0, 0.125, 0.375, 0.675, 1, 1])[:, None]
    for mask in ([[0, 0.5, 1.2]], Mask([[0, 0.5, 1.2]])):
        found = annotated(1, 6, mask=mask)[0]
        assert abs(found - tinted(colour_of(0), stretched)).max() <= 1.5


@pytest.mark.parametrize("width", [15, 16, 33, 203])
def test_runs_of_any_length_are_tinted_as_single_pixels_are_and_counted(width):
    lengths = np.tile([1, 15, 16, 17, 2, 31, 32, 33, 70, 3], 20)
    classes = (np.arange(len(lengths)) % 7).repeat(lengths)[: 9 * width].reshape(9, width)
    photo, planes = noise((9, width, 3)), np.float32(classes == np.arange(7)[:, None, None])
    colours = np.array([colour_of(kind) for kind in range(7)])
    lazy = mask_of(classes.shape, np.int32, Winners(planes, classes.shape))
    for mask in (Mask(classes), lazy, classes, classes.repeat(2, axis=1)):
        found = np.asarray(Frame(photo).annotate(mask=mask))
        assert abs(found - tinted(colours[classes], level=photo.astype(int))).max() < 0.51
    areas = kernels.count_classes(classes=lazy._classes().values)
    assert areas.tolist() == np.bincount(classes.ravel(), minlength=256).tolist()


def test_a_mask_may_have_any_dtype_and_layout():
    levels = noise((80, 100)) % 2
    for kind, dtypes in ((levels == 1, "? f2 f4 f8 >f4"), (levels.astype(int), "u1 i1 u8 >i2")):
        expected = annotated(mask=kind)
        assert_same(changed(expected), (levels == 1) | (kind.dtype != bool))
        for dtype in dtypes.split():
            mask = kind.astype(dtype)
            for view in (np.asfortranarray(mask), mask[::-1].copy()[::-1], mask[..., None]):
                assert_same(annotated(mask=view), expected)


def test_a_frame_copies_what_it_is_given_and_paints_when_it_is_read():
    def arguments():
        return everything() | {"points": np.array([[9.0, 9]]), "mask": np.float32([[0, 1]])}

    frame, given = Frame(noise((80, 101, 3))), arguments()
    classes, ranked = Mask([[0]], ["sky"]), Classes(np.float32([1]), np.int32([0]), ["a"])
    expected = np.asarray(frame.annotate(**arguments()).annotate(classes).annotate(ranked))
    with mock.patch.object(layout, "_Sheet", None):
        edited = frame.annotate(**given).annotate(classes).annotate(ranked)
    found = given["result"]
    for values in (
        found.boxes,
        found.scores,
        found.ids,
        ranked.scores,
        given["points"],
        given["mask"],
    ):
        values[...] = 0
    found.labels[0] = classes.labels[0] = ranked.labels[0] = "other"
    found.masks.clear()
    given["polygons"][0].pop()
    assert_same(np.asarray(edited), expected)
    assert_same(np.asarray(pickle.loads(pickle.dumps(edited))), expected)
    assert_same(np.asarray(frame), noise((80, 101, 3)))


@EVERYWHERE
async def test_a_frame_and_a_canvas_show_the_same_and_keep_their_other_pixels():
    photo, canvas = noise((80, 101, 3)), canvas_of(noise((80, 101, 3)))
    frame = Frame(photo).annotate(**everything())
    annotate(canvas, **everything())
    picture, on_canvas = np.asarray(frame), pixlift.from_pixels(canvas)
    is_touched = changed(annotated(80, 101, **everything()))
    is_touched |= (annotated(80, 101, 255, **everything()) != 255).any(axis=2)
    assert 0.1 < is_touched.mean() < 0.95
    for found in (picture, on_canvas):
        assert_same(found[~is_touched], photo[~is_touched])
    assert abs(picture.astype(int) - on_canvas).max() <= 3
    assert_same(picture[45, 20].astype(int), colour_of(4))
    assert_same(pixlift.from_pixels(canvas_of(frame)), picture)
    assert_same(await pixlift.read_image(await pixlift.encode_image(frame)), picture)


def test_a_clear_canvas_stays_clear_around_what_is_painted():
    annotate(
        canvas := canvas_of(np.zeros((80, 100, 4), np.uint8)),
        Mask([[True, False]]),
        boxes=[BOX],
        color=RED,
    )
    found = pixlift.from_pixels(canvas, 4)[45, [5, 20, 90]]
    assert found.tolist() == [[*RED, 115], [*RED, 255], [0] * 4]
    for what in ({}, {"points": [[50.5, 40.5]]}, {"boxes": [BOX], "labels": ["a"]}):
        annotate(canvas := canvas_of(np.zeros((80, 100, 4), np.uint8)), **what)
        assert_same(
            pixlift.from_pixels(canvas, 4)[..., 3] > 0,
            (annotated(level=255, **what) < 255).any(axis=2),
        )


@pytest.mark.environments("chromium-page")
def test_a_canvas_that_cannot_be_read_can_be_annotated():
    canvas = painted(with_alpha(np.full((80, 100, 3), GREY, np.uint8)), element=True)
    with replaced("CanvasRenderingContext2D.prototype", "getImageData"):
        annotate(canvas, boxes=[BOX], labels=["a"], classes=evaluate("new Int32Array([2])"))
    assert_same(shown_on(canvas)[45, 20, :3].astype(int), colour_of(2))


@pytest.mark.browser
def test_the_callers_settings_and_path_neither_show_nor_change():
    what = {"boxes": [BOX], "labels": ["cat"], "points": [[80, 20]], "mask": [[0.0, 1.0]]}
    canvas, plain = (canvas_of(noise((80, 100))) for _ in range(2))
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
    annotate(plain, **what)
    assert_same(shown_on(canvas), shown_on(plain))


def test_refusals_say_why_and_leave_the_canvas_alone():
    frame = Frame(np.full((80, 100), GREY, np.uint8))
    canvas, two = canvas_of(frame), Detections([BOX, BOX])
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
        (TypeError, {"result": np.ones((2, 4))}, "result is .* boxes=array"),
        (TypeError, {"result": Mask([[1]])}, "mask is given too"),
        (ValueError, {"result": two}, "boxes has 1 items; expected 2"),
        (ValueError, {"result": two, "boxes": None, "labels": ["a"]}, "labels has 1 .* expected 2"),
        (ValueError, {"color": "reddish"}, "color is 'reddish'; .* red"),
        (ValueError, {"color": (1, 0.5, 0)}, "color is .* 0 to 255"),
        (ValueError, {"color": RED, "boxes": None, "mask": [[1]]}, "color is given"),
    ):
        for call in (partial(annotate, canvas), frame.annotate):
            with pytest.raises(kind, match=message):
                call(**{"boxes": [BOX], "mask": [[True]]} | what)
    assert not changed(pixlift.from_pixels(canvas)).any()
    canvas.width = 0
    with pytest.raises(ValueError, match="canvas has no pixels"):
        annotate(canvas, boxes=[BOX])
    with pytest.raises(TypeError, match="canvas is"):
        annotate(noise((4, 4, 3)), boxes=[BOX])


def test_a_label_hides_no_line_of_text_and_a_box_on_the_edge_shows_whole():
    lines = [[150, top, 450, top + 20] for top in range(40, 180, 24)]
    texts = texts_drawn(300, 600, boxes=lines, labels=["a line"] * len(lines))
    assert len(texts) == len(lines)
    assert all(right < 150 or bottom <= 40 or top >= 180 for _, _, top, right, bottom in texts)
    on_the_edge, inside = (annotated(boxes=[box]) for box in ([0, 0, 100, 80], BOX))
    assert changed(on_the_edge)[45].sum() == changed(inside)[45].sum() == 4
    assert_same(annotated(boxes=[[-50, -3e38, 130, 99]]), on_the_edge)
