"""The IDF1 of ByteTrack, from the `trackers` package with its defaults, as motmetrics scores it."""

import itertools

import motmetrics
import numpy as np
import supervision
from trackers import ByteTrackTracker

from tests.harness.moving_objects import KINDS, idf1, scene

np.asfarray = lambda values: np.asarray(values, float)  # motmetrics calls it, and NumPy 2 has none

# Tracker's constants were chosen on seeds from 100 up. Keep these for the test.
SEEDS = range(1, 4)


def scored(truths, answers):
    """It also holds the tests' own `idf1` to motmetrics."""
    events = motmetrics.MOTAccumulator(auto_id=True)
    for (true_ids, true_boxes), (ids, boxes) in zip(truths, answers, strict=True):
        sized = (
            np.hstack([b[:, :2], b[:, 2:] - b[:, :2]]) for b in (true_boxes, np.float64(boxes))
        )
        events.update(true_ids, ids, motmetrics.distances.iou_matrix(*sized, max_iou=0.5))
    score = 100 * motmetrics.metrics.create().compute(events, metrics=["idf1"])["idf1"].item()
    assert abs(score - idf1(truths, answers)) < 1e-9
    return score


def cases():
    """ByteTrack gives no id to a detection that it doubts. So each scene has two scores: without
    those detections, and with a new id for each, as if it had to give them all."""
    for kind, seed in itertools.product(KINDS, SEEDS):
        tracker, truths, confirmed, every = ByteTrackTracker(), [], [], []
        unused_ids = itertools.count(10**6)
        for true_ids, true_boxes, boxes, scores in scene(seed, kind):
            classes = np.zeros(len(boxes), int)
            found = supervision.Detections(boxes, confidence=scores, class_id=classes)
            tracked = tracker.update(found)
            ids, boxes = tracked.tracker_id, tracked.xyxy
            truths.append((true_ids, true_boxes))
            confirmed.append((ids[ids >= 0], boxes[ids >= 0]))
            every.append((np.array([one if one >= 0 else next(unused_ids) for one in ids]), boxes))
        yield (
            {"kind": kind, "seed": seed},
            np.array([scored(truths, confirmed), scored(truths, every)]),
        )
