"""tf.image.non_max_suppression."""

import itertools

import numpy as np
import tensorflow as tf

from tests.harness.samples import detections


def cases():
    grid = itertools.product((9, 60, 700), (0.0, 0.25, 0.5, 1.0), (None, 0.5), (False, True))
    # As many boxes as a YOLO model gives at 640×640.
    detector = itertools.product((8400,), (0.45,), (0.25, 0.9), (False, True))
    for seed, (count, iou, least, by_class) in enumerate([*grid, *detector]):
        boxes, scores, classes = detections(count, seed)
        groups = (
            [np.flatnonzero(classes == c) for c in set(classes)] if by_class else [np.arange(count)]
        )
        floor = -np.inf if least is None else least
        kept = np.concatenate(
            [
                group[tf.image.non_max_suppression(boxes[group], scores[group], count, iou, floor)]
                for group in groups
            ]
        )
        if by_class:
            kept = kept[np.lexsort((kept, -scores[kept]))]
        case = {
            "detections": [count, seed],
            "iou_threshold": iou,
            "score_threshold": least,
            "by_class": by_class,
        }
        yield case, kept.astype(np.int32)
