import pickle
import tracemalloc

import numpy as np
import pytest

from pixlift import Detections, Tracker
from tests.harness.moving_objects import KINDS, idf1, scene
from tests.harness.samples import assert_same, noise, stored_cases

pytestmark = pytest.mark.one_backend

FACE = np.array([100, 100, 140, 140])


def moved(box, across, down=0):
    return box + np.array([across, down, across, down])


def covers(box, face):
    return (box[:2] <= face[:2]).all() and (box[2:] >= face[2:]).all()


def person(across, down=0):
    """With every field. Its mask is a triangle, in a picture of 60×80."""
    mask = np.zeros((60, 80), bool)
    mask[10 + down : 30 + down, 10 + across : 30 + across] = np.tri(20, dtype=bool)
    quad = np.add([[10, 10], [30, 10], [30, 30], [10, 30]], (across, down))
    return Detections(
        *([moved([10, 10, 30, 30], across, down)], [0.75], [7], ["person"]),
        masks=[mask],
        keypoints=[[[20 + across, 15 + down, 0.5]]],
        quads=[quad],
    )


@pytest.mark.environments("desktop")
def test_its_idf1_is_within_two_points_of_bytetracks():
    """One swap of ids is worth two points in a scene, so the stricter score is averaged."""
    leads = {kind: [] for kind in KINDS}
    for case, (of_confirmed, of_every) in stored_cases("tracking"):
        tracker, truths, answers = Tracker(), [], []
        for true_ids, true_boxes, boxes, scores in scene(case["seed"], case["kind"]):
            tracked = tracker(Detections(boxes, scores))
            assert_same(tracked.boxes, boxes)
            assert_same(tracked.scores, scores)
            assert len(set(tracked.ids.tolist())) == len(boxes)
            truths.append((true_ids, true_boxes))
            answers.append((tracked.ids, tracked.boxes))
        ours = idf1(truths, answers)
        assert ours >= of_every - 2, case
        leads[case["kind"]].append(ours - of_confirmed)
    assert all(len(lead) == 3 and np.mean(lead) >= -2 for lead in leads.values()), leads


@pytest.mark.parametrize("options", [{}, {"hold": 2, "smoothing": 0.5}], ids=["plain", "options"])
def test_a_detection_comes_back_whole_and_shares_nothing(options):
    tracker, found = Tracker(**options), person(0)
    before = found.to_list()
    for _ in range(3):
        tracked = tracker(found)
        assert tracked.to_list() == [before[0] | {"id": 1}]
        assert tracked.masks[0] is found.masks[0]
        for values in (tracked.boxes, tracked.scores, tracked.classes, tracked.keypoints):
            values += 50
        tracked.quads[:], tracked.ids[:], tracked.labels[0], tracked.masks[0] = 0, 9, "cat", None
        assert found.to_list() == before
    if options:
        found.keypoints += 50
        found.labels[0] = "dog"
        (held,) = tracker(Detections([])).to_list()
        assert held | {"box": 0} == before[0] | {"box": 0, "score": 0, "id": 1}


@pytest.mark.parametrize("sightings", [1, 2, 3, 20])
def test_a_face_that_is_missed_for_five_frames_stays_covered_and_keeps_its_id(sightings):
    for across, down in ((0, 0), (8, 0), (-5, 5), (1, -8)):
        tracker = Tracker(hold=5)
        for frame in range(sightings + 12):
            face = moved(FACE, across * frame, down * frame)
            is_seen = frame < sightings or frame == sightings + 5
            tracked = tracker(Detections([face], [0.5]) if is_seen else Detections([]))
            if frame == sightings + 11:
                assert not tracked
                break
            assert (tracked.ids.tolist(), tracked.scores.tolist()) == ([1], [0.5 * is_seen])
            assert covers(tracked.boxes[0], face)
            if sightings == 20:
                assert covers(face + np.array([-10, -10, 10, 10]), tracked.boxes[0])


def test_a_swaying_face_stays_covered_despite_jitter():
    frames = np.arange(200)
    faces = FACE + np.tile(40 * np.sin(frames[:, None] / (10, 13)), 2)
    found = faces + noise(faces.shape) / 255 * 3 - 1.5
    tracker = Tracker(hold=5)
    for frame in frames:
        is_missed = frame % 23 >= 18
        tracked = tracker(Detections([] if is_missed else [found[frame]]))
        assert (tracked.ids.tolist(), tracked.scores.tolist()) == ([1], [not is_missed])
        # A tenth of each side, for the detector's own error.
        assert covers(tracked.grow(0.2).boxes[0], faces[frame])


def test_held_objects_follow_the_detections_with_their_own_fields():
    tracker = Tracker(hold=2)
    boxes = np.array([moved(FACE, 200 * n) for n in range(4)])
    all_four = Detections(boxes, [0.5] * 4, [0, 1, 2, 3], [*"abcd"])
    for seen, given in (
        ([0, 1, 2, 3], "abcd"),
        ([3, 1], "dbac"),
        ([2], "cdba"),
        ([], "cdb"),
        ([1], "bc"),
    ):
        tracked = tracker(all_four[np.array(seen, int)])
        numbers = ["abcd".index(label) for label in given]
        assert (tracked.labels, tracked.classes.tolist()) == ([*given], numbers)
        assert (tracked.ids - 1).tolist() == numbers
        assert tracked.scores.tolist() == [0.5] * len(seen) + [0] * (len(given) - len(seen))
        assert all(map(covers, tracked.boxes, boxes[numbers]))


