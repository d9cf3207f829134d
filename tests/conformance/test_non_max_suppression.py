import numpy as np
import pytest

from pixlift import non_max_suppression
from tests.harness.samples import assert_same, detections, fixture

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
