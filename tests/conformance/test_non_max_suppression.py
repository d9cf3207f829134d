import numpy as np
import pytest

from pixlift import non_max_suppression
from tests.harness.samples import assert_same, detections, fixture, noise

pytestmark = pytest.mark.backends("numpy", "wasm")


def test_chooses_the_boxes_that_tensorflow_does():
    cases, results = fixture("suppression")
    assert len(cases) == 52
    for i, case in enumerate(cases):
        boxes, scores, classes = detections(*case["detections"])
        options = {key: case[key] for key in ("iou_threshold", "score_threshold")}
        options["classes"] = classes if case["by_class"] else None
        assert_same(non_max_suppression(boxes, scores, **options), results[str(i)])
        assert_same(non_max_suppression(boxes, scores, max_boxes=3, **options), results[str(i)][:3])


def test_an_overlap_equal_to_the_threshold_is_kept():
    boxes = [[0, 0, 2, 2], [0, 0, 2, 1]]
    assert non_max_suppression(boxes, [1, 1]).tolist() == [0, 1]
    assert non_max_suppression(boxes, [1, 1], iou_threshold=0.49).tolist() == [0]
    assert non_max_suppression(
        boxes, [1, 1], iou_threshold=0.49, classes=[2**40, 0.0]
    ).tolist() == [0, 1]


def test_nothing_to_choose_from():
    assert_same(non_max_suppression([], [], classes=[]), np.empty(0, np.int32))
    assert_same(non_max_suppression([[0, 0, 1, 1]], [1], max_boxes=0), np.empty(0, np.int32))


@pytest.mark.parametrize(
    "change",
    [
        {"scores": [1, 2]},
        {"scores": [float("nan")]},
        {"boxes": [[0, 0, 1, float("inf")]]},
        {"classes": [0.5]},
        {"iou_threshold": 50},
        {"max_boxes": -1},
    ],
)
def test_refusals_name_the_argument(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        non_max_suppression(**{"boxes": [[0, 0, 1, 1]], "scores": [1]} | change)


def by_definition(boxes, classes, threshold):
    areas, kept = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1), []
    for i, box in enumerate(boxes):
        sides = np.minimum(boxes[kept, 2:], box[2:]) - np.maximum(boxes[kept, :2], box[:2])
        shared = np.prod(sides.clip(0), axis=1)
        is_above = shared / (areas[kept] + areas[i] - shared) > threshold
        if not (is_above & (classes[kept] == classes[i])).any():
            kept.append(i)
    return np.int32(kept)


@pytest.mark.environments("desktop", "chromium-page")
@pytest.mark.parametrize(("kinds", "threshold"), [(1, 0), (1, 0.25), (3, 0.125), (500, 0)])
@pytest.mark.one_backend
def test_thousands_of_boxes_of_every_size(kinds, threshold):
    corners = noise((2500, 2), "uint16") % 900 - 300.0
    sides = (noise((2500, 2), seed=1) % 9 + 1.0) * 2 ** (noise((2500, 2), seed=2) % 40 // 7)
    boxes, classes = np.hstack([corners, corners + sides]), noise((2500,), "uint16", 3) % kinds
    kept = non_max_suppression(boxes, -np.arange(2500), iou_threshold=threshold, classes=classes)
    assert 300 < len(kept) < 2500
    assert_same(kept, by_definition(boxes, classes, threshold))


@pytest.mark.backends("wasm")
def test_a_hundred_thousand_boxes_apart_each_with_a_double():
    corners = np.stack(np.divmod(np.arange(100_000) * 7919 % 100_000, 400), axis=1) * 10
    boxes = np.hstack([corners, corners + 8])
    kept = non_max_suppression(np.vstack([boxes, boxes + 1]), np.ones(200_000))
    assert_same(kept, np.arange(100_000, dtype=np.int32))