def test_a_held_mask_keypoints_and_quad_move_on_and_out_of_the_picture():
    tracker = Tracker(hold=30)
    for frame in range(10):
        tracker(person(5 * frame, 18 - 2 * frame))
    last = person(45)
    for frame in range(1, 9):
        held = pickle.loads(pickle.dumps(tracker(Detections([]))))
        step = 5 * frame, -2 * frame
        np.testing.assert_allclose(held.quads, last.quads + step, atol=0.2)
        np.testing.assert_allclose(held.keypoints, last.keypoints + np.append(step, 0), atol=0.2)
        mask = np.roll(np.pad(last.masks[0], 50), step, (1, 0))[50:-50, 50:-50]
        assert_same(np.asarray(held.masks[0]), mask)
    assert not mask.any()


def test_without_hold_a_missed_object_is_not_given_and_its_id_lasts_a_while():
    for gap, expected in ((20, 1), (40, 2)):
        tracker = Tracker()
        for frame in range(10):
            assert tracker(Detections([moved(FACE, 3 * frame)])).scores is None
        for _ in range(gap):
            assert_same(tracker(Detections([])).ids, np.empty(0, np.int32))
        assert tracker(Detections([moved(FACE, 3 * (10 + gap))])).ids.tolist() == [expected]
        tracker.reset()
        assert tracker(Detections([moved(FACE, 500)])).ids.tolist() == [1]


@pytest.mark.parametrize("field", ["classes", "labels"])
def test_objects_of_different_classes_do_not_swap_ids(field):
    kinds = {"classes": [3, 4], "labels": ["cat", "dog"]}[field]
    tracker, boxes = Tracker(), [FACE, moved(FACE, 8)]
    for order, ids in ((kinds, [1, 2]), (kinds[::-1], [2, 1])):
        assert tracker(Detections(boxes, **{field: order})).ids.tolist() == ids


def test_a_confident_detection_chooses_first():
    tracker = Tracker()
    tracker(Detections([FACE], [0.9]))
    assert tracker(Detections([FACE, moved(FACE, 6)], [0.1, 0.9])).ids.tolist() == [2, 1]


def test_smoothing_steadies_a_box_and_does_not_lag():
    truth = np.array([moved(FACE, 6 * frame, -2 * frame) for frame in range(150)])
    found = truth + noise(truth.shape) / 255 * 6 - 3
    wobbles = []
    for smoothing in (0, 0.5, 0.8):
        tracker = Tracker(smoothing=smoothing)
        errors = np.vstack([tracker(Detections([box])).boxes for box in found]) - truth
        assert np.abs(errors.mean(0)).max() < 0.5
        wobbles.append(np.diff(errors, axis=0).std())
    assert wobbles[1] < 0.7 * wobbles[0]
    assert wobbles[2] < 0.4 * wobbles[0]


def test_boxes_of_no_area_flipped_ones_and_twins_keep_their_ids():
    boxes = np.array([[5, 5, 5, 5], [50, 0, 50, 30], [90, 90, 70, 70], FACE, FACE])
    tracker = Tracker(hold=1)
    for frame in range(4):
        tracked = tracker(Detections(boxes + frame / 2))
        assert tracked.ids.tolist() == [1, 2, 3, 4, 5]
        assert_same(tracked.boxes, np.float32(boxes + frame / 2))
    assert np.isfinite(tracker(Detections([])).boxes).all()


@pytest.mark.parametrize("layout", ["grid", "column", "pile"])
def test_thousands_of_objects_keep_their_ids_in_little_memory(layout):
    count = 1000 if layout == "pile" else 5000
    numbers = np.arange(count)
    corners = {"grid": np.divmod(numbers, 70), "column": (0 * numbers, numbers)}
    boxes = np.tile(corners.get(layout, np.zeros((2, count))), (2, 1)).T * 50 + FACE
    order = numbers if layout == "pile" else numbers * 7919 % count
    tracker = Tracker()
    tracker(Detections(boxes))
    tracemalloc.start()
    tracked = tracker(Detections(boxes[order] + 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(tracked.ids, np.int32(order + 1))
    assert peak < 8e6


def test_memory_is_flat():
    tracker, sizes = Tracker(hold=5, smoothing=0.5), []
    for frame in range(300):
        boxes = [moved(FACE, frame), moved(FACE, 0, 1000 * (frame + 1))]
        tracker(Detections(boxes, labels=["face", f"{frame:03}"], masks=np.ones((2, 4, 4), bool)))
        if frame in (30, 299):
            sizes.append(len(pickle.dumps(tracker)))
    assert sizes[1] < sizes[0] + 10


def test_bad_input_is_named_and_loses_no_track():
    for name, value in (("hold", -1), ("hold", 0.5), ("smoothing", 1), ("smoothing", np.nan)):
        with pytest.raises((TypeError, ValueError), match=f"{name} is {value}"):
            Tracker(**{name: value})
    tracker = Tracker(hold=1)
    tracker(Detections([FACE], labels=["face"]))
    with pytest.raises(TypeError, match="expected Detections"):
        tracker([FACE])
    with pytest.raises(ValueError, match="differ in their labels"):
        tracker(Detections([FACE]))
    assert tracker(Detections([])).labels == ["face"]
